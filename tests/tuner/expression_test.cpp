// The Python subset of T1 files, against Python itself.

#include "tuner/t1/expression.hpp"

#include <fmt/format.h>

#include "hone/tuner.hpp"
#include "support/text.hpp"
#include "tests/support/fixtures.hpp"

namespace hone::test {
namespace {

std::string random_expression(Random& random, int depth) {
  static const std::vector<std::string> leaves{"0",   "1",   "2",  "3",  "7",   "12",   "0x1f",
                                               "1_0", "2.5", ".5", "3.", "1e1", "True", "False"};
  static const std::vector<std::string> forms{"@ + @",
                                              "@ - @",
                                              "@ * @",
                                              "@ / @",
                                              "@ // @",
                                              "@ % @",
                                              "(@) ** 2",
                                              "2 ** -1 * @",
                                              "-@",
                                              "~@",
                                              "(not @)",
                                              "@ & @",
                                              "@ | @",
                                              "@ ^ @",
                                              "(@ << 3)",
                                              "@ >> 1",
                                              "@ < @",
                                              "@ <= @ < @",
                                              "@ == @ != @",
                                              "@ and @",
                                              "@ or @",
                                              "(@)",
                                              "(@)",
                                              "(@ if @ else @)",
                                              "min(@, @)",
                                              "max([@, @, @])",
                                              "abs(@)",
                                              "int(@)",
                                              "round(@)",
                                              "float(@)",
                                              "bool(@)",
                                              "math.floor(@)",
                                              "math.ceil(@)",
                                              "(@ in [@, @])",
                                              "(@ not in (@,))",
                                              "[@, @, @][-2]",
                                              "sum(i * (@) for i in range(1, 8, 3) if i % 2)",
                                              "len(([@] * 3 + [@])[1:])",
                                              "sorted([@, @, @])[1]",
                                              "([@, @] < [@, @])",
                                              "any(i > j for i in (@, @) for j in [i, @])",
                                              "all([@, @])"};
  if (depth == 0 || random.below(5) == 0) return leaves[random.below(leaves.size())];
  std::string text;
  for (const char c : forms[random.below(forms.size())])
    text += c == '@' ? random_expression(random, depth - 1) : std::string(1, c);
  return text;
}

std::string typed_result(const std::string& text) {
  try {
    const Setting value = t1::Expression(text, {}).value();
    const t1::Object object = t1::Object::of(value);
    return object.is_integer()
               ? fmt::format("{} {}", value.index() == 0 ? "bool" : "int", object.integer)
               : fmt::format("float {:.17g}", object.real);
  } catch (const UsageError&) {
    return "error";
  }
}

TEST_CASE("random expressions have the value, the type and the errors that Python gives them") {
  Random random(4);
  std::vector<std::string> texts;
  while (texts.size() < 3000) texts.push_back(random_expression(random, 3));
  const TempFolder folder;
  write_text(folder / "texts", detail::join(texts, "\n"));
  write_text(folder / "judge.py", R"(import math, sys
for line in sys.stdin:
    try:
        value = eval(line)
        print(type(value).__name__, "%.17g" % value if isinstance(value, float) else int(value))
    except Exception:
        print("error")
)");
  const auto answers = detail::split(
      shell("/usr/bin/python3 -W ignore " + folder / "judge.py" + " < " + folder / "texts").out,
      '\n');
  REQUIRE(answers.size() == texts.size() + 1);
  CHECK(std::ranges::count(answers, "error") < 1500);
  for (std::size_t i = 0; i < texts.size(); ++i) {
    INFO(texts[i]);
    CHECK(typed_result(texts[i]) == answers[i]);
  }
}

TEST_CASE("lists of values, strings and parameters") {
  const auto listed = [](const std::string& text) {
    return detail::join(
        t1::Expression(text, {}).list(), [](const Setting& value) { return to_string(value); },
        " ");
  };
  CHECK(listed("[1, 2] + list(range(32, 96+1, 32))") == "1 2 32 64 96");
  CHECK(listed("[2**i for i in range(4)]\r\n") == "1 2 4 8");
  CHECK(listed("['float' + str(n) for n in (2, 4)] + [\"it's\"]") == "float2 float4 it's");
  CHECK(listed("range(3, 0, -1)") == "3 2 1");
  CHECK(listed("4, 8") == "4 8");

  const t1::Expression reads(
      "c > max(a) and [c for c in [1]] == [1]",
      {.variables = {"a", "b", "c"}, .choices = {{"a", {std::int64_t{3}, std::int64_t{9}}}}});
  CHECK(reads.variables() == std::vector<std::size_t>{2});
  CHECK(reads.holds(std::array{t1::Object::of_integer(10)}));
  CHECK_FALSE(reads.holds(std::array{t1::Object::of_integer(9)}));
}

TEST_CASE("what is not arithmetic, or is past a limit, is refused with its cause") {
  const std::string deep = std::string(5000, '(') + "1" + std::string(5000, ')');
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"__import__('os')", "unknown function '__import__'"},
           {"open('file')", "unknown function 'open'"},
           {"().__class__", "unexpected '.'"},
           {"lambda: 1", "unexpected ':'"},
           {"a = 1", "at character 3: unexpected '='"},
           {"1 && 2", "write 'and' and 'or'"},
           {"size", "unknown name 'size'"},
           {"[1, 2", "ends too soon"},
           {"", "ends too soon"},
           {"010", "not a number"},
           {"1 % 0", "division by zero"},
           {"9 ** 9 ** 9", "limit of 64 bits"},
           {"range(10**12)", "limit of 1000000 steps"},
           {"[0] * 10**9", "limit of 1000000 steps"},
           {"[0 for i in range(9999) for j in [0] * 99 if 0]", "limit of 1000000 steps"},
           {deep, "limit of 100"},
           {std::string(5000, '-') + "1", "limit of 100"},
           {replaced(std::string(5000, '@'), "@", "1+") + "1", "limit of 100"},
           {std::string(200'000, '1'), "limit of 100000 characters"}}) {
    check_holds(
        message_of<UsageError>([&source = text] { return t1::Expression(source, {}).list(); }),
        cause);
  }
}

}  // namespace
}  // namespace hone::test
