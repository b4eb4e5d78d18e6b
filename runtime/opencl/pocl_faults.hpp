#pragma once

#include <string>

#include "hone/detail/plan_data.hpp"

namespace hone::detail::opencl {

/// Steers PoCL's compiler for CPUs around what it gets wrong.
class PoclFaults {
 public:
  /// Takes PoCL's major version, or 0 for another driver. It sets those of PoCL's variables in the
  /// environment that have no option of a build, unless they are set.
  explicit PoclFaults(int version = 0);

  /// For the name of the toolchain, so that what was compiled or tuned with a fault is stale.
  [[nodiscard]] const std::string& note() const { return note_; }
  /// Each has a blank ahead of it.
  [[nodiscard]] std::string options(const KernelSource& source) const;

 private:
  void set(const char* variable, const char* value);

  int version_;
  std::string note_, options_;
};

}  // namespace hone::detail::opencl
