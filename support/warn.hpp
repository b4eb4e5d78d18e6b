#pragma once

#include <cstdio>
#include <functional>
#include <string>

namespace hone::detail {

/// Takes warnings.
using Warn = std::function<void(const std::string&)>;

/// To stderr.
inline void warn(const std::string& message) {
  std::fputs(("hone: warning: " + message + "\n").c_str(), stderr);
}

/// To the caller's function, or to stderr if that is empty.
inline void warn(const Warn& to, const std::string& message) { to ? to(message) : warn(message); }

}  // namespace hone::detail
