#include "tuner/evaluate/plan_in_work.hpp"

#include <algorithm>

#include "support/hash.hpp"

namespace hone::detail {

PlanInWork::PlanInWork(CompilePool& pool, PlanData plan, bool as_production)
    : plan_(std::move(plan)), as_production_(as_production) {
  for (Kernel& kernel : plan_.kernels) {
    sources_.push_back(kernel.source);
    kernel.drop_source();
  }
  request_again(pool);
}

void PlanInWork::request_again(CompilePool& pool) {
  if (!kernels_.empty() && is_compiled()) return;
  kernels_.clear();
  for (const KernelSource& source : sources_)
    kernels_.push_back(pool.request(source, as_production_));
}

bool PlanInWork::is_compiled() const {
  return std::ranges::all_of(kernels_, [](const auto& kernel) { return kernel->done; });
}

const Compilation* PlanInWork::failure() const {
  const auto found = std::ranges::find_if(
      kernels_, [](const auto& kernel) { return kernel->status != Status::ok; });
  return found != kernels_.end() ? found->get() : nullptr;
}

double PlanInWork::compile_seconds() const {
  double seconds = 0;
  for (const auto& kernel : kernels_) seconds += kernel->seconds;
  return seconds;
}

CompiledPlan PlanInWork::compiled() const {
  CompiledPlan result{plan_, {}};
  for (const auto& kernel : kernels_)
    result.binaries.push_back({kernel->image_id, *kernel->image, kernel->symbol});
  return result;
}

std::string PlanInWork::identity(int reference) const {
  if (std::ranges::none_of(sources_, &KernelSource::hand_written)) return "";
  Hasher hasher;
  hasher << plan_.fingerprint() << reference;
  for (const auto& kernel : kernels_) hasher << kernel->image_id << kernel->symbol;
  return hasher.digest();
}

}  // namespace hone::detail
