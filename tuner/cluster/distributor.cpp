#include "tuner/cluster/distributor.hpp"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <map>
#include <thread>

#include "support/awake_clock.hpp"
#include "tuner/cluster/message.hpp"
#include "tuner/cluster/own_devices.hpp"

namespace hone::detail {
namespace {

/// A thread for each device, which does the tasks that it is given.
class DeviceThreads {
 public:
  DeviceThreads(const std::vector<Stream>& streams, const Distributor::Work& work) {
    for (const Stream& stream : streams)
      threads_.emplace_back(
          [this, &stream, &work](const std::stop_token& stop) { serve(stop, stream, work); });
  }

  void give(std::int64_t task) {
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(task);
    changed_.notify_all();
  }

  /// What has been done, as messages of the kind `free`. It waits a moment if nothing has, and
  /// throws what a task threw.
  std::vector<Message> take() {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, std::chrono::duration<double>(poll_seconds),
                      [&] { return !done_.empty(); });
    if (error_) std::rethrow_exception(error_);
    return std::exchange(done_, {});
  }

 private:
  void serve(const std::stop_token& stop, const Stream& stream, const Distributor::Work& work) {
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, stop, [&] { return !tasks_.empty(); }) && !stop.stop_requested()) {
      Message message{.kind = MessageKind::free, .number = tasks_.front()};
      tasks_.pop_front();
      lock.unlock();
      try {
        message.numbers = work(stream, message.number);
      } catch (...) {
        lock.lock();
        error_ = std::current_exception();
        return;
      }
      lock.lock();
      done_.push_back(std::move(message));
      changed_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<std::int64_t> tasks_;
  std::vector<Message> done_;
  std::exception_ptr error_;
  /// Last, so that they end before the rest does.
  std::vector<std::jthread> threads_;
};

/// Which tasks are out, and since when.
class OpenTasks {
 public:
  explicit OpenTasks(std::int64_t count) : count_(count) {}

  [[nodiscard]] bool is_settled() const { return next_ >= count_ && out_.empty(); }

  /// A new task, or else one that is overdue, since its rank may have stalled.
  std::optional<std::int64_t> issue() {
    constexpr double least_overdue_seconds = 3, overdue_factor = 4;
    const double limit = clock_.now() - std::max(least_overdue_seconds, overdue_factor * longest_);
    const auto overdue =
        std::ranges::find_if(out_, [&](const auto& item) { return item.second < limit; });
    if (next_ >= count_ && overdue == out_.end()) return std::nullopt;
    const std::int64_t task = next_ < count_ ? next_++ : overdue->first;
    out_[task] = clock_.now();
    return task;
  }

  /// False if it was settled before.
  bool settle(std::int64_t task) {
    const auto found = out_.find(task);
    if (found == out_.end()) return false;
    longest_ = std::max(longest_, clock_.now() - found->second);
    out_.erase(found);
    return true;
  }

 private:
  std::int64_t count_, next_ = 0;
  std::map<std::int64_t, double> out_;
  double longest_ = 0;
  AwakeClock clock_;
};

}  // namespace

Distributor::Distributor(const std::string& devices) : transport_(launcher_transport()) {
  try {
    for (const DeviceListing& device : own_devices(devices, transport_))
      streams_.emplace_back(Device(device.id));
  } catch (const Error&) {
    if (transport_ != nullptr && leads()) release_others(*transport_, "");
    throw;
  }
}

// NOLINTNEXTLINE(bugprone-exception-escape): only ranks of different versions could.
Distributor::~Distributor() {
  if (transport_ != nullptr && leads()) release_others(*transport_, "");
}

std::optional<std::size_t> Distributor::next_problem() {
  while (true) {
    const auto message = receive_next(*transport_, poll_seconds);
    if (!message) continue;
    round_ = message->round;
    if (message->kind == MessageKind::join) return message->number;
    if (message->kind != MessageKind::release) continue;
    send_to(*transport_, 0, {.kind = MessageKind::farewell, .round = round_});
    return std::nullopt;
  }
}

void Distributor::distribute(std::int64_t count, const Work& work, const Collect& collect) {
  if (!leads()) {
    assist(work);
    throw PartIsDone{};  // NOLINT(hicpp-exception-baseclass)
  }
  if (transport_ != nullptr || streams_.size() > 1) return lead(count, work, collect);
  for (std::int64_t task = 0; task < count; ++task) collect(task, work(stream(), task));
}

void Distributor::lead(std::int64_t count, const Work& work, const Collect& collect) {
  const auto problem = std::exchange(problem_, std::nullopt);
  Transport* const others = problem ? transport_ : nullptr;
  round_ = new_round();
  if (others != nullptr)
    send_to_others(*others,
                   {.kind = MessageKind::join, .round = round_, .number = std::int64_t(*problem)});
  const std::shared_ptr<void> at_end(nullptr, [&](void*) {
    if (others != nullptr) send_to_others(*others, {.kind = MessageKind::end, .round = round_});
  });

  DeviceThreads threads(streams_, work);
  OpenTasks tasks(count);
  // A rank is here once for each device of its that is free.
  std::deque<int> free(streams_.size(), 0);
  while (!tasks.is_settled()) {
    for (; !free.empty(); free.pop_front()) {
      const auto task = tasks.issue();
      if (!task) break;
      free.front() == 0 ? threads.give(*task)
                        : send_to(*others, free.front(),
                                  {.kind = MessageKind::task, .round = round_, .number = *task});
    }
    std::vector<Message> messages = threads.take();
    while (auto message = others != nullptr ? receive_next(*others) : std::nullopt) {
      if (message->kind == MessageKind::free && message->round == round_)
        messages.push_back(std::move(*message));
    }
    for (const Message& message : messages) {
      free.push_back(message.from);
      if (tasks.settle(message.number)) collect(message.number, message.numbers);
    }
  }
}

void Distributor::assist(const Work& work) {
  DeviceThreads threads(streams_, work);
  std::vector<Message> done(streams_.size(), Message{.kind = MessageKind::free, .number = -1});
  for (;; done = threads.take()) {
    for (Message& message : done) {
      message.round = round_;
      send_to(*transport_, 0, message);
    }
    while (const auto message = receive_next(*transport_)) {
      if (message->kind == MessageKind::end) return;
      if (message->kind == MessageKind::task) threads.give(message->number);
    }
  }
}

}  // namespace hone::detail
