#include "tuner/cli/run_case.hpp"

#include <fmt/format.h>

#include "dsl/describe/workload.hpp"
#include "hone/dsl/error.hpp"
#include "runtime/measure/device_lock.hpp"
#include "runtime/measure/timer.hpp"
#include "runtime/store/catalog.hpp"
#include "runtime/store/paths.hpp"
#include "runtime/verify/verify.hpp"
#include "support/warn.hpp"
#include "tuner/cli/progress.hpp"
#include "tuner/cli/withdraw.hpp"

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
    outcome.scalars = data_->scalars();
    const detail::Verification terms = terms_from(binding->verification());
    const auto tolerances = detail::asked_tolerances(
        workload, terms.enabled ? data_->run_host_reference(workload, problem) : std::nullopt,
        terms.tolerance);
    note(terms, tolerances);

    const detail::DeviceLock device(stream_.device().context());
    const std::scoped_lock turn(device);
    detail::TestRig rig(stream_, *data_, {tolerances});
    verify(rig, terms);
    // Timing runs the plan again and again, which may change what it updates in place.
    if (keeps_outputs) data_->download_outputs(stream_, rig.arguments());
    binding->call(stream_, rig.arguments());
    outcome.timing = binding->time(stream_, timing_, rig.arguments());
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
  /// Those that the config was tuned on, unless the caller sets others.
  [[nodiscard]] detail::Verification terms_from(detail::Verification terms) const {
    terms.enabled &= settings_.verify;
    if (settings_.tolerance) terms.tolerance = settings_.tolerance;
    if (!settings_.reference_config) return terms;
    terms.enabled = settings_.verify;
    terms.reference_config = settings_.reference_config;
    if (detail::reference_kind(case_.workload, terms) == "config") return terms;
    throw UsageError(
        "a reference config is for a workload that is verified and has no reference of its own");
  }

  void note(const detail::Verification& terms,
            const std::vector<std::optional<Tolerance>>& tolerances) {
    outcome.checked = terms.enabled;
    outcome.reference = detail::reference_kind(case_.workload, terms);
    if (outcome.reference == "config" || outcome.reference == "default") {
      outcome.reference_config = case_.workload.space(case_.problem, stream_.device().info())
                                     .complete(terms.reference_config.value_or(Settings{}));
    }
    outcome.compared.clear();
    for (std::size_t i = 0; terms.enabled && i < tolerances.size(); ++i) {
      const detail::Slot& slot = data_->slots()[i];
      if (slot.is_written() && detail::is_compared(tolerances[i]))
        outcome.compared.push_back(slot.name);
    }
  }

  /// As a trial is verified. The binding's own buffers have no guards, so the plan is loaded again.
  void verify(detail::TestRig& rig, const detail::Verification& terms) const {
    const auto& [workload, problem] = case_;
    detail::Context& context = stream_.device().context();
    const auto load = [&](const detail::PlanData& plan) {
      return detail::Executable(context, plan, load_kernels(context, plan), detail::guard_bytes);
    };
    const int reference = !terms.enabled                   ? detail::no_reference
                          : workload.model().has_reference ? detail::host_reference
                                                           : 0;
    if (reference == 0) {
      auto source = load(detail::reference_plan_of(workload, problem, context.info, terms));
      // A reference that strays outside its buffers is no fault of the config in hand.
      rig.keep_outputs(source, reference);
    }
    auto executable =
        load(detail::make_plan(workload, problem, outcome.choice.config, context.info));
    const std::string fault = rig.fault(executable, reference, {0, 2, 2});
    if (fault.empty()) return;
    if (!settings_.tolerance && !settings_.reference_config)
      withdraw_wrong(case_, stream_.device().info(), outcome.choice, options_, fault);
    throw WrongResult(fmt::format("{}: {}", detail::describe(workload, problem), fault));
  }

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
