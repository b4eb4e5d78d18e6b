#include "tuner/online/tuning_thread.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include "runtime/devices/process_state.hpp"
#include "tuner/evaluate/local_evaluator.hpp"
#include "tuner/online/live_tuning.hpp"

namespace hone::detail {
namespace {

/// The workers inherit it.
constexpr int tuning_niceness = 10;

/// The threads that have been started. They must end before the tables of the compilers do.
struct StartedThreads {
  std::mutex mutex;
  std::vector<std::weak_ptr<TuningThread>> all;
  pid_t process = getpid();
};

StartedThreads& started_threads() {
  static auto& threads = *new StartedThreads;
  return threads;
}

void stop_started_threads() {
  StartedThreads& started = started_threads();
  if (started.process != getpid()) return;
  std::unique_lock lock(started.mutex);
  const auto all = std::exchange(started.all, {});
  lock.unlock();
  for (const auto& weak : all) {
    if (const auto thread = weak.lock()) thread->stop();
  }
}

}  // namespace

bool TuningThread::is_inherited() const { return process_ != 0 && process_ != getpid(); }

void TuningThread::add(std::shared_ptr<ProblemTable> table) {
  if (is_inherited()) return;
  const std::scoped_lock lock(mutex_);
  tables_.push_back(std::move(table));
}

void TuningThread::remove(ProblemTable& table) {
  if (is_inherited()) return;
  table.is_abandoned = true;
  std::unique_lock lock(mutex_);
  std::erase_if(tables_, [&](const auto& own) { return own.get() == &table; });
  if (std::this_thread::get_id() != thread_id_)
    changed_.wait(lock, [&] { return in_work_ != &table; });
}

void TuningThread::wake() {
  if (is_inherited()) return;
  const std::scoped_lock lock(mutex_);
  is_woken_ = true;
  changed_.notify_all();
  if (process_ != 0 || is_stopped_) return;
  thread_ = std::thread([self = shared_from_this()] { self->work(); });
  thread_id_ = thread_.get_id();
  process_ = getpid();
  StartedThreads& started = started_threads();
  const std::scoped_lock listing(started.mutex);
  std::erase_if(started.all, [](const auto& weak) { return weak.expired(); });
  started.all.push_back(weak_from_this());
  call_before_ending(stop_started_threads);
}

void TuningThread::stop() {
  if (is_inherited()) return;
  std::unique_lock lock(mutex_);
  is_stopped_ = true;
  changed_.notify_all();
  std::thread thread = std::move(thread_);
  lock.unlock();
  if (!thread.joinable()) return;
  thread.get_id() == std::this_thread::get_id() ? thread.detach() : thread.join();
}

void TuningThread::work() {
  setpriority(PRIO_PROCESS, gettid(),
              std::max(getpriority(PRIO_PROCESS, gettid()), tuning_niceness));
  Allowance allowance(options.share);
  std::map<std::string, std::unique_ptr<Evaluator>> workers;
  std::unique_lock lock(mutex_);
  while (!is_stopped_) {
    is_woken_ = false;
    std::shared_ptr<ProblemTable> table;
    ProblemTable::Turn turn;
    for (const auto& own : tables_) {
      if (const ProblemTable::Turn next = own->next(); next.launches > turn.launches)
        table = own, turn = next;
    }
    in_work_ = table.get();
    lock.unlock();
    if (table) {
      Context& context = turn.live->device.context();
      const auto own_workers = [&]() -> Evaluator& {
        constexpr int sharers_of_the_cores = 2;
        std::unique_ptr<Evaluator>& own = workers[context.id];
        if (!own)
          own = local_evaluator(context.target(), {context.id}, options.jobs, sharers_of_the_cores,
                                &allowance);
        return *own;
      };
      table->end_turn(*turn.live,
                      tune_live({*table->chooser, options, *turn.live, allowance, own_workers,
                                 [&] { return is_stopped_ || table->is_abandoned; }}));
      table.reset();
    } else {
      // An idle worker would keep its memory on the device.
      workers.clear();
    }
    lock.lock();
    const bool was_idle = std::exchange(in_work_, nullptr) == nullptr;
    changed_.notify_all();
    if (was_idle) changed_.wait(lock, [&] { return is_woken_ || is_stopped_; });
  }
}

}  // namespace hone::detail
