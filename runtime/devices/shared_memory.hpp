#pragma once

#include <fmt/format.h>

#include "hone/dsl/error.hpp"

namespace hone::detail {

/// What hand-written source declares is known only once it is compiled, and a driver may abort on
/// too much of it. Throws DeviceError.
inline void check_shared_bytes(const std::string& kernel, std::int64_t declared,
                               std::int64_t dynamic, std::int64_t limit,
                               const std::string& device) {
  if (declared + dynamic <= limit) return;
  throw DeviceError(
      fmt::format("{}: shared bytes={} is above the limit of {} on {} ({} static and {} dynamic)",
                  kernel, declared + dynamic, limit, device, declared, dynamic));
}

}  // namespace hone::detail
