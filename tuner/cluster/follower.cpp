#include "tuner/cluster/follower.hpp"

#include <cstring>

#include "tuner/workers/clock.hpp"

namespace hone::detail {
namespace {

constexpr double heartbeat_seconds = 0.5;

/// A rank's part in one problem.
class Shift {
 public:
  Shift(Transport& transport, Evaluator& evaluator, Post begin)
      : transport_(transport),
        evaluator_(evaluator),
        round_(begin.round),
        rules_(std::move(begin.rules)),
        data_(std::move(begin.slots)) {
    evaluator_.wake();
    say({.kind = PostKind::want});
  }
  Shift(const Shift&) = delete;
  Shift& operator=(const Shift&) = delete;
  ~Shift() { evaluator_.end(); }

  void take(Post post) {
    if (post.kind == PostKind::piece) take_piece(post);
    if (post.kind == PostKind::references) evaluator_.set_references(post.order.plans);
    if (post.kind == PostKind::order) evaluator_.submit(std::move(post.order));
    if (post.kind == PostKind::cancel) evaluator_.cancel();
  }

  /// False if it has not got the data yet, and so has not waited.
  bool work() {
    if (!has_data_) return false;
    for (Evaluation& evaluation : evaluator_.poll(post_seconds))
      say({.kind = PostKind::evaluation, .evaluation = std::move(evaluation)});
    if (now() >= next_heartbeat_) {
      say({.kind = PostKind::ready});
      next_heartbeat_ = now() + heartbeat_seconds;
    }
    return true;
  }

 private:
  void say(Post post) {
    post.round = round_;
    send_post(transport_, 0, post);
  }

  void take_piece(const Post& piece) {
    const std::int64_t end = piece.number + std::ssize(piece.text);
    if (end > std::ssize(data_.bytes()))
      throw InternalError("rank 0 sent more data than the problem has");
    std::memcpy(data_.bytes().data() + piece.number, piece.text.data(), piece.text.size());
    has_data_ = end == std::ssize(data_.bytes());
    has_data_ ? evaluator_.begin(data_, rules_) : say({.kind = PostKind::want, .number = end});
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

std::string follow(Transport& transport, const std::vector<Squad>& squads) {
  std::optional<Shift> shift;
  std::uint64_t round = 0;
  for (bool has_waited = true;;) {
    std::optional<Post> post = receive_post(transport, has_waited ? 0 : post_seconds);
    if (post && post->kind == PostKind::release) {
      shift.reset();
      send_post(transport, 0, {.kind = PostKind::farewell, .round = post->round});
      return post->text;
    }
    try {
      if (!post) {
        has_waited = shift && shift->work();
      } else if (post->kind == PostKind::begin) {
        round = post->round;
        shift.emplace(transport, *squads.at(post->number).evaluator, *post);
      } else if (post->kind == PostKind::end) {
        shift.reset();
      } else if (shift) {
        shift->take(std::move(*post));
      }
    } catch (const Error& error) {
      shift.reset();
      send_post(transport, 0, {.kind = PostKind::failed, .round = round, .text = error.what()});
    }
  }
}

}  // namespace hone::detail
