#include "runtime/opencl/build_log.hpp"

#include <fmt/format.h>

#include <charconv>

#include "support/text.hpp"

namespace hone::detail {

std::string with_own_lines(std::string_view log, std::string_view program) {
  constexpr std::string_view place = "<kernel>:", directive = "#line 1 \"";
  const std::vector<std::string> lines = split(program, '\n');
  std::string result;
  for (std::size_t at = 0; (at = log.find(place)) != std::string_view::npos;) {
    std::size_t number = 0;
    const char* end =
        std::from_chars(log.data() + at + place.size(), log.data() + log.size(), number).ptr;
    std::size_t start = std::min(number, lines.size());
    while (start > 0 && (start == number || !lines[start - 1].starts_with(directive))) --start;
    const std::string_view file =
        start > 0 ? std::string_view(lines[start - 1]).substr(directive.size()) : "<kernel>";
    result +=
        fmt::format("{}{}:{}", log.substr(0, at), file.substr(0, file.find('"')), number - start);
    log.remove_prefix(end - log.data());
  }
  return result.append(log);
}

}  // namespace hone::detail
