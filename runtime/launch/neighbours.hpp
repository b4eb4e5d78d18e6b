#pragma once

// Which problems and devices are alike.

#include "hone/dsl/workload.hpp"
#include "runtime/launch/placed_range.hpp"

namespace hone::detail {

/// A tuned config serves a problem whose every dimension is within this factor of its own.
inline constexpr double max_shape_ratio = 16;

struct Neighbour {
  const TunedFile* file;
  /// Null for a range.
  const TunedEntry* entry;
  /// In octaves. Zero for the same shape, which need not be the same problem.
  double distance;
  bool within_bound;
  /// A range, and the leaf of its selector that is nearest.
  const TunedRange* range = nullptr;
  std::size_t leaf = 0;
};

/// The entries whose problems differ from this one in their numbers alone, nearest first. Of
/// equally near ones, the very problem and then those of earlier files come first.
std::vector<Neighbour> neighbours(const Workload& workload, const Settings& problem,
                                  const Catalog::Files& files);

/// The ranges too, and by their distance from `guide`, which stands for the problem.
std::vector<Neighbour> neighbours_with_ranges(const Workload& workload, const Settings& problem,
                                              const Settings& guide, const Catalog::Files& files);

/// The files of other models of the same vendor and kind, the most similar first.
Catalog::Files similar_devices(const DeviceInfo& device, Catalog::Files files);

}  // namespace hone::detail
