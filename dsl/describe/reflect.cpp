#include "hone/detail/reflect.hpp"

#include <fmt/format.h>

#include "hone/dsl/error.hpp"
#include "support/text.hpp"

namespace hone::detail {

// Both compilers end the spelling with "= Scope::name]", or "= (Scope)7]" for an unnamed value.
std::string enumerator_in(std::string_view spelling) {
  spelling = spelling.substr(0, spelling.rfind(']'));
  const std::size_t start = spelling.find_last_of(":)") + 1;
  return std::string(spelling[start - 1] == ':' ? spelling.substr(start) : "");
}

std::string enumerator_name(const std::vector<std::string>& names, std::int64_t value) {
  if (value < 0 || value >= max_enumerators || names[value].empty()) {
    throw UsageError(fmt::format("the enum value {} has no name; hone knows enumerators 0 to {}",
                                 value, max_enumerators - 1));
  }
  return names[value];
}

int enumerator_value(std::string_view field, const std::vector<std::string>& names,
                     const Setting& name) {
  const std::string text = to_string(name);
  auto found = std::ranges::find(names, text);
  if (found == names.end()) found = std::ranges::find(names, lower(text), lower);
  if (found != names.end() && !text.empty()) return static_cast<int>(found - names.begin());
  std::vector<std::string> valid = names;
  std::erase(valid, "");
  throw UsageError(fmt::format("{}={} is unknown; valid values: {}", field, text, join(valid)));
}

Setting coerce(std::string_view field, const Setting& value, const Setting& like) {
  return value.index() == like.index() ? value : parse_setting(field, to_string(value), like);
}

void throw_out_of_range(std::string_view field, std::int64_t value) {
  throw UsageError(fmt::format("{}={} is out of range", field, value));
}

}  // namespace hone::detail
