// Residues from the device, against GMP and published values.

#include <fmt/format.h>

#include <cmath>

#include "dsl/describe/workload.hpp"
#include "hone/dsl/check.hpp"
#include "hone/tuner/search_space.hpp"
#include "runtime/compile/nvrtc.hpp"
#include "support/environment.hpp"
#include "support/text.hpp"
#include "tests/support/skip.hpp"
#include "tests/workloads/prp/fixtures.hpp"
#include "workloads/prp/relay.hpp"
#include "workloads/prp/sizing.hpp"

namespace hone::test {
namespace {

/// The first prime from `n` on, in steps of `step`.
std::int64_t prime_from(std::int64_t n, int step) {
  const auto is_prime = [&] {
    for (std::int64_t factor = 2; factor * factor <= n; ++factor) {
      if (n % factor == 0) return false;
    }
    return true;
  };
  while (!is_prime()) n += step;
  return n;
}

struct RandomCase {
  std::int64_t exponent;
  Settings config;
};

/// By turns the least exponent of a random length, the largest, and one between. The config is any
/// that is correct, whether or not a search would try it.
RandomCase random_case(int seed, double most_points, const DeviceInfo& info) {
  Random random(seed);
  const auto points =
      mersenne::smooth_numbers(std::int64_t(std::pow(most_points, 0.3 + 0.7 * random.uniform())));
  const std::int64_t length =
      2 * points[points.size() - 1 - random.below(std::min<std::size_t>(points.size(), 8))];
  const std::int64_t least = mersenne::least_exponent(length);
  const std::int64_t largest = mersenne::largest_exponent(length, PrpConfig::Factors::stored);
  const std::int64_t exponent =
      seed % 3 == 0   ? prime_from(least, 1)
      : seed % 3 == 1 ? prime_from(largest, -1)
                      : prime_from(least + std::int64_t(random.below((largest - least) / 2)), 1);
  DynamicSpace space = Workload(Prp{}).space({{"exponent", exponent}}, info);
  std::erase_if(space.constraints,
                [](const Constraint& constraint) { return !constraint.required; });
  space.constraints.push_back({"the length",
                               {0},
                               [length, values = space.parameters[0].values](auto point) {
                                 return values[point[0]] == Setting(length);
                               },
                               true});
  return {exponent, space.config(SearchSpace(space).sample(random))};
}

TEST_CASE("random configs agree with GMP, from the least exponent of a length to the largest") {
  // PoCL takes several seconds to compile each.
  const std::string asked = detail::environment("HONE_TEST_PRP_CASES");
  const int cases = !asked.empty()                            ? std::stoi(asked)
                    : device().info().kind == DeviceKind::gpu ? 30
                                                              : 6;
  for (int seed = 0; seed < cases; ++seed) {
    const RandomCase drawn = random_case(seed, 20'000, device().info());
    INFO("exponent ", drawn.exponent, " with ", to_string(drawn.config));
    const TempFolder folder;
    std::string warnings;
    PrpOptions options = options_for(60, warnings);
    options.launch.pinned = drawn.config;
    options.checkpoint = folder / "state";
    prp(stream(), drawn.exponent, options);
    CHECK(state_in(options.checkpoint).residue == power_by_gmp(drawn.exponent, 60));
    CHECK(warnings == "");
  }
}

TEST_CASE("a call squares residues with long runs of zeros and of ones") {
  constexpr std::int64_t exponent = 11213;
  const auto bound = Launcher<Prp>({}, {.pinned = Settings{}}).bind(device(), {exponent});
  const mersenne::Residue zero = mersenne::small_residue(exponent, 0);
  mersenne::Residue ones(zero.size(), ~0U);
  ones.back() >>= 32 - exponent % 32;
  std::vector<mersenne::Residue> starts{zero, ones, ones, ones, zero, zero};
  starts[2][0] -= 1;
  starts[3][100] -= 4;
  starts[4].back() = 1U << (exponent - 1) % 32;
  starts[5][0] = starts[5][170] = ~0U;
  for (const mersenne::Residue& start : starts) {
    Buffer<Prp::Limb> residue(device(), std::ssize(start));
    Buffer<double> roundoff(device(), 1);
    Buffer<std::uint32_t> failures(device(), 1);
    bound(stream(), residue, roundoff, failures, Buffer<Prp::Limb>(stream(), start));
    CHECK(residue.download(stream()) == power_by_gmp(exponent, 1, start));
  }
}

TEST_CASE("2^11213 - 1 is a probable prime, and 2^11239 - 1 is not") {
  std::string warnings;
  const PrpResult prime = prp(stream(), 11213, options_for({}, warnings));
  CHECK(prime.probable_prime == true);
  CHECK(prime.res64 == 1);
  CHECK(prime.roundoff > 0);
  CHECK(prp(stream(), 11239, options_for({}, warnings)).probable_prime == false);
  CHECK(warnings == "");
}

TEST_CASE("the smallest exponents are told apart") {
  std::string warnings;
  for (const int exponent : {5, 7, 11, 13, 17, 19, 23, 29, 31, 37}) {
    INFO(exponent);
    const bool is_prime = exponent != 11 && exponent != 23 && exponent != 29 && exponent != 37;
    CHECK(prp(stream(), exponent, options_for({}, warnings)).probable_prime == is_prime);
  }
  CHECK(warnings == "");
}

TEST_CASE("any number of iterations gives the plain residue, checked or not") {
  std::string warnings;
  for (const int iterations : {0, 1, 2, 7, 997, 11213}) {
    PrpOptions options = options_for(iterations, warnings);
    options.check = iterations != 7;
    const PrpResult result = prp(stream(), 11213, options);
    CHECK(result.iteration == iterations);
    CHECK(result.res64 == res64_by_gmp(11213, iterations));
    CHECK(result.probable_prime.has_value() == (iterations == 11213));
  }
  CHECK(warnings == "");
}

TEST_CASE("carries of more than 32 bits are handed over" * doctest::test_suite("wide_carries")) {
  if (!mersenne::can_relay(device().info()))
    skip_unless_gpu_is_required("blocks cannot wait for each other on " + device().info().name);
  const Settings fused{{"fused", true}};
  constexpr std::int64_t exponent = 114'499'997;
  check_holds(Workload(Prp{}).source({{"exponent", exponent}}, fused, device().info()),
              "long* mail");
  mersenne::Residue start = mersenne::small_residue(exponent, 0);
  Buffer<Prp::Limb> residue(device(), std::ssize(start));
  Buffer<double> roundoff(device(), 1);
  Buffer<std::uint32_t> failures(device(), 1);
  Prp::inputs({exponent}, {}, {}, {}, start);
  Launcher<Prp>({}, {.pinned = fused})(stream(), {exponent}, residue, roundoff, failures,
                                       Buffer<Prp::Limb>(stream(), start));
  CHECK((residue.download(stream()) == mersenne::squared(exponent, start)));
  CHECK(roundoff.download(stream())[0] < 0.4);
}

TEST_CASE("with little shared memory, rows are cut in several passes" *
          doctest::test_suite("host")) {
  DeviceInfo cramped = device_profile("opencl-1.2");
  cramped.max_shared_bytes = 800;
  constexpr std::int64_t exponent = 756'839;
  REQUIRE(mersenne::middle_stages(mersenne::default_config(exponent, cramped).middle).last() > 0);
  const CheckResult result = check(Prp{}, {{"exponent", exponent}}, {.devices = {cramped}});
  CHECK_MESSAGE(result.ok(), to_string(result));
  CHECK(result.checked == 1);
}

TEST_CASE("the audit counts a failure if it squared another number than the start") {
  constexpr std::int64_t exponent = 11213;
  const auto bound = Launcher<Prp>({}, {.pinned = Settings{}}).bind(device(), {exponent});
  const Buffer<Prp::Limb> start(stream(), mersenne::small_residue(exponent, 3));
  Buffer<Prp::Limb> residue(device(), start.size());
  Buffer<double> roundoff(device(), 1);
  Buffer<std::uint32_t> failures(device(), 1);
  for (const std::uint32_t stray_squarings : {0, 1}) {
    bound.run(stream(), "prepare", 1, residue, roundoff, failures, start);
    bound.run(stream(), "main", stray_squarings, residue, roundoff, failures, start);
    for (const char* stage : {"audit", "finish"})
      bound.run(stream(), stage, 1, residue, roundoff, failures, start);
    CHECK(failures.download(stream())[0] == stray_squarings);
    CHECK(residue.download(stream()) == mersenne::small_residue(exponent, 9));
  }
}

TEST_CASE("the audit ends with the outputs of a plain call" * doctest::test_suite("host")) {
  const CheckResult result =
      check(Prp{}, {{"exponent", std::int64_t{521}}}, {.stages = {"prepare", "audit", "finish"}});
  CHECK_MESSAGE(result.ok(), to_string(result));
}

TEST_CASE("the CUDA form of random configs compiles" * doctest::test_suite("nvrtc")) {
  require_nvrtc();
  const DeviceInfo h100 = device_profile("h100");
  for (int seed = 0; seed < 2; ++seed) {
    const RandomCase drawn = random_case(seed, 1e8, h100);
    for (const auto& kernel :
         detail::make_plan(Prp{}, {{"exponent", drawn.exponent}}, drawn.config, h100).kernels) {
      CHECK(detail::compile_cuda(kernel.source, 90).starts_with("\177ELF"));
    }
  }
}

TEST_CASE("published residues come out" * doctest::test_suite("real_files")) {
  const std::string folder = detail::environment("HONE_TEST_DATA");
  if (folder.empty()) skip("set HONE_TEST_DATA to the folder with prp_residues.csv");
  const std::string asked = detail::environment("HONE_TEST_PRP_LARGEST");
  const std::int64_t largest = asked.empty() ? 50'000 : std::stoll(asked);
  int compared = 0;
  for (const std::string& line : detail::split(read_text(folder + "/prp_residues.csv"), '\n')) {
    const auto fields = detail::split(line, ',');
    if (fields.size() < 4 || fields[0] == "exponent" || std::stoll(fields[0]) > largest) continue;
    std::string warnings;
    const auto iterations =
        fields[3] == "interim" ? std::optional(std::stoll(fields[1])) : std::nullopt;
    const PrpResult result =
        prp(stream(), std::stoll(fields[0]), options_for(iterations, warnings));
    CHECK_MESSAGE(fmt::format("{:016x}", result.res64) == fields[2], line);
    CHECK(warnings == "");
    ++compared;
  }
  CHECK(compared > 0);
}

}  // namespace
}  // namespace hone::test
