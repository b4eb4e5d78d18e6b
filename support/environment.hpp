#pragma once

#include <cstdlib>
#include <string>

namespace hone::detail {

/// The variable's value, or "".
inline std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace hone::detail
