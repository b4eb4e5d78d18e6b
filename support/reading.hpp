#pragma once

#include <string>

#include "hone/detail/error.hpp"

namespace hone::detail {

/// Runs `read`, and puts `place` ahead of the message of its UsageError.
template <class Read>
auto reading(const std::string& place, const Read& read) {
  try {
    return read();
  } catch (const UsageError& error) {
    throw UsageError(place + ": " + error.what());
  }
}

}  // namespace hone::detail
