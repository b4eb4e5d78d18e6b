// From readings to metrics.

#include <cmath>

#include "runtime/cuda/cupti_library.hpp"
#include "runtime/observe/counters.hpp"
#include "runtime/observe/energy.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/skip.hpp"

namespace hone::test {
namespace {

/// 5,000 runs a second at 600 W, from second 1 to 2.3. The counter is off by 8 J either way.
detail::EnergyTrace uneven_trace() {
  detail::EnergyTrace trace;
  for (int i = 0; i <= 325; ++i) trace.progress.push_back({1 + 0.004 * i, 20.0 * i});
  for (int i = 0; i < 13; ++i) {
    const double seconds = 1.05 + 0.1 * i;
    trace.steps.push_back(
        {seconds, 1e9 + 600 * seconds + (i % 3 - 1) * 8, {1500.0 + i, 60, i == 4}});
  }
  return trace;
}

TEST_CASE("energy follows from uneven steps, and those outside the run do not count") {
  detail::EnergyTrace trace = uneven_trace();
  trace.steps.insert(trace.steps.begin(), {0.9, 0, {}});
  trace.steps.push_back({2.4, 2e9, {}});
  const Settings metrics = energy_of(trace);
  CHECK(std::get<double>(metrics.at("energy_j")) == doctest::Approx(0.12).epsilon(0.005).scale(0));
  CHECK(std::get<double>(metrics.at("power_w")) == doctest::Approx(600).epsilon(0.005));
  CHECK(metrics.at("clock_mhz") == Setting(1506.0));
  CHECK(metrics.at("throttled") == Setting(1.0));

  trace.steps[5].state.is_throttled = false;
  CHECK(energy_of(trace).at("throttled") == Setting(0.0));
  trace.steps.resize(2);
  check_holds(message_of<DeviceError>([&] { energy_of(trace); }), "does not move");
}

TEST_CASE("the counts of several kernels add up, and their shares are weighted by time") {
  const std::vector<std::string> names{"time.sum", "bytes.sum", "busy.pct", "hits.pct", "none.pct"};
  CHECK(detail::combined_counters(names, {{30, 5, 100, NAN, NAN}, {10, 7, 20, 50, NAN}}) ==
        Settings{{"time.sum", 40.0}, {"bytes.sum", 12.0}, {"busy.pct", 80.0}, {"hits.pct", 50.0}});
}

TEST_SUITE_BEGIN("cupti");

const detail::Cupti& cupti() {
  try {
    return detail::Cupti::get();
  } catch (const DeviceError& error) {
    skip(error.what());
  }
}

TEST_CASE("CUPTI knows each of hone's counters, on chips from Turing to Blackwell") {
  using detail::Cupti;
  for (const char* chip : {"TU102", "GA100", "GA102", "AD102", "GH100", "GB100"}) {
    const auto [status, host] = Cupti::attempt(cupti().open_host, {.chip = chip});
    REQUIRE_MESSAGE(status == 0, chip);
    for (const detail::CounterName& name : detail::counter_names()) {
      CHECK_MESSAGE(Cupti::attempt(cupti().add_metrics, {host.made, &name.in_cupti, 1}).first == 0,
                    std::string(chip), " lacks ", std::string(name.in_cupti));
    }
    const char* unknown = "dram__none.sum";
    CHECK(Cupti::attempt(cupti().add_metrics, {host.made, &unknown, 1}).first != 0);
    CHECK(cupti().call(cupti().config_size, {host.made}).count > 0);
    cupti().call(cupti().close_host, {host.made});
  }
}

TEST_CASE("counters that are not permitted come with what to do") {
  const std::string message = message_of<DeviceError>([] { cupti().fail("start", 35); });
  check_holds(message, "start gives CUPTI_ERROR_INSUFFICIENT_PRIVILEGES");
  check_holds(message, "NVreg_RestrictProfilingToAdminUsers=0");
}

TEST_SUITE_END();

}  // namespace
}  // namespace hone::test
