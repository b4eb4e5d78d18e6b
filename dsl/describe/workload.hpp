#pragma once

// What the other layers ask of a workload. Problems and configs are whole.

#include "hone/dsl/workload.hpp"

namespace hone::detail {

/// The caller's arguments, with their names and sizes.
std::vector<Slot> argument_slots(const Workload& workload, const Settings& problem);

PlanData make_plan(const Workload& workload, const Settings& problem, const Settings& config,
                   const DeviceInfo& device, const TraceOptions& options = {});

/// The plan whose outputs are taken as right when there is no host reference: the workload's
/// `reference_plan`, or else that of the default config.
PlanData make_reference_plan(const Workload& workload, const Settings& problem,
                             const DeviceInfo& device, const TraceOptions& options = {});

/// The workload's own figure, or else one pass over each buffer.
Work work_of(const Workload& workload, const Settings& problem);

/// "gemv rows=851,cols=933,...", for messages.
std::string describe(const Workload& workload, const Settings& problem);

}  // namespace hone::detail
