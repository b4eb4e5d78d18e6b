#include "runtime/opencl/pocl_faults.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "dsl/emit/emit.hpp"
#include "support/environment.hpp"

namespace hone::detail::opencl {
namespace {

constexpr int first_with_continuations = 4, first_to_rematerialize = 7;

}  // namespace

PoclFaults::PoclFaults(int version) : version_(version) {
  // Beside a branch that holds a barrier, the usual method lets the first thread decide other
  // branches for all.
  if (version >= first_with_continuations) set("POCL_WORK_GROUP_METHOD", "cbs");
  // Behind a barrier it computes a value again from a variable that another thread has changed.
  if (version >= first_to_rematerialize) set("POCL_PREGION_VALUE_REMAT", "0");
}

void PoclFaults::set(const char* variable, const char* value) {
  setenv(variable, value, 0);
  if (environment(variable) != value) return;
  note_ += fmt::format(", {}={}", variable, value);
  // It keeps PoCL from its own cache of wrong code.
  options_ += fmt::format(" -DHONE_{}", variable);
}

std::string PoclFaults::options(const KernelSource& source) const {
  // An older one has only the usual method, which is right on code that is not optimised.
  if (version_ > 0 && version_ < first_with_continuations &&
      std::ranges::count(source.options, conditional_barrier_option) > 0)
    return " -cl-opt-disable";
  return options_;
}

}  // namespace hone::detail::opencl
