#pragma once

#include "tuner/evaluate/compile_pool.hpp"

namespace hone::detail {

/// A plan whose kernels a pool has been asked for.
class PlanInWork {
 public:
  PlanInWork(CompilePool& pool, PlanData plan, bool as_production);

  /// For after the pool has been cancelled.
  void request_again(CompilePool& pool);

  /// True also if a kernel has failed.
  [[nodiscard]] bool is_compiled() const;
  /// The first kernel that did not compile, or null.
  [[nodiscard]] const Compilation* failure() const;
  [[nodiscard]] double compile_seconds() const;

  /// With its binaries, and without its source.
  [[nodiscard]] CompiledPlan compiled() const;
  /// Equal for plans that launch the same binaries in the same way. Empty unless it is
  /// hand-written: generated plans that are alike have the same source, and never get this far.
  [[nodiscard]] std::string identity(int reference) const;

 private:
  PlanData plan_;
  /// Beside the plan's kernels, which hold no text.
  std::vector<KernelSource> sources_;
  bool as_production_;
  std::vector<std::shared_ptr<const Compilation>> kernels_;
};

}  // namespace hone::detail
