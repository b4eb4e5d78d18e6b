#include "tuner/cluster/follower.hpp"

#include <cstring>

#include "support/clock.hpp"

namespace hone::detail {
namespace {

constexpr double heartbeat_seconds = 0.5;

/// A rank's part in one problem.
class RankProblem {
 public:
  RankProblem(Transport& transport, Evaluator& evaluator, Message begin)
      : transport_(transport),
        evaluator_(evaluator),
        round_(begin.round),
        rules_(std::move(begin.rules)),
        data_(std::move(begin.slots)) {
    evaluator_.wake();
    say({.kind = MessageKind::want});
  }
  RankProblem(const RankProblem&) = delete;
  RankProblem& operator=(const RankProblem&) = delete;
  ~RankProblem() { evaluator_.end(); }

  void take(Message message) {
    if (message.kind == MessageKind::piece) take_piece(message);
    if (message.kind == MessageKind::references) evaluator_.set_references(message.order.plans);
    if (message.kind == MessageKind::order) evaluator_.submit(std::move(message.order));
    if (message.kind == MessageKind::cancel) evaluator_.cancel();
  }

  /// False if it has not got the data yet, and so has not waited.
  bool work() {
    if (!has_data_) return false;
    for (Evaluation& evaluation : evaluator_.poll(poll_seconds))
      say({.kind = MessageKind::evaluation, .evaluation = std::move(evaluation)});
    if (now() >= next_heartbeat_) {
      say({.kind = MessageKind::ready});
      next_heartbeat_ = now() + heartbeat_seconds;
    }
    return true;
  }

 private:
  void say(Message message) {
    message.round = round_;
    send_to(transport_, 0, message);
  }

  void take_piece(const Message& piece) {
    const std::int64_t end = piece.number + std::ssize(piece.text);
    if (end > std::ssize(data_.bytes()))
      throw InternalError("rank 0 sent more data than the problem has");
    std::memcpy(data_.bytes().data() + piece.number, piece.text.data(), piece.text.size());
    has_data_ = end == std::ssize(data_.bytes());
    has_data_ ? evaluator_.begin(data_, rules_) : say({.kind = MessageKind::want, .number = end});
  }

  Transport& transport_;
  Evaluator& evaluator_;
  std::uint64_t round_;
  Rules rules_;
  HostData data_;
  bool has_data_ = false;
  double next_heartbeat_ = 0;
};

}  // namespace

std::string follow(Transport& transport, const std::vector<DeviceGroup>& groups) {
  std::optional<RankProblem> problem;
  std::uint64_t round = 0;
  for (bool has_waited = true;;) {
    std::optional<Message> message = receive_next(transport, has_waited ? 0 : poll_seconds);
    if (message && message->kind == MessageKind::release) {
      problem.reset();
      send_to(transport, 0, {.kind = MessageKind::farewell, .round = message->round});
      return message->text;
    }
    try {
      if (!message) {
        has_waited = problem && problem->work();
      } else if (message->kind == MessageKind::begin) {
        round = message->round;
        problem.emplace(transport, *groups.at(message->number).evaluator, *message);
      } else if (message->kind == MessageKind::end) {
        problem.reset();
      } else if (problem) {
        problem->take(std::move(*message));
      }
    } catch (const Error& error) {
      problem.reset();
      send_to(transport, 0, {.kind = MessageKind::failed, .round = round, .text = error.what()});
    }
  }
}

}  // namespace hone::detail
