#pragma once

// A tile kernel as a workload. Its problem is the sizes of its axes, and its tensors are dense.

#include "dsl/tiles/program/program.hpp"

namespace hone::tiling {

/// Its plans are traced with these as symbols: the size of each axis, and then for each tensor its
/// strides and its address modulo 16 bytes.
using Symbols = std::vector<std::int64_t>;

class TileModel final : public detail::WorkloadModel {
 public:
  /// With symbols, it stands for tensors that lie so, whatever problem it is given.
  explicit TileModel(std::shared_ptr<const detail::TileDefinition> defined, Symbols fixed = {});

  const std::shared_ptr<const detail::TileDefinition> definition;
  const Signature tensors;

  /// The nearest that a problem can say of such tensors.
  [[nodiscard]] Settings problem_of(std::span<const std::int64_t> symbols) const;
  [[nodiscard]] Symbols symbols_of(const Settings& problem) const;
  [[nodiscard]] std::vector<std::int64_t> axis_sizes(const Settings& problem) const;
  /// With each parameter at its default.
  [[nodiscard]] std::shared_ptr<const Program> program_on(const Settings& problem,
                                                          const DeviceInfo& device) const;
  /// The position of a tensor's first stride.
  [[nodiscard]] std::size_t first_symbol(std::size_t tensor) const;

  [[nodiscard]] Arguments arguments(const Settings& problem) const override;
  void space(DynamicSpace& result, const Settings& problem,
             const DeviceInfo& device) const override;
  void plan(Plan& plan, const Settings& problem, const Settings& config) const override;
  [[nodiscard]] std::optional<Settings> default_problem(const DeviceInfo& device) const override;
  [[nodiscard]] Settings normalize(const Settings& problem) const override;
  [[nodiscard]] std::optional<Work> work(const Settings& problem) const override;
  void inputs(const Settings& problem, std::span<const detail::HostView> views) const override;
  std::optional<Tolerance> reference(const Settings& problem,
                                     std::span<const detail::HostView> views) const override;
  void reference_plan(Plan& plan, const Settings& problem) const override;
  [[nodiscard]] std::vector<detail::SizeRange> ranges(const DeviceInfo& device) const override;
  [[nodiscard]] detail::Coordinates coordinates(const Settings& problem) const override;
  /// Its launcher has the problem as a span of symbols.
  void locate(const void* problem, detail::Coordinates& place) const override;

 private:
  [[nodiscard]] bool is_transposed(int tensor, std::span<const std::int64_t> symbols) const;
  /// For what does not depend on the device.
  [[nodiscard]] Program any_program(const Settings& problem) const;
  /// Of the axes, as symbols of the plan.
  [[nodiscard]] std::vector<Size> sizes_in(Plan& plan, const Settings& problem) const;
  void lower_into(Plan& plan, const Settings& problem, const Program& program,
                  const Settings* config) const;

  Symbols fixed_;
};

}  // namespace hone::tiling
