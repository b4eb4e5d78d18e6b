#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <cstdlib>
#include <iostream>

#include "support/environment.hpp"
#include "tests/support/skip.hpp"

namespace {

struct TestCounter : doctest::ConsoleReporter {
  static inline int started = 0;
  using ConsoleReporter::ConsoleReporter;
  void test_case_start(const doctest::TestCaseData& test) override {
    ++started;
    ConsoleReporter::test_case_start(test);
  }
};
REGISTER_REPORTER("counting", 0, TestCounter);

}  // namespace

void hone::test::skip(std::string_view reason) {
  const auto& state = *doctest::detail::g_cs;
  const bool failed = state.numTestCasesFailed > 0 || state.numAssertsFailedCurrentTest_atomic > 0;
  std::cout << "skipped: " << reason << '\n' << std::flush;
  std::_Exit(failed ? 1 : 77);
}

bool hone::test::gpu_is_required() { return detail::environment("HONE_TEST_REQUIRE_GPU") == "1"; }

void hone::test::skip_unless_gpu_is_required(std::string_view reason) {
  if (!gpu_is_required()) skip(reason);
  std::cout << "failed, since HONE_TEST_REQUIRE_GPU=1: " << reason << '\n' << std::flush;
  std::_Exit(1);
}

int main(int argc, char** argv) {
  doctest::Context context(argc, argv);
  context.setOption("reporters", "counting");
  const int status = context.run();
  // A filter that matches nothing must not pass.
  return context.shouldExit() || TestCounter::started > 0 ? status : 1;
}
