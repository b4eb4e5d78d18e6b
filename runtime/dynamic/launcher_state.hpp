#pragma once

#include <mutex>

#include "hone/tiles/kernel.hpp"
#include "runtime/dynamic/device_arguments.hpp"

namespace hone::detail {

/// A tile kernel that takes checked values.
class UntypedKernel : public tiles::AnyKernel {
 public:
  UntypedKernel(const TileDefinition& defined, LaunchOptions options);

  void launch(const Stream& stream, dynamic::Values values, RawArguments raw) const;
  [[nodiscard]] Settings problem(Device device, dynamic::Values values) const;
  /// Throws UsageError if no other array has one of its axes.
  [[nodiscard]] std::vector<std::int64_t> shape(std::size_t position, dynamic::Values values) const;
};

/// A problem of a workload that is not a tile kernel, in the forms that a launch needs.
struct ResolvedProblem {
  /// What it was worked out from.
  Device device;
  Settings fields;
  std::uint64_t sizes_hash = 0;

  Settings whole;
  TypedProblem typed;
  std::vector<std::uint64_t> words;
  std::vector<Wanted> wanted;
};

}  // namespace hone::detail

namespace hone {

struct dynamic::Launcher::State {
  State(const Workload& launched, LaunchOptions options);

  [[nodiscard]] detail::Binder& binder() { return tiles ? tiles->binder() : *own_binder; }
  /// Throws UsageError unless there is a value for each parameter, and no field for a tile kernel.
  void check_counts(Values values, const Settings& fields) const;
  std::shared_ptr<const detail::ResolvedProblem> resolve(Device device, Values values,
                                                         const Settings& fields);

  const Workload workload;
  std::vector<Parameter> parameters;
  /// A tile kernel has these two, and any other workload a binder of its own.
  std::optional<detail::UntypedKernel> tiles;
  std::vector<detail::Wanted> tensors;
  std::optional<detail::Binder> own_binder;

 private:
  [[nodiscard]] Settings whole_problem(Device device, Values values, const Settings& fields) const;

  std::mutex mutex_;
  /// By a hash of what they were worked out from.
  std::array<std::shared_ptr<const detail::ResolvedProblem>, 256> recent_;
};

}  // namespace hone
