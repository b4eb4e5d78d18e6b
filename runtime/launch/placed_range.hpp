#pragma once

#include "runtime/store/catalog.hpp"

namespace hone::detail {

/// A range among the coordinates of one workload's problems.
class PlacedRange {
 public:
  /// Nothing if the whole range is of other tags, or from a time when the problem had other fields.
  static std::optional<PlacedRange> of(const WorkloadModel& model, const SizeRange& range);

  [[nodiscard]] bool contains(const Coordinates& place) const;
  /// How far outside each of the problem's sizes is, and then its bytes, in octaves. Nothing if it
  /// differs in more than those and its strides.
  [[nodiscard]] std::optional<std::vector<double>> gaps(const Coordinates& place) const;
  /// The leaf for the problem's sizes, each moved within its bounds.
  [[nodiscard]] std::size_t select(const Selector& selector, const Coordinates& place) const;
  /// The product of its sizes' spans in octaves.
  [[nodiscard]] double width() const;

 private:
  struct Span {
    std::int64_t low = 0, high = 0, multiple_of = 1;
    bool is_size = false, is_stride = false;
  };

  /// By field.
  std::vector<Span> spans_;
  /// The field of each of the range's sizes.
  std::vector<std::size_t> sizes_;
  double least_bytes_ = 0, most_bytes_ = 0;
};

struct StoredRange {
  const TunedFile* file;
  const TunedRange* tuned;
  PlacedRange placed;
};

/// The workload's ranges: those of earlier files first, and within a file the narrowest first.
/// One hides a later one that holds the same problems on the same device.
std::vector<StoredRange> stored_ranges(const Workload& workload, const Catalog::Files& files);

/// The whole problem of a range that has these sizes. Throws UsageError if the workload refuses it.
Settings problem_at(const Workload& workload, const SizeRange& range,
                    std::span<const std::int64_t> sizes, const DeviceInfo& device);

/// Its problem, with text such as "2..1000" or "8..4096:8" for each size.
Settings as_settings(const SizeRange& range);
inline std::string describe(const SizeRange& range) { return to_string(as_settings(range)); }

}  // namespace hone::detail
