#include "tests/dsl/check/planted.hpp"

#include "tests/support/fixtures.hpp"

namespace hone::test {
namespace {

TEST_CASE("each planted bug is found at its line in both forms, and nothing once it is mended") {
  REQUIRE(planted_bugs().size() >= 12);
  for (const Planted& planted : planted_bugs()) {
    for (const char* profile : {"h100", "opencl-3.0"}) {
      const Copier copier{planted.body};
      const CheckOptions options{.devices = {device_profile(profile)}};
      const CheckResult mended = check(copier, {{"bug", false}}, options);
      const CheckResult broken = check(copier, {{"bug", true}}, options);
      INFO(planted.name, " on ", std::string(profile), "\nmended: ", to_string(mended),
           "\nbroken: ", to_string(broken));
      CHECK(mended.ok());
      REQUIRE_FALSE(broken.ok());
      const Finding& finding = broken.findings.front();
      CHECK(finding.kind == planted.kind);
      CHECK(finding.file.ends_with("/planted.cpp"));
      CHECK(finding.line == *copier.line);
      check_holds(finding.message, planted.message);
    }
  }
}

TEST_CASE("a finding gives its thread, block and element as numbers, and reads like an error") {
  const Copier copier{[](const Scene& s) {
    s.plan.launch("tiles", Grid{2, 2}, Block{8, 8}, [&] {
      const Index i = global_id(1) * 16 + global_id(0);
      s.out[i] = s.a[s.blame(select(i == 16 * 11 + 5, 300, i))];
    });
  }};
  const CheckResult result = check(copier, {});
  REQUIRE(result.findings.size() == 1);
  const Finding& finding = result.findings[0];
  CHECK(finding.thread == std::array<std::int64_t, 3>{5, 3, 0});
  CHECK(finding.block == std::array<std::int64_t, 3>{0, 1, 0});
  CHECK(finding.memory == "a");
  CHECK(finding.index == 300);
  CHECK(to_string(result) ==
        __FILE__ ":" + std::to_string(*copier.line) +
            ": out of bounds: thread (5, 3) of block (0, 1) reads a[300], and a has 256 elements\n"
            "  in the CUDA form of 'tiles' with unused=0, and in 1 more\n1 bug in 2 configs");
}

TEST_CASE("an index that a helper returns is reported at the access") {
  const auto past_the_end = [] { return global_id() + 1; };
  const int line = __LINE__ + 2;
  const Copier copier{[&](const Scene& s) {
    s.launch([&] { s.out[global_id()] = s.a[past_the_end()]; }, planted_size / planted_block);
  }};
  CHECK(check(copier, {}).findings.at(0).line == line);
}

}  // namespace
}  // namespace hone::test
