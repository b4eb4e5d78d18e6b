#pragma once

// What a Tuner keeps, and how a call of it runs on each model of device and on each rank.

#include "runtime/store/json.hpp"
#include "tuner/cluster/cluster.hpp"
#include "tuner/tuning/sweep_files.hpp"

namespace hone::detail {

struct TunerState {
  Cluster cluster;
  SweepFiles files;

  /// On the leader, runs `work` for each model, and returns what it gave for the first. Another
  /// rank measures meanwhile, and gets what it gave for that rank's model.
  Json on_each_model(const TuneOptions& options,
                     const std::function<Json(const DeviceGroup&)>& work);
};

/// Gives the options the launcher's folder and warnings where they have none. `tune` returns
/// whether it has saved, and the launcher then reads the folder again.
void tune_for(Binder& binder, TuneOptions& options,
              const std::function<bool(bool installed_configs)>& tune);

}  // namespace hone::detail
