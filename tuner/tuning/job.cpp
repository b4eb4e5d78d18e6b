#include "tuner/tuning/job.hpp"

#include "dsl/describe/workload.hpp"
#include "runtime/store/catalog.hpp"

namespace hone::detail {

std::pair<Trial, std::optional<PlanData>> Job::trace(const Point& point) const {
  Trial trial{space.config(point)};
  try {
    PlanData plan = make_plan(workload, problem, trial.config, device);
    trial.fingerprint = plan.fingerprint();
    trial.general = plan.general();
    plan.check_limits(device);
    return {std::move(trial), std::move(plan)};
  } catch (const DeviceError& error) {
    trial.status = Status::launch;
    trial.message = error.what();
  } catch (const Error& error) {
    trial.status = Status::compile;
    trial.message = error.what();
  }
  return {std::move(trial), std::nullopt};
}

void Job::record(Trial& trial, const Evaluation& evaluation) const {
  trial.status = evaluation.status;
  trial.message = evaluation.message;
  trial.timing = evaluation.timing;
  trial.timeout_seconds = options.timeout_seconds;
}

void Job::warn(const std::string& message) const { detail::warn({.warn = options.warn}, message); }

}  // namespace hone::detail
