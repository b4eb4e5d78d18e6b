#include "tuner/online/live_problem.hpp"

#include <algorithm>
#include <thread>

#include "support/clock.hpp"

namespace hone::detail {

bool LiveProblem::suits(const Contender& contender, RawArguments arguments) const {
  if (contender.quick_check.passes(arguments)) return true;
  const PlanData& plan = contender.executable.plan();
  check_arguments(workload_, plan.slots, device.context(), arguments);
  return meets_assumptions(plan, arguments);
}

bool LiveProblem::launch(const Stream& stream, RawArguments arguments) {
  const auto suited = [&] {
    return std::ranges::find_if(
        holders_, [&](const Holder& own) { return suits(*own.contender, arguments); });
  };
  if (is_settled_.load(std::memory_order_acquire)) {
    const auto holder = suited();
    if (holder == holders_.end()) return false;
    holder->contender->executable.call(stream.native(), arguments);
    return true;
  }

  if (is_spaced_) {
    constexpr double spacing_seconds = 200e-6;
    for (const double end = now() + spacing_seconds; is_spaced_ && now() < end;) continue;
  }
  constexpr std::size_t most_streams = 32, most_marks = 4096;
  std::unique_lock lock(mutex_);
  if (streams_.size() < most_streams && std::ranges::count(streams_, stream.native()) == 0)
    streams_.push_back(stream.native());
  // A graph would repeat the copy, or keep a config that is only on trial.
  if ((!copies_.empty() || !laps_.empty() || keeps_marks_) &&
      device.context().capture(stream.native()) == 0) {
    if (keeps_marks_ && marks_.size() < most_marks) {
      marks_.push_back(device.context().mark(stream.native()));
      latest_mark_ = now();
    }
    if (!copies_.empty()) copy(stream, arguments);
    if (take_lap(stream, arguments, lock)) return true;
  }
  const auto holder = suited();
  if (holder == holders_.end()) return false;
  const std::shared_ptr<Contender> contender = holder->contender;
  lock.unlock();
  contender->executable.call(stream.native(), arguments);
  return true;
}

void LiveProblem::copy(const Stream& stream, RawArguments arguments) {
  Context& context = device.context();
  check_arguments(workload_, slots_, context, arguments);
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    if (slots_[i].role == Role::scalar) {
      copies_[i] = arguments[i];
    } else if (slots_[i].is_read()) {
      context.copy(stream.native(), copies_[i].address, arguments[i].address, slots_[i].bytes());
    }
  }
  wait_for_copy_ = context.mark(stream.native());
  copies_ = {};
}

bool LiveProblem::take_lap(const Stream& stream, RawArguments arguments,
                           std::unique_lock<std::mutex>& lock) {
  if (laps_.empty() || !suits(*laps_.front().contender, arguments)) return false;
  const Lap lap = std::move(laps_.front());
  laps_.pop_front();
  ++laps_in_hand_;
  lock.unlock();
  const std::shared_ptr<void> at_end(nullptr, [&](void*) {
    lock.lock();
    --laps_in_hand_;
  });
  lap.contender->executable.call_timed(stream.native(), arguments, *lap.stopwatch);
  return true;
}

std::optional<Choice> LiveProblem::choice() const {
  const std::scoped_lock lock(mutex_);
  return holders_.empty() ? std::nullopt : std::optional(holders_.front().choice);
}

void LiveProblem::ask_for_copy(std::span<const Slot> slots, std::span<RawArgument> copies) {
  const std::scoped_lock lock(mutex_);
  slots_ = slots;
  copies_ = copies;
}

bool LiveProblem::has_copy() const {
  const std::scoped_lock lock(mutex_);
  return copies_.empty();
}

bool LiveProblem::end_copy() {
  std::unique_lock lock(mutex_);
  copies_ = {};
  const std::function<void()> wait = std::exchange(wait_for_copy_, {});
  lock.unlock();
  if (wait) wait();
  return wait != nullptr;
}

void LiveProblem::ask_for_laps(std::vector<Lap> laps) {
  std::deque<Lap> all(std::make_move_iterator(laps.begin()), std::make_move_iterator(laps.end()));
  const std::scoped_lock lock(mutex_);
  laps_.swap(all);
}

bool LiveProblem::has_laps() const {
  const std::scoped_lock lock(mutex_);
  return laps_.empty() && laps_in_hand_ == 0;
}

void LiveProblem::end_laps() {
  ask_for_laps({});
  while (!has_laps()) std::this_thread::sleep_for(std::chrono::microseconds(100));
}

void LiveProblem::keep_marks(bool is_on) {
  std::deque<std::function<void()>> old;
  const std::scoped_lock lock(mutex_);
  keeps_marks_ = is_on;
  marks_.swap(old);
}

std::function<void()> LiveProblem::take_mark() {
  const std::scoped_lock lock(mutex_);
  if (marks_.empty()) return {};
  std::function<void()> oldest = std::move(marks_.front());
  marks_.pop_front();
  return oldest;
}

std::pair<std::size_t, double> LiveProblem::marks_left() const {
  const std::scoped_lock lock(mutex_);
  return {marks_.size(), latest_mark_};
}

std::shared_ptr<void> LiveProblem::space_launches() {
  is_spaced_ = true;
  return {this, [this](void*) { is_spaced_ = false; }};
}

std::vector<void*> LiveProblem::streams() const {
  const std::scoped_lock lock(mutex_);
  return streams_;
}

bool LiveProblem::is_held_by(const Contender& contender) const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(holders_,
                             [&](const Holder& own) { return own.contender.get() == &contender; });
}

void LiveProblem::hand_to(std::vector<Holder> holders) {
  const std::scoped_lock lock(mutex_);
  holders_.swap(holders);
}

}  // namespace hone::detail
