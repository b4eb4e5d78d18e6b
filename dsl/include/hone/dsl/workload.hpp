#pragma once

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

/// Calls `body(begin, end)` on pieces of [0, count), on all cores. For references and inputs.
void parallel_for(std::int64_t count, const std::function<void(std::int64_t, std::int64_t)>& body);

namespace detail {

/// The output function of SplitMix64 (Steele, Lea and Flood), and the step between its states.
constexpr std::uint64_t mix_bits(std::uint64_t z) {
  z = (z ^ (z >> 30U)) * 0xBF58476D1CE4E5B9U;
  z = (z ^ (z >> 27U)) * 0x94D049BB133111EBU;
  return z ^ (z >> 31U);
}
inline constexpr std::uint64_t mix_step = 0x9E3779B97F4A7C15U;

}  // namespace detail

/// Well-mixed bits that depend on the two numbers alone. For inputs that are the same everywhere.
constexpr std::uint64_t random_bits(std::uint64_t seed, std::uint64_t position) {
  return detail::mix_bits((position + 1) * detail::mix_step + seed * 0xD1342543DE82EF95U);
}

}  // namespace hone
