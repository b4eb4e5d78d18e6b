#pragma once

// The problems of a range that can be tuned on one device.

#include "hone/tuner/search_space.hpp"
#include "runtime/launch/placed_range.hpp"
#include "tuner/ranges/samples.hpp"

namespace hone::detail {

/// With the tags and every other field in its problem, and its sizes in the order of their fields.
/// Throws UsageError if the range is malformed, or holds no valid problem.
SizeRange whole_range(const Workload& workload, const SizeRange& given, const DeviceInfo& device);

class Domain {
 public:
  /// The range is whole. If problems were recorded, as samples without times, they alone are drawn.
  Domain(const Workload& workload, SizeRange whole, const DeviceInfo& device,
         std::vector<Sample> recorded);

  const SizeRange range;

  [[nodiscard]] Settings problem(const Sizes& sizes) const;
  /// Nothing for a whole problem that is not in the range.
  [[nodiscard]] std::optional<Sizes> sizes_of(const Settings& problem) const;

  /// At random: by weight, or else evenly in the logarithm of each size. Throws UsageError if the
  /// range seems to hold no problem that fits the device.
  Sizes draw(Random& random) const;
  /// Always the same one of those, for what does not depend on the sizes.
  [[nodiscard]] Sizes example() const;
  /// What the range is tuned for: the recorded problems, or else many that are drawn. No times.
  [[nodiscard]] std::vector<Sample> population() const;
  /// Slightly smaller sizes that are odd multiples of `step`, for those that are rounder and not
  /// small.
  [[nodiscard]] Sizes less_aligned(Sizes sizes, std::int64_t step) const;
  /// The corners, moved within the limits, smallest first. Each size is an odd multiple of
  /// `step`, where its bounds allow.
  [[nodiscard]] std::vector<Sizes> edges(std::int64_t step) const;
  /// By their bytes. Equals keep their order.
  [[nodiscard]] std::vector<Sizes> smallest_first(std::vector<Sizes> all) const;

  /// Zero if any problem may be drawn.
  [[nodiscard]] std::size_t recorded_count() const { return recorded_.size(); }
  /// Of all its buffers. Nothing, with a reason, if the workload or the device refuses the problem.
  std::optional<double> bytes_of(const Sizes& sizes, std::string* reason = nullptr) const;

 private:
  struct Limits {
    double bytes = 0, operations = 0;
  };

  /// The range's own, or else the usual ones with room for its least problems.
  [[nodiscard]] Limits limits_near(Limits usual) const;
  [[nodiscard]] double operations_of(const Sizes& sizes) const;
  /// False for a problem that is not valid.
  bool is_within(const Limits& limits, const Sizes& sizes, std::string* reason = nullptr) const;
  [[nodiscard]] std::optional<Sizes> accepted(const Sizes& sizes, std::string& reason) const;
  [[nodiscard]] Sizes moved_within(const Limits& limits, const std::vector<double>& corner,
                                   std::int64_t step) const;

  const Workload& workload_;
  const DeviceInfo& device_;
  PlacedRange placed_;
  Settings defaults_;
  std::vector<Sample> recorded_;
  /// For the problems that are timed, the largest corner, and the other corners.
  Limits of_samples_, of_largest_, of_corners_;
};

}  // namespace hone::detail
