#include "tuner/cli/run_case.hpp"

#include <fmt/core.h>

#include "dsl/describe/workload.hpp"
#include "hone/dsl/error.hpp"
#include "runtime/measure/device_lock.hpp"
#include "runtime/measure/timer.hpp"
#include "runtime/verify/verify.hpp"
#include "tuner/cli/progress.hpp"

namespace hone::cli {
namespace {

class CommandRun final : public Run {
 public:
  CommandRun(const Case& which, const Stream& stream, const LaunchOptions& options,
             const TimingOptions& timing, const RunSettings& settings)
      : case_(which), stream_(stream), options_(options), timing_(timing), settings_(settings) {}

  [[nodiscard]] const Stream& stream() const override { return stream_; }
  [[nodiscard]] const LaunchOptions& launch_options() const override { return options_; }
  [[nodiscard]] const TimingOptions& timing_options() const override { return timing_; }

  void measure() override {
    const auto& [workload, problem] = case_;
    const auto slots = detail::argument_slots(workload, problem);
    detail::check_memory(slots, stream_.device().info());
    const auto binding = detail::Binder(workload, options_).bind(stream_.device(), problem);
    outcome.choice = binding->choice();
    outcome.is_measured = true;
    data_.emplace(slots).generate(workload, problem);
    // On the terms that the config was tuned on, unless the caller sets others.
    detail::Verification terms = binding->verification();
    terms.enabled &= settings_.verify;
    if (settings_.tolerance) terms.tolerance = settings_.tolerance;
    outcome.checked = terms.enabled;
    const detail::Verifier verifier(workload, problem, stream_, *data_, terms);
    const detail::DeviceLock device(stream_.device().context());
    const std::scoped_lock turn(device);
    const detail::DeviceData buffers(stream_, *data_);
    binding->call(stream_, buffers.arguments());
    verifier.check(buffers.arguments());
    // Timing runs the plan again and again, which may change what it updates in place.
    if (keeps_outputs) data_->download_outputs(stream_, buffers.arguments());
    outcome.timing = binding->time(stream_, timing_, buffers.arguments());
  }

  void report(const Choice& choice, const Timing& timing) override {
    outcome.choice = choice;
    outcome.timing = timing;
  }

  void set_unchecked() override { outcome.checked = false; }

  void result(std::string_view name, Result value) override {
    std::erase_if(outcome.results, [&](const auto& item) { return item.first == name; });
    outcome.results.emplace_back(name, std::move(value));
  }

  void progress(const std::string& line) override { progress_.show(line); }

  bool interrupted() override {
    if (!interrupts_) interrupts_.emplace();
    return Interrupts::seen();
  }

  void distribute(std::int64_t count,
                  const std::function<Numbers(const Stream&, std::int64_t)>& work,
                  const std::function<void(std::int64_t, const Numbers&)>& collect) override {
    if (settings_.distributor != nullptr)
      return settings_.distributor->distribute(count, work, collect);
    for (std::int64_t task = 0; task < count; ++task) collect(task, work(stream_, task));
  }

  Outcome outcome;
  bool keeps_outputs = true;

 private:
  void download(std::string_view name, Type type,
                const std::function<void*(std::size_t)>& room) const override {
    for (std::size_t i = 0; data_ && i < data_->slots().size(); ++i) {
      const detail::Slot& slot = data_->slots()[i];
      if (slot.name != name || slot.type != type || !slot.is_written()) continue;
      std::ranges::copy(data_->expected(i), static_cast<std::byte*>(room(slot.count)));
      return;
    }
    throw UsageError(fmt::format("{}: measure() has given no output '{}' of {}",
                                 case_.workload.name(), name, to_string(type)));
  }

  const Case& case_;
  const Stream& stream_;
  const LaunchOptions& options_;
  const TimingOptions& timing_;
  const RunSettings& settings_;
  std::optional<detail::HostData> data_;
  ProgressLine progress_;
  std::optional<Interrupts> interrupts_;
};

}  // namespace

TimingOptions timing_options(const Invocation& call, const DeviceInfo& device) {
  constexpr std::int64_t most_repeats = 100'000;
  const std::int64_t repeats = call.integer("repeats", 1).value_or(TimingOptions{}.repeats);
  return {static_cast<int>(std::min(repeats, most_repeats)),
          detail::cache_state_for(device, call.cache())};
}

Outcome run_case(const Case& which, const Stream& stream, const LaunchOptions& options,
                 const TimingOptions& timing, const RunSettings& settings) {
  CommandRun run(which, stream, options, timing, settings);
  run.outcome.work = detail::work_of(which.workload, which.problem);
  try {
    if (!which.workload.model().run(which.problem, run)) {
      run.keeps_outputs = false;
      run.measure();
    }
  } catch (const WrongResult& error) {
    run.outcome.mismatch = error.what();
  }
  return std::move(run.outcome);
}

}  // namespace hone::cli
