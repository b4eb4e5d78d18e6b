// Every built-in workload is checked. A new one fails here until it has small problems.

#include <algorithm>
#include <map>

#include "hone/dsl/check.hpp"
#include "hone/workloads.hpp"
#include "support/environment.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/workloads/small_problems.hpp"

namespace hone::test {
namespace {

TEST_CASE("sampled configs of each built-in workload have no bug" *
          doctest::test_suite("built_in")) {
  const std::string asked = detail::environment("HONE_TEST_CHECK_CONFIGS");
  const int wanted = asked.empty() ? 200 : std::stoi(asked);
  const std::string only = detail::environment("HONE_TEST_CHECK_WORKLOAD");
  const std::vector<Workload> workloads = built_in_workloads();
  std::map<std::string, int> checked;
  std::uint64_t seed = 0;
  for (const Workload& workload : workloads) {
    if (!only.empty() && workload.name() != only) continue;
    INFO(workload.name(), " ", to_string(workload.model().tags));
    REQUIRE_MESSAGE(small_problems().contains(workload.name()), "add it to small_problems()");
    // A name's configs are shared out among its tags, its problems and the two forms.
    const auto& problems = small_problems().at(workload.name());
    const auto shares =
        2 * std::ssize(problems) * std::ranges::count(workloads, workload.name(), &Workload::name);
    for (const std::string& problem : problems) {
      // The default config is the same for many of them, so it does not count.
      const CheckResult result = check(
          workload, parse_settings(problem),
          {.sample = 1 + int(ceil_div(wanted, shares)), .seed = ++seed, .shuffle_blocks = true});
      CHECK_MESSAGE(result.ok(), problem, "\n", to_string(result));
      checked[workload.name()] += result.checked;
    }
  }
  REQUIRE_FALSE(checked.empty());
  for (const auto& count : checked) {
    MESSAGE(count.first, ": ", count.second, " configs");
    CHECK(count.second >= wanted);
  }
}

TEST_CASE("configs that a sample seldom meets have no bug" * doctest::test_suite("built_in")) {
  const std::vector<std::array<const char*, 3>> cases{
      {"ttm", "fibres=40,nonzeros=600,mode_size=90,rank=12,spread=1.2",
       "split=nonzeros,block=64,lanes=2,tile=16,vector=4,shared_kib=1,narrow=true,chunk=16,"
       "unroll=4,ahead=true"},
      {"tsp", "cities=8,chunk=7", "block=32,launch=6,head=2,tail=3,parts=2,packed=true,unfused=4"}};
  const std::vector<Workload> workloads = built_in_workloads();
  for (const auto& [name, problem, config] : cases) {
    const CheckResult result =
        check(*std::ranges::find(workloads, name, &Workload::name), parse_settings(problem),
              {.config = parse_settings(config), .devices = {device_profile("h100")}});
    CHECK_MESSAGE(result.ok(), to_string(result));
  }
}

}  // namespace
}  // namespace hone::test
