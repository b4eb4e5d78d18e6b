#pragma once

// How a config cuts up a problem.

#include <algorithm>

#include "hone/ttm.hpp"

namespace hone::detail {

struct TtmLayout {
  /// The bytes of shared memory that are read at once if no two fall in one bank.
  static constexpr int bank_bytes = 128;

  TtmLayout(const TtmProblem& p, const TtmConfig& c, const DeviceInfo& device, int element_bytes)
      : warp(warp_of(device)),
        tiles(ceil_div(p.rank, c.tile)),
        across(std::clamp(c.tile / c.vector, 1, c.lanes)),
        pieces(std::max(c.tile / c.vector / across, 1)),
        row_bytes(c.tile * element_bytes),
        staged(c.shared_kib > 0),
        room(c.shared_kib * 1024 / row_bytes - 1),
        slabs(room > 0 ? std::max<std::int64_t>(ceil_div(p.mode_size, room), 1) : 1),
        slab_rows(ceil_div(p.mode_size, slabs)),
        segments(slabs * p.fibres),
        teams_per_warp(warp / c.lanes),
        unit_entries(teams_per_warp * c.chunk),
        // An empty segment takes an entry, and each slab starts a new unit.
        units(slabs > 1 ? (p.nonzeros + segments - p.fibres) / unit_entries + slabs
                        : ceil_div(p.nonzeros, unit_entries)) {}

  /// The threads whose teams read their non-zeros side by side. A narrow sub-group gets
  /// neighbours, so that they still read a whole line of the cache.
  static int warp_of(const DeviceInfo& device) { return std::max(device.subgroup, 32); }

  int warp;
  std::int64_t tiles;
  /// The lanes that share a tile's row, and the vectors of it that each has.
  int across, pieces;
  int row_bytes;

  /// Whether U is read from shared memory, and the rows that fit there beside a row of zeros.
  bool staged;
  int room;
  std::int64_t slabs, slab_rows;

  // The rest is for the split by non-zeros.

  /// A segment is the part of a fibre that falls in a slab.
  std::int64_t segments;
  int teams_per_warp;
  /// A unit is a chunk for each team of a warp. With several slabs, their number is a bound.
  int unit_entries;
  std::int64_t units;

  [[nodiscard]] std::int64_t entries() const { return units * unit_entries; }
  [[nodiscard]] std::int64_t chunks() const { return units * teams_per_warp; }
};

/// Lets another tensor's config serve this one: indices are narrow only if they reach every row,
/// and a chunk is shortened if it would leave most of a GPU idle.
TtmConfig fitted_config(const TtmProblem& p, TtmConfig c, const DeviceInfo& device,
                        int element_bytes);

void ttm_space(Space<TtmConfig>& s, const TtmProblem& p, const DeviceInfo& device,
               int element_bytes);

}  // namespace hone::detail
