// Finds a problem's front of time and energy, and checks the observer against long readings.
//
//   energy_front WORKLOAD FIELD=VALUE,... SECONDS_OF_SEARCH [FOLDER]

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>

#include "dsl/describe/workload.hpp"
#include "hone/tuner.hpp"
#include "hone/workloads.hpp"
#include "runtime/observe/energy.hpp"
#include "runtime/verify/verify.hpp"
#include "support/clock.hpp"

namespace {

using namespace hone;
using detail::now;

double metric(const Settings& metrics, const char* name) {
  return std::get<double>(metrics.at(name));
}

/// The counter of the first GPU, read with none of the observer's code.
double plain_joules() {
  static void* const library = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
  static void* const gpu = [] {
    void* handle = nullptr;
    reinterpret_cast<int (*)()>(dlsym(library, "nvmlInit_v2"))();
    reinterpret_cast<int (*)(unsigned, void**)>(dlsym(library, "nvmlDeviceGetHandleByIndex_v2"))(
        0, &handle);
    return handle;
  }();
  std::uint64_t millijoules = 0;
  reinterpret_cast<int (*)(void*, std::uint64_t*)>(
      dlsym(library, "nvmlDeviceGetTotalEnergyConsumption"))(gpu, &millijoules);
  return 1e-3 * double(millijoules);
}

class Check {
 public:
  Check(Workload workload, Settings problem)
      : workload_(std::move(workload)),
        problem_(std::move(problem)),
        data_(detail::argument_slots(workload_, problem_)) {
    data_.generate(workload_, problem_);
    rig_.emplace(stream_, data_,
                 detail::TestRig::Options{detail::asked_tolerances(workload_, {}, {})});
  }

  /// The joules of a launch: the counter's rise over 10 s of them, after 1 s more.
  double long_reading(const Measured& point) {
    detail::Executable executable = load(point);
    const auto batch = std::int64_t(1e5 / point.time_us) + 1;
    const auto run_for = [&](double seconds) {
      std::int64_t launches = 0;
      for (const double end = now() + seconds; now() < end; launches += batch) {
        executable.run(stream_.native(), detail::main_stage, rig_->arguments(), batch);
        stream_.synchronize();
      }
      return launches;
    };
    plain_joules();
    run_for(1);
    const double before = plain_joules();
    const std::int64_t launches = run_for(10);
    return (plain_joules() - before) / double(launches);
  }

  double observed(const Measured& point) {
    detail::Executable executable = load(point);
    const detail::Sensors sensors(stream_.device().context());
    return metric(energy_of(trace_energy(sensors, stream_, executable, rig_->arguments(),
                                         point.time_us, [] {})),
                  "energy_j");
  }

 private:
  /// One run of the rig gives the buffers their first contents.
  detail::Executable load(const Measured& point) {
    detail::Context& context = stream_.device().context();
    const auto plan = detail::make_plan(workload_, problem_, point.config, context.info);
    detail::Executable guarded(context, plan, load_kernels(context, plan), detail::guard_bytes);
    rig_->fault(guarded, detail::no_reference, {0, 1, 1});
    return {context, plan};
  }

  Workload workload_;
  Settings problem_;
  Stream stream_;
  detail::HostData data_;
  std::optional<detail::TestRig> rig_;
};

/// The first of that name, which has the default type.
Workload workload_named(const std::string& name) {
  const std::vector<Workload> all = built_in_workloads();
  const auto found = std::ranges::find(all, name, &Workload::name);
  if (found == all.end()) throw UsageError("there is no workload " + name);
  return *found;
}

bool measure(const std::vector<std::string>& words) {
  const Workload workload = workload_named(words.at(0));
  const Settings problem = workload.problem(parse_settings(words.at(1)), Device().info());
  const std::string folder = words.size() > 3 ? words[3] : "energy_front";
  const double start = now();
  const TuneResult result = Tuner().tune(workload, problem,
                                         {.seconds = std::stod(words.at(2)),
                                          .configs = folder,
                                          .journal = folder + "/" + words[0] + ".jsonl",
                                          .pareto = {{"time_us"}, {"energy_j"}}});
  const double seconds = now() - start;
  fmt::print("{}: {} trials, and the front after {:.0f} s:\n", detail::describe(workload, problem),
             result.evaluated, seconds);
  for (const Measured& point : result.front) {
    fmt::print("  {:8.2f} µs {:8.3f} mJ {:4.0f} W {:5.0f} MHz{}  {}\n", point.time_us,
               1e3 * metric(point.metrics, "energy_j"), metric(point.metrics, "power_w"),
               metric(point.metrics, "clock_mhz"),
               metric(point.metrics, "throttled") > 0 ? " throttled" : "", to_string(point.config));
  }

  Check check(workload, problem);
  const Measured &fastest = result.front.front(), &frugal = result.front.back();
  std::array<double, 5> five{};
  for (double& joules : five) joules = check.observed(frugal);
  const double frugal_joules = check.long_reading(frugal),
               fastest_joules =
                   result.front.size() > 1 ? check.long_reading(fastest) : frugal_joules;
  const auto [least, most] = std::ranges::minmax(five);
  const double variation = most / least - 1,
               off = std::max(most / frugal_joules - 1, 1 - least / frugal_joules);
  fmt::print("the frugal end, five times: {:.5f} J. They vary by {:.2f}% (target: under 3%)\n",
             fmt::join(five, ", "), 100 * variation);
  fmt::print("over 10 s: {:.5f} J, from which they are off by up to {:.2f}% (target: 5%)\n",
             frugal_joules, 100 * off);
  fmt::print(
      "the fastest over 10 s: {:.5f} J. The frugal end saves {:.1f}% by the front and {:.1f}% by "
      "those, for {:.1f}% more time\n",
      fastest_joules,
      100 * (1 - metric(frugal.metrics, "energy_j") / metric(fastest.metrics, "energy_j")),
      100 * (1 - frugal_joules / fastest_joules), 100 * (frugal.time_us / fastest.time_us - 1));
  return variation < 0.03 && off <= 0.05 && seconds < 120;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 4) throw UsageError("usage: energy_front WORKLOAD FIELD=VALUE,... SECONDS [FOLDER]");
  return measure({argv + 1, argv + argc}) ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "energy_front: %s\n", error.what());
  return 2;
}
