// The parser and the evaluator of T1 expressions.

#include "tuner/t1/expression.hpp"

#include <array>

#include "hone/dsl/error.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace hone;
  static const t1::Scope scope{.variables = {"a", "b"},
                               .constants = {{"s", "text"}, {"x", 2.5}},
                               .lists = {{"ProblemSize", {std::int64_t{4096}, std::int64_t{7}}}},
                               .choices = {{"a", {std::int64_t{1}, std::int64_t{8}}}}};
  try {
    const t1::Expression expression({reinterpret_cast<const char*>(data), size}, scope);
    static_cast<void>(expression.holds(
        std::array{t1::Object::of_integer(INT64_MIN), t1::Object::of_integer(-1)}));
    if (expression.variables().empty()) static_cast<void>(expression.list());
  } catch (const UsageError&) {
    return 0;
  }
  return 0;
}
