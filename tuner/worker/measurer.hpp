#pragma once

#include <deque>

#include "runtime/measure/device_lock.hpp"
#include "runtime/measure/timer.hpp"
#include "runtime/verify/test_rig.hpp"
#include "tuner/protocol/protocol.hpp"
#include "tuner/worker/costly_observers.hpp"

namespace hone::detail {

/// The measuring worker's side of the protocol. A DeviceError that leaves it means that the context
/// may be lost.
class Measurer {
 public:
  explicit Measurer(Device device);

  /// Calls `started` once it has the device to itself, and again between runs that take long.
  Reply handle(Request request, Descriptor attached, void (*started)());

 private:
  std::unique_ptr<Executable> load(CompiledPlan compiled);
  Reply verify(Executable& executable, int reference, const Runs& runs,
               std::string_view stage = main_stage);
  Reply keep_outputs(Executable& executable, int reference);
  Reply run_alone(Request request);
  std::vector<std::string> outputs(const std::vector<int>& returned);
  Reply trial(Executable& executable, const Request& request);
  std::vector<double> sample(Executable& executable, const Request& request);
  void observe(const Request& request, Executable* executable, Reply& reply);
  Reply race(Request request);
  Reply calibrate(Request request);
  void warm_up(Executable& executable);
  /// Has the timeout begin anew, since it is for one run.
  void before_run();

  Stream stream_;
  Context& context_;
  Timer timer_;
  CostlyObservers observers_{timer_};
  DeviceLock device_lock_;
  std::optional<HostData> data_;
  std::optional<TestRig> rig_;
  /// The latest programs, since one holds several candidates.
  std::deque<std::pair<std::string, std::shared_ptr<Module>>> modules_;
  double last_busy_ = 0;
  void (*started_)() = nullptr;
  double last_started_ = 0;
};

}  // namespace hone::detail
