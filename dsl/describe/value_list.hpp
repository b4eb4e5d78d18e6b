#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hone::detail {

/// The trimmed values of "a,b,c". One that holds a comma is in quotes, as in parse_settings.
std::vector<std::string> parse_values(std::string_view text);

}  // namespace hone::detail
