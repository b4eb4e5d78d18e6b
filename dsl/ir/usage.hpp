#pragma once

#include "dsl/ir/ir.hpp"

namespace hone::detail {

/// How the code that survived the simplifier uses its values, memory and arguments.
struct Usage {
  struct OfRegion {
    bool used = false;
    bool written = false;
    bool has_atomics = false;
    /// The widest access, in bytes.
    int alignment = 1;
  };

  explicit Usage(const Ir& ir);

  /// Whether a load is of one element, with Cache::l2, from a buffer that has atomics on it.
  [[nodiscard]] bool loads_atomically(const Ir& ir, const Node& load) const;

  std::vector<int> uses;
  /// Whether a value is written out where it is used, and so needs no variable.
  std::vector<bool> inlined;
  std::vector<OfRegion> regions;
  std::vector<bool> arguments;
  bool f64 = false;
  bool long_atomics = false;
  /// Whether it has a fence, and whether it has an Atomic::count.
  bool fences = false, counts = false;
  bool shuffles = false;
};

}  // namespace hone::detail
