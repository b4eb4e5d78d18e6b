#pragma once

#include "runtime/execute/executable.hpp"

namespace hone::detail {

/// Compares two buffers on the device, by the same rule as `find_mismatch` on the host.
class Comparer {
 public:
  Comparer(Stream stream, const Slot& slot, Tolerance tolerance);

  /// The first position at which the two differ, or -1. It waits for the stream.
  std::int64_t first_mismatch(Address actual, Address expected);

 private:
  Stream stream_;
  Executable executable_;
};

}  // namespace hone::detail
