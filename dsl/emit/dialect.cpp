#include "dsl/emit/dialect.hpp"

#include <fmt/core.h>

#include "support/text.hpp"

namespace hone::detail {

std::string Dialect::helper(std::string_view result, const std::string& name,
                            std::string_view parameters, std::string_view body) {
  if (std::ranges::find(helper_names_, name) != helper_names_.end()) return name;
  helper_names_.push_back(name);
  helpers_ += fmt::format("{} {} {}({}) {{\n", words.helper, result, name, parameters);
  for (std::size_t start = 0; start < body.size();) {
    const std::size_t end = std::min(body.find('\n', start), body.size());
    helpers_ += fmt::format("  {}\n", body.substr(start, end - start));
    start = end + 1;
  }
  helpers_ += "}\n\n";
  return name;
}

std::string real_function(const Node& node) {
  static constexpr std::array names = {
      "sqrt", "rsqrt", "cbrt", "exp", "exp2",  "log",  "log2",  "sin",  "cos", "tan",   "asin",
      "acos", "atan",  "tanh", "erf", "floor", "ceil", "trunc", "rint", "pow", "atan2", "copysign"};
  static_assert(names.size() == static_cast<int>(Math::copysign) + 1);
  switch (node.op) {
    case Op::min: return "fmin";
    case Op::max: return "fmax";
    case Op::abs: return "fabs";
    case Op::fma: return "fma";
    default: return names.at(node.detail);
  }
}

}  // namespace hone::detail
