#pragma once

#include "hone/detail/plan_data.hpp"
#include "runtime/compile/target.hpp"

namespace hone::detail {

/// Compiled kernels on disk, keyed on their source, options, device and toolchain. A missing,
/// read-only or damaged cache only costs time.
class BinaryCache {
 public:
  explicit BinaryCache(const Target& target);

  /// The binary, or "".
  [[nodiscard]] std::string find(const KernelSource& source) const;
  void store(const KernelSource& source, std::string_view image) const;

 private:
  [[nodiscard]] std::string path(const KernelSource& source) const;

  std::string target_;
};

}  // namespace hone::detail
