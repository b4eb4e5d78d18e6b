#include "runtime/launch/binding.hpp"

#include <fmt/format.h>

#include "dsl/describe/workload.hpp"
#include "hone/dsl/error.hpp"
#include "runtime/devices/process_state.hpp"
#include "runtime/launch/arguments.hpp"
#include "runtime/launch/capture.hpp"
#include "runtime/measure/timer.hpp"
#include "runtime/verify/verify.hpp"

namespace hone::detail {
namespace {

/// Long enough for a GPU to leave its idle clocks.
constexpr double warm_up_us = 20'000;

class BoundProblem final : public Binding {
 public:
  BoundProblem(std::shared_ptr<Chooser> chooser, Device device, Settings problem)
      : chooser_(std::move(chooser)),
        context_(device.context()),
        problem_(std::move(problem)),
        first_(load({})),
        quick_check_(first_->executable.plan(), context_) {}

  [[nodiscard]] const Choice& choice() const override { return first_->choice; }
  const Choice& choice(RawArguments arguments) override { return variant(arguments).choice; }

  [[nodiscard]] const Verification& verification() const override { return first_->verification; }

  void call(const Stream& stream, RawArguments arguments) override {
    Variant& chosen = variant_on(stream, arguments);
    capturer_.note(stream, problem_, arguments);
    if (chosen.counter != nullptr) chosen.counter->fetch_add(1, std::memory_order_relaxed);
    if (chosen.unverified && context_.capture(stream.native()) == 0) {
      return call_and_verify(chosen, stream, arguments);
    }
    chosen.executable.call(stream.native(), arguments);
  }

  void run(const Stream& stream, std::string_view stage, std::int64_t repeats,
           RawArguments arguments) override {
    Variant& chosen = variant_on(stream, arguments);
    capturer_.note(stream, problem_, arguments);
    if (chosen.counter != nullptr) chosen.counter->fetch_add(repeats, std::memory_order_relaxed);
    chosen.executable.run(stream.native(), stage, arguments, repeats);
  }

  Timing time(const Stream& stream, const TimingOptions& options, RawArguments arguments) override {
    return timer_.time(variant_on(stream, arguments).executable, stream, options, arguments);
  }

 private:
  /// A config that is loaded, for the arguments that it suits.
  struct Variant {
    Variant(Context& context, const Found& found)
        : choice(found.choice), verification(found.verification), executable(context, found.plan) {}

    Choice choice;
    Verification verification;
    Executable executable;
    Chooser::Counter* counter = nullptr;
    std::atomic<bool> unverified = false;
  };

  std::unique_ptr<Variant> load(RawArguments arguments) {
    const Found found = chooser_->find(context_, problem_, arguments);
    auto loaded = std::make_unique<Variant>(context_, found);
    const Match match = loaded->choice.match;
    if (match != Match::exact && match != Match::pinned)
      loaded->counter = chooser_->counter(problem_);
    loaded->unverified = chooser_->options.verify && match != Match::exact;
    chooser_->announce(problem_, found);
    return loaded;
  }

  Variant& variant(RawArguments arguments) {
    refuse_if_inherited(context_.info.backend);
    return quick_check_.passes(arguments) ? *first_ : checked_variant(arguments);
  }

  [[gnu::noinline]] Variant& checked_variant(RawArguments arguments) {
    const PlanData& plan = first_->executable.plan();
    check_arguments(chooser_->workload.name(), plan.slots, context_, arguments);
    if (meets_assumptions(plan, arguments)) return *first_;
    const std::scoped_lock lock(mutex_);
    std::unique_ptr<Variant>& fallback = fallbacks_[layout_of(plan.slots, arguments)];
    if (!fallback) fallback = load(arguments);
    return *fallback;
  }

  Variant& variant_on(const Stream& stream, RawArguments arguments) {
    if (&stream.device().context() != &context_) {
      throw UsageError(
          fmt::format("{}: the stream is of another device or context than the one "
                      "that the problem was bound on",
                      chooser_->workload.name()));
    }
    return variant(arguments);
  }

  [[gnu::noinline]] void call_and_verify(Variant& chosen, const Stream& stream,
                                         RawArguments arguments) {
    const LaunchVerifier verifier(chooser_->workload, problem_, stream, arguments,
                                  chosen.verification);
    chosen.executable.call(stream.native(), arguments);
    verifier.check();
    chosen.unverified = false;
  }

  std::shared_ptr<Chooser> chooser_;
  Context& context_;
  Settings problem_;
  std::unique_ptr<Variant> first_;
  QuickCheck quick_check_;
  std::mutex mutex_;
  std::map<std::uint64_t, std::unique_ptr<Variant>> fallbacks_;
  LaunchTimer timer_;
  Capturer capturer_{*chooser_};
};

}  // namespace

Timing LaunchTimer::time(Executable& executable, const Stream& stream, const TimingOptions& options,
                         RawArguments arguments) {
  if (options.repeats < 1) throw UsageError("a timing needs at least one repeat");
  stream.synchronize();
  const std::scoped_lock lock(mutex_);
  // The caller's own OpenCL queue may not record times.
  if (!stream_) stream_.emplace(stream.device());
  Timer timer(*stream_);
  const CacheState cache = cache_state_for(stream.device().info(), options.cache);
  executable.run(stream_->native(), prepare_stage, arguments);
  timer.sample(executable, arguments, 1, cache);
  timer.warm_up(executable, arguments, warm_up_us);
  const Timing timing = Timing::of(timer.sample(executable, arguments, options.repeats, cache));
  executable.run(stream_->native(), finish_stage, arguments);
  stream_->synchronize();
  return timing;
}

std::shared_ptr<Binding> make_binding(std::shared_ptr<Chooser> chooser, Device device,
                                      Settings problem) {
  return std::make_shared<BoundProblem>(std::move(chooser), device, std::move(problem));
}

}  // namespace hone::detail
