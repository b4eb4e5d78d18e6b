#include "runtime/verify/verify.hpp"

#include <fmt/format.h>

#include <cmath>

#include "dsl/describe/test_data.hpp"
#include "dsl/describe/workload.hpp"
#include "support/hash.hpp"

namespace hone::detail {

bool is_compared(std::optional<Tolerance> tolerance) {
  return !tolerance || !std::isinf(tolerance->absolute);
}

std::vector<std::optional<Tolerance>> asked_tolerances(const Workload& workload,
                                                       std::optional<Tolerance> of_workload,
                                                       std::optional<Tolerance> of_caller) {
  std::vector<std::optional<Tolerance>> asked;
  for (std::size_t i = 0; i < workload.model().signature.size(); ++i) {
    const auto own = workload.model().tolerance_of(i);
    asked.push_back(of_caller && is_compared(own) ? of_caller : own ? own : of_workload);
  }
  return asked;
}

std::string reference_kind(const Workload& workload, const Verification& verification) {
  return !verification.enabled                 ? "none"
         : workload.model().has_reference      ? "host"
         : workload.model().has_reference_plan ? "plan"
         : verification.reference_config       ? "config"
                                               : "default";
}

PlanData reference_plan_of(const Workload& workload, const Settings& problem,
                           const DeviceInfo& device, const Verification& verification) {
  if (reference_kind(workload, verification) != "config")
    return make_reference_plan(workload, problem, device);
  return make_plan(workload, problem,
                   workload.space(problem, device).complete(*verification.reference_config),
                   device);
}

std::string reference_fingerprint(const Workload& workload, const Settings& problem,
                                  const DeviceInfo& device, const Verification& verification) {
  if (!verification.enabled) return "";
  if (workload.model().has_reference) return hash(workload.model().reference_version());
  return reference_plan_of(workload, problem, device, verification).fingerprint();
}

LaunchVerifier::LaunchVerifier(const Workload& workload, const Settings& problem, Stream stream,
                               RawArguments arguments, const Verification& verification)
    : what_(describe(workload, problem)),
      stream_(std::move(stream)),
      arguments_(arguments),
      data_(argument_slots(workload, problem)) {
  if (!verification.enabled) return;
  data_.download(stream_, arguments);
  const auto asked = asked_tolerances(workload, data_.run_host_reference(workload, problem),
                                      verification.tolerance);
  if (!workload.model().has_reference)
    run_on_a_copy(reference_plan_of(workload, problem, stream_.device().info(), verification));
  for (std::size_t i = 0; i < asked.size(); ++i) {
    tolerances_.push_back(tolerance_for(data_.slots()[i].type, data_.expected(i), asked[i]));
  }
}

/// The outputs are copied too, since the reference may leave elements as they are.
void LaunchVerifier::run_on_a_copy(const PlanData& reference) const {
  Context& context = stream_.device().context();
  std::vector<Allocation> buffers;
  std::vector<RawArgument> copies(arguments_.begin(), arguments_.end());
  for (std::size_t i = 0; i < copies.size(); ++i) {
    const Slot& slot = data_.slots()[i];
    if (slot.role == Role::scalar) continue;
    copies[i] = buffers.emplace_back(stream_.device(), slot.count, size_of(slot.type)).argument();
    context.copy(stream_.native(), copies[i].address, arguments_[i].address, slot.bytes());
  }
  Executable executable(context, reference);
  executable.call(stream_.native(), copies);
  data_.download_outputs(stream_, copies);
}

void LaunchVerifier::check() const {
  stream_.synchronize();
  for (std::size_t i = 0; i < tolerances_.size(); ++i) {
    if (!is_compared(tolerances_[i])) continue;
    const Slot& slot = data_.slots()[i];
    const Address actual = arguments_[i].address;
    const std::int64_t index =
        first_mismatch(stream_, slot.type, actual, data_.expected(i), tolerances_[i]);
    if (index < 0) continue;
    const int size = size_of(slot.type);
    throw WrongResult(fmt::format(
        "{}: {}", what_,
        mismatch_text(slot, index, contents(stream_, actual + index * size, size).data(),
                      &data_.expected(i)[index * size], tolerances_[i])));
  }
}

}  // namespace hone::detail
