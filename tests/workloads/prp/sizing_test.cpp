// Exponents, lengths and tables, with no device.

#include "workloads/prp/sizing.hpp"

#include <cmath>
#include <numbers>

#include "dsl/describe/workload.hpp"
#include "hone/tuner/search_space.hpp"
#include "tests/workloads/prp/fixtures.hpp"
#include "workloads/prp/fixed.hpp"

namespace hone::test {
namespace {

Settings problem_of(std::int64_t exponent) {
  return Workload(Prp{}).problem({{"exponent", exponent}}, device_profile("h100"));
}

TEST_SUITE("host") {
  TEST_CASE("roots are right to well below the last bit of a double") {
    const auto error = [](mersenne::Fixed value, long double exact) {
      return std::abs(std::ldexp(static_cast<long double>(value.units), -62) - exact);
    };
    for (const std::int64_t n : {1, 2, 7, 8, 360, 2'949'120, 100'663'296}) {
      for (std::int64_t k = 0; k < n; k += n / 100 + 1) {
        const long double angle = -2 * std::numbers::pi_v<long double> * k / n;
        CHECK(error(mersenne::root_of_unity(k, n).re, std::cos(angle)) < 0x1p-58);
        CHECK(error(mersenne::root_of_unity(k, n).im, std::sin(angle)) < 0x1p-58);
        CHECK(error(mersenne::root_of_two(k, n), std::exp2(1.0L * k / n)) < 0x1p-58);
        CHECK(error(mersenne::root_of_two(-k, n), std::exp2(-1.0L * k / n)) < 0x1p-58);
      }
    }
  }

  TEST_CASE("an exponent that cannot be tested is refused with the reason") {
    const auto refusal = [](std::int64_t exponent) {
      return message_of<UsageError>([&] { problem_of(exponent); });
    };
    check_holds(refusal(3), "valid exponents are the primes from 5 to 3400000000");
    check_holds(refusal(3'400'000'009), "valid exponents are");
    check_holds(refusal(11215), "is composite: 5 divides it");
    check_holds(refusal(std::int64_t{58271} * 58271), "is composite: 58271 divides it");

    DeviceInfo small = device_profile("opencl-1.2");
    small.memory_bytes = 1 << 30;
    check_holds(message_of<UsageError>(
                    [&] { (void)Workload(Prp{}).space(problem_of(999'999'929), small); }),
                "does not fit on plain OpenCL 1.2");
  }

  TEST_CASE("every exponent has a default config, and little of a long one is padding") {
    for (const char* profile : {"h100", "opencl-1.2"}) {
      for (std::int64_t exponent = 5; exponent <= 3'400'000'000; exponent += exponent / 3) {
        INFO(exponent, " on ", profile);
        const std::int64_t length =
            mersenne::default_config(exponent, device_profile(profile)).length;
        CHECK(mersenne::admits(length, exponent));
        if (exponent > 10'000) CHECK_FALSE(mersenne::admits(length * 5 / 6, exponent));
      }
    }
  }

  TEST_CASE("small and large exponents have configs to search, and plans that fit") {
    for (const char* profile : {"h100", "opencl-1.2"}) {
      const DeviceInfo info = device_profile(profile);
      for (const std::int64_t exponent : {5LL, 127LL, 756'839LL, 106'928'347LL, 3'399'999'971LL}) {
        INFO(exponent, " on ", profile);
        const DynamicSpace space = Workload(Prp{}).space(problem_of(exponent), info);
        Random random(1);
        const Settings config = space.config(SearchSpace(space).sample(random));
        CHECK_NOTHROW(
            detail::make_plan(Prp{}, problem_of(exponent), config, info).check_limits(info));
      }
    }
  }

  TEST_CASE("a config serves the exponents that its length holds, and no larger") {
    const auto space_of = [](std::int64_t exponent) {
      return Workload(Prp{}).space(problem_of(exponent), device_profile("h100"));
    };
    const DynamicSpace own = space_of(106'928'347);
    const Settings config = own.config(own.default_point());
    CHECK(space_of(105'943'723).complete(config) == config);
    check_holds(message_of<UsageError>([&] { (void)space_of(144'202'441).complete(config); }),
                "the exponent is at most the largest of the length");
  }
}

}  // namespace
}  // namespace hone::test
