#include "tuner/cluster/cluster_evaluator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "support/awake_clock.hpp"
#include "support/clock.hpp"

namespace hone::detail {
namespace {

constexpr std::int64_t piece_bytes = 16 << 20;
/// A rank counts as stalled after a silence as long as the timeout, within these bounds.
constexpr double least_silence_seconds = 3, most_silence_seconds = 10;
/// How long orders wait while no rank can take them.
constexpr double no_rank_seconds = 600;

class ClusterEvaluator final : public Evaluator {
 public:
  ClusterEvaluator(Transport& transport, std::unique_ptr<Evaluator> own,
                   const std::vector<RemoteOffer>& remote, Warn warn)
      : transport_(transport), own_(std::move(own)), warn_(std::move(warn)) {
    if (own_) members_[0] = {0, own_->devices(), own_->capacity()};
    for (const auto& [rank, number, offer] : remote)
      members_[rank] = {number, offer.devices, offer.capacity};
  }

  [[nodiscard]] int devices() const override { return total(&Member::devices); }
  [[nodiscard]] int capacity() const override { return total(&Member::capacity); }

  void wake() override {
    if (own_) own_->wake();
  }

  void rest() override {
    if (own_) own_->rest();
  }

  void begin(const HostData& data, const Rules& rules) override {
    data_ = &data;
    round_ = new_round();
    silence_seconds_ =
        std::clamp(rules.timeout_seconds, least_silence_seconds, most_silence_seconds);
    last_ready_ = clock_.now();
    for (auto& [rank, member] : members_) {
      member.state = rank == 0 ? State::ready : State::absent;
      if (rank == 0) continue;
      send_to(transport_, rank,
              {.kind = MessageKind::begin,
               .round = round_,
               .number = member.number,
               .slots = data.slots(),
               .rules = rules});
    }
    if (own_) own_->begin(data, rules);
  }

  void set_references(const std::vector<PlanData>& plans) override {
    Message message{.kind = MessageKind::references};
    message.order.plans = plans;
    tell_others(message);
    if (own_) own_->set_references(plans);
  }

  void submit(Order order) override {
    // There is no telling which rank will get the plan.
    if (order.task == Task::compile) return;
    queue_.push_back(order.ticket);
    open_.emplace(order.ticket, std::move(order));
    deal();
  }

  std::vector<Evaluation> poll(double seconds) override {
    const double end = now() + seconds;
    do {
      while (auto message = receive_next(transport_)) take(std::move(*message));
      look_for_stalls();
      deal();
      poll_own(finished_.empty() ? std::min(seconds, poll_seconds) : 0);
    } while (finished_.empty() && now() < end);
    return std::exchange(finished_, {});
  }

  void cancel() override {
    forget_orders();
    tell_others({.kind = MessageKind::cancel});
    if (own_) own_->cancel();
  }

  // NOLINTNEXTLINE(bugprone-exception-escape): only a lack of memory could.
  void end() noexcept override {
    forget_orders();
    tell_others({.kind = MessageKind::end});
    if (own_) own_->end();
    round_ = 0;
  }

 private:
  /// A rank is absent until it has the data, and again while it is silent.
  enum class State : std::uint8_t { absent, ready, failed };
  struct Member {
    int number = 0, devices = 0, capacity = 0;
    State state = State::absent;
    double heard = 0;
    std::set<std::uint64_t> tickets;

    [[nodiscard]] double load() const { return double(tickets.size() + 1) / capacity; }
  };

  [[nodiscard]] int total(int Member::* field) const {
    int sum = 0;
    for (const auto& [rank, member] : members_) sum += member.*field;
    return sum;
  }

  void tell_others(Message message) {
    message.round = round_;
    for (const auto& [rank, member] : members_) {
      if (rank != 0) send_to(transport_, rank, message);
    }
  }

  void forget_orders() {
    open_.clear();
    queue_.clear();
    finished_.clear();
    for (auto& [rank, member] : members_) member.tickets.clear();
  }

