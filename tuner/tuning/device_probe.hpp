#pragma once

#include <string>

namespace hone::detail {

/// Has workers compile, run and verify a small kernel on the device, as in a trial. Returns what
/// went wrong, or "".
std::string probe_device(const std::string& id);

}  // namespace hone::detail
