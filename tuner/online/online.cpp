// The online tuner as a launcher sees it.

#include "hone/tuner/online.hpp"

#include "hone/dsl/error.hpp"
#include "runtime/launch/fronts.hpp"
#include "runtime/launch/online.hpp"
#include "tuner/online/live_tuning.hpp"
#include "tuner/online/tuning_thread.hpp"

namespace hone {
namespace detail {
namespace {

class Watcher final : public LaunchWatch {
 public:
  Watcher(std::shared_ptr<TuningThread> thread, std::shared_ptr<Chooser> chooser)
      : thread_(std::move(thread)),
        table_(std::make_shared<ProblemTable>(std::move(chooser), thread_->options.min_launches)) {
    thread_->add(table_);
  }

  void abandon() override { thread_->remove(*table_); }

  bool launch(const Stream& stream, const ProblemKey& key, std::uint64_t hash,
              RawArguments arguments) override {
    const auto [live, is_due] = table_->count(stream.device(), key, hash);
    if (is_due) thread_->wake();
    return live != nullptr && live->launch(stream, arguments);
  }

  std::optional<Choice> choice(Device device, const Settings& problem) override {
    const LiveProblem* live = table_->find(device, problem);
    return live != nullptr ? live->choice() : std::nullopt;
  }

 private:
  std::shared_ptr<TuningThread> thread_;
  /// Its chooser's options keep the tuner alive.
  std::shared_ptr<ProblemTable> table_;
};

class ThreadOwner final : public LaunchOptions::Online {
 public:
  explicit ThreadOwner(OnlineOptions options)
      : thread_(std::make_shared<TuningThread>(std::move(options))) {}
  ThreadOwner(const ThreadOwner&) = delete;
  ThreadOwner& operator=(const ThreadOwner&) = delete;
  ~ThreadOwner() override { thread_->stop(); }

  std::shared_ptr<LaunchWatch> watch(std::shared_ptr<Chooser> chooser) override {
    const LaunchOptions& options = chooser->options;
    if (options.pinned || options.strict || asks_for_front(options)) {
      throw UsageError(chooser->workload.name() +
                       ": a launcher that is tuned online takes no pinned config, strict mode, "
                       "objective or limits");
    }
    return std::make_shared<Watcher>(thread_, std::move(chooser));
  }

 private:
  std::shared_ptr<TuningThread> thread_;
};

}  // namespace
}  // namespace detail

OnlineTuner online_tuner(OnlineOptions options) {
  detail::tune_options_of(options);
  return std::make_shared<detail::ThreadOwner>(std::move(options));
}

}  // namespace hone