  void deal() {
    while (!queue_.empty()) {
      const auto order = open_.find(queue_.front());
      auto taker = members_.end();
      for (auto next = members_.begin(); next != members_.end(); ++next) {
        const Member& member = next->second;
        const bool has_room =
            member.state == State::ready && std::ssize(member.tickets) < member.capacity;
        if (has_room && (taker == members_.end() || member.load() < taker->second.load()))
          taker = next;
      }
      if (taker == members_.end()) return;
      queue_.pop_front();
      if (order == open_.end()) continue;
      taker->second.tickets.insert(order->first);
      if (taker->first == 0) {
        own_->submit(order->second);
      } else {
        send_to(transport_, taker->first,
                {.kind = MessageKind::order, .round = round_, .order = order->second});
      }
    }
  }

  void poll_own(double seconds) {
    if (!own_ || members_[0].state != State::ready) {
      if (auto message = receive_next(transport_, seconds)) take(std::move(*message));
      return;
    }
    try {
      for (Evaluation& evaluation : own_->poll(seconds)) accept(0, std::move(evaluation));
    } catch (const Error& error) {
      own_->end();
      retire(0, error.what());
    }
  }

  /// Of two answers to an order that was handed on, the first counts.
  void accept(int rank, Evaluation evaluation) {
    members_[rank].tickets.erase(evaluation.ticket);
    if (open_.erase(evaluation.ticket) == 0) return;
    if (!evaluation.where.empty()) evaluation.where += fmt::format(" of rank {}", rank);
    finished_.push_back(std::move(evaluation));
  }

  void take(Message message) {
    const auto found = members_.find(message.from);
    if (message.round != round_ || found == members_.end() || found->second.state == State::failed)
      return;
    found->second.heard = clock_.now();
    if (message.kind == MessageKind::ready) found->second.state = State::ready;
    if (message.kind == MessageKind::evaluation)
      accept(message.from, std::move(message.evaluation));
    if (message.kind == MessageKind::failed) retire(message.from, message.text);
    if (message.kind != MessageKind::want) return;
    const auto rest = data_->bytes().subspan(message.number);
    const std::string piece(reinterpret_cast<const char*>(rest.data()),
                            std::min<std::size_t>(rest.size(), piece_bytes));
    send_to(transport_, message.from,
            {.kind = MessageKind::piece, .round = round_, .number = message.number, .text = piece});
  }

  void take_back(Member& member, State state) {
    member.state = state;
    queue_.insert(queue_.begin(), member.tickets.begin(), member.tickets.end());
    member.tickets.clear();
  }

  void retire(int rank, const std::string& reason) {
    take_back(members_[rank], State::failed);
    const auto has_failed = [](const auto& item) { return item.second.state == State::failed; };
    if (std::ranges::all_of(members_, has_failed))
      throw Error(fmt::format("rank {}: {}", rank, reason));
    warn_(fmt::format("rank {} takes no further part in this problem: {}", rank, reason));
  }

  void look_for_stalls() {
    for (auto& [rank, member] : members_) {
      if (member.state != State::ready) continue;
      last_ready_ = clock_.now();
      if (rank == 0 || clock_.now() - member.heard < silence_seconds_) continue;
      warn_(fmt::format("rank {} has been silent for {:g} s, so its configs go to other ranks",
                        rank, silence_seconds_));
      take_back(member, State::absent);
      send_to(transport_, rank, {.kind = MessageKind::cancel, .round = round_});
    }
    if (clock_.now() - last_ready_ > no_rank_seconds)
      throw Error("no rank that has this model of device answers");
  }

  Transport& transport_;
  std::unique_ptr<Evaluator> own_;
  Warn warn_;
  /// A scheduler suspends all ranks together, and their silence then means nothing.
  AwakeClock clock_;
  std::map<int, Member> members_;

  const HostData* data_ = nullptr;
  std::uint64_t round_ = 0;
  double silence_seconds_ = 0, last_ready_ = 0;
  /// The orders that have no answer yet, and the tickets of those that no rank holds.
  std::map<std::uint64_t, Order> open_;
  std::deque<std::uint64_t> queue_;
  std::vector<Evaluation> finished_;
};

}  // namespace

std::unique_ptr<Evaluator> cluster_evaluator(Transport& transport, std::unique_ptr<Evaluator> own,
                                             const std::vector<RemoteOffer>& remote, Warn warn) {
  return std::make_unique<ClusterEvaluator>(transport, std::move(own), remote, std::move(warn));
}

}  // namespace hone::detail
