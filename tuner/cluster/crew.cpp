#include "tuner/cluster/crew.hpp"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <map>
#include <thread>

#include "tuner/cluster/own_devices.hpp"
#include "tuner/cluster/post.hpp"
#include "tuner/workers/clock.hpp"

namespace hone::detail {
namespace {

/// A thread for each device, which does the tasks that it is given.
class Hands {
 public:
  Hands(const std::vector<Stream>& streams, const Crew::Work& work) {
    for (const Stream& stream : streams)
      threads_.emplace_back(
          [this, &stream, &work](const std::stop_token& stop) { toil(stop, stream, work); });
  }

  void give(std::int64_t task) {
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(task);
    changed_.notify_all();
  }

  /// What has been done, as posts of the kind `free`. It waits a moment if nothing has, and throws
  /// what a task threw.
  std::vector<Post> take() {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, std::chrono::duration<double>(post_seconds),
                      [&] { return !done_.empty(); });
    if (error_) std::rethrow_exception(error_);
    return std::exchange(done_, {});
  }

 private:
  void toil(const std::stop_token& stop, const Stream& stream, const Crew::Work& work) {
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, stop, [&] { return !tasks_.empty(); }) && !stop.stop_requested()) {
      Post post{.kind = PostKind::free, .number = tasks_.front()};
      tasks_.pop_front();
      lock.unlock();
      try {
        post.numbers = work(stream, post.number);
      } catch (...) {
        lock.lock();
        error_ = std::current_exception();
        return;
      }
      lock.lock();
      done_.push_back(std::move(post));
      changed_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<std::int64_t> tasks_;
  std::vector<Post> done_;
  std::exception_ptr error_;
  /// Last, so that they end before the rest does.
  std::vector<std::jthread> threads_;
};

/// Which tasks are out, and since when.
class Ledger {
 public:
  explicit Ledger(std::int64_t count) : count_(count) {}

  [[nodiscard]] bool is_settled() const { return next_ >= count_ && out_.empty(); }

  /// A new task, or else one that is overdue, since its rank may have stalled.
  std::optional<std::int64_t> issue() {
    constexpr double least_overdue_seconds = 3, overdue_factor = 4;
    const double limit = now() - std::max(least_overdue_seconds, overdue_factor * longest_);
    const auto overdue =
        std::ranges::find_if(out_, [&](const auto& item) { return item.second < limit; });
    if (next_ >= count_ && overdue == out_.end()) return std::nullopt;
    const std::int64_t task = next_ < count_ ? next_++ : overdue->first;
    out_[task] = now();
    return task;
  }

  /// False if it was settled before.
  bool settle(std::int64_t task) {
    const auto found = out_.find(task);
    if (found == out_.end()) return false;
    longest_ = std::max(longest_, now() - found->second);
    out_.erase(found);
    return true;
  }

 private:
  std::int64_t count_, next_ = 0;
  std::map<std::int64_t, double> out_;
  double longest_ = 0;
};

}  // namespace

Crew::Crew(const std::string& devices) : transport_(launcher_transport()) {
  try {
    for (const DeviceListing& device : own_devices(devices, transport_))
      streams_.emplace_back(Device(device.id));
  } catch (const Error&) {
    if (transport_ != nullptr && leads()) release_others(*transport_, "");
    throw;
  }
}

// NOLINTNEXTLINE(bugprone-exception-escape): only ranks of different versions could.
Crew::~Crew() {
  if (transport_ != nullptr && leads()) release_others(*transport_, "");
}

std::optional<std::size_t> Crew::next_problem() {
  while (true) {
    const auto post = receive_post(*transport_, post_seconds);
    if (!post) continue;
    round_ = post->round;
    if (post->kind == PostKind::join) return post->number;
    if (post->kind != PostKind::release) continue;
    send_post(*transport_, 0, {.kind = PostKind::farewell, .round = round_});
    return std::nullopt;
  }
}

void Crew::distribute(std::int64_t count, const Work& work, const Collect& collect) {
  if (!leads()) {
    assist(work);
    throw PartIsDone{};  // NOLINT(hicpp-exception-baseclass)
  }
  if (transport_ != nullptr || streams_.size() > 1) return lead(count, work, collect);
  for (std::int64_t task = 0; task < count; ++task) collect(task, work(stream(), task));
}

void Crew::lead(std::int64_t count, const Work& work, const Collect& collect) {
  const auto problem = std::exchange(problem_, std::nullopt);
  Transport* const others = problem ? transport_ : nullptr;
  round_ = new_round();
  if (others != nullptr)
    send_to_others(*others,
                   {.kind = PostKind::join, .round = round_, .number = std::int64_t(*problem)});
  const std::shared_ptr<void> at_end(nullptr, [&](void*) {
    if (others != nullptr) send_to_others(*others, {.kind = PostKind::end, .round = round_});
  });

  Hands hands(streams_, work);
  Ledger ledger(count);
  // A rank is here once for each device of its that is free.
  std::deque<int> free(streams_.size(), 0);
  while (!ledger.is_settled()) {
    for (; !free.empty(); free.pop_front()) {
      const auto task = ledger.issue();
      if (!task) break;
      free.front() == 0 ? hands.give(*task)
                        : send_post(*others, free.front(),
                                    {.kind = PostKind::task, .round = round_, .number = *task});
    }
    std::vector<Post> posts = hands.take();
    while (auto post = others != nullptr ? receive_post(*others) : std::nullopt) {
      if (post->kind == PostKind::free && post->round == round_) posts.push_back(std::move(*post));
    }
    for (const Post& post : posts) {
      free.push_back(post.from);
      if (ledger.settle(post.number)) collect(post.number, post.numbers);
    }
  }
}

void Crew::assist(const Work& work) {
  Hands hands(streams_, work);
  std::vector<Post> done(streams_.size(), Post{.kind = PostKind::free, .number = -1});
  for (;; done = hands.take()) {
    for (Post& post : done) {
      post.round = round_;
      send_post(*transport_, 0, post);
    }
    while (const auto post = receive_post(*transport_)) {
      if (post->kind == PostKind::end) return;
      if (post->kind == PostKind::task) hands.give(post->number);
    }
  }
}

}  // namespace hone::detail
