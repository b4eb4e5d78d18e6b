#pragma once

#include "hone/detail/parallel_for.hpp"
#include "hone/detail/random_bits.hpp"
#include "hone/detail/workload_model.hpp"

namespace hone {

/// A struct with a `name`, a `Problem`, a `Config`, and the functions `arguments`, `space` and
/// `plan`. docs/workloads.md lists the optional members.
template <class W>
concept WorkloadStruct = requires {
  typename W::Problem;
  typename W::Config;
};

/// Any workload, without its C++ type. Copies are cheap.
class Workload {
 public:
  template <WorkloadStruct W>
  Workload(W workload)
      : Workload(new typename detail::WithSignature<detail::Model, W>::type(std::move(workload))) {}

  /// Takes a model over.
  explicit Workload(const detail::WorkloadModel* model);

  [[nodiscard]] const std::string& name() const { return model_->name; }

  /// The whole, normalised problem: `given`, whose values may be text, laid over the default
  /// problem. Throws UsageError for an unknown, missing or invalid value.
  [[nodiscard]] Settings problem(const Settings& given, const DeviceInfo& device) const;

  /// The configs of a whole problem.
  [[nodiscard]] DynamicSpace space(const Settings& problem, const DeviceInfo& device) const;

  /// The generated source of every kernel. Parameters that `config` leaves out have their defaults.
  [[nodiscard]] std::string source(const Settings& problem, const Settings& config,
                                   const DeviceInfo& device) const;

  [[nodiscard]] const detail::WorkloadModel& model() const { return *model_; }

 private:
  std::shared_ptr<const detail::WorkloadModel> model_;
};

}  // namespace hone
