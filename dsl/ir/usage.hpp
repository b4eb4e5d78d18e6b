#pragma once

#include "dsl/ir/ir.hpp"

namespace hone::detail {

/// How the code that survived the simplifier uses its values, memory and arguments.
struct Usage {
  struct OfRegion {
    bool used = false;
    bool written = false;
    /// The widest access, in bytes.
    int alignment = 1;
  };

  explicit Usage(const Ir& ir);

  std::vector<int> uses;
  /// Whether a value is written out where it is used, and so needs no variable.
  std::vector<bool> inlined;
  std::vector<OfRegion> regions;
  std::vector<bool> arguments;
  bool f64 = false;
  bool long_atomics = false;
};

}  // namespace hone::detail
