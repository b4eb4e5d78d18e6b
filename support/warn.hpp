#pragma once

#include <cstdio>
#include <functional>
#include <string>

namespace hone::detail {

/// Takes warnings.
using Warn = std::function<void(const std::string&)>;

/// To stderr. No work should be lost because that is full or closed, so a failure is ignored,
/// and raises no SIGPIPE.
void say(const std::string& text);

inline void warn(const std::string& message) { say("hone: warning: " + message + "\n"); }

/// To the caller's function, or to stderr if that is empty.
inline void warn(const Warn& to, const std::string& message) { to ? to(message) : warn(message); }

}  // namespace hone::detail
