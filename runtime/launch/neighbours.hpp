#pragma once

// Which problems and devices are alike.

#include "hone/dsl/workload.hpp"
#include "runtime/store/catalog.hpp"

namespace hone::detail {

/// A tuned config serves a problem whose every dimension is within this factor of its own.
inline constexpr double max_shape_ratio = 16;

struct Neighbour {
  const TunedFile* file;
  const TunedEntry* entry;
  /// In octaves. Zero for the same shape, which need not be the same problem.
  double distance;
  bool within_bound;
};

/// The entries whose problems differ from this one in their numbers alone, nearest first. Of
/// equally near ones, the very problem and then those of earlier files come first.
std::vector<Neighbour> neighbours(const Workload& workload, const Settings& problem,
                                  const Catalog::Files& files);

/// The files of other models of the same vendor and kind, the most similar first.
Catalog::Files similar_devices(const DeviceInfo& device, Catalog::Files files);

}  // namespace hone::detail
