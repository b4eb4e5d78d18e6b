#pragma once

// What a tuning finds saved, and would replace.

#include "runtime/store/catalog.hpp"
#include "tuner/tuning/job.hpp"

namespace hone::detail {

struct Stored {
  /// The problem's own entry, or a front's first point.
  std::optional<TunedEntry> entry;
  /// The front's other points.
  std::vector<TunedEntry> others;
  bool is_front = false;
  /// Whether the front maximises just what the job does.
  bool has_own_directions = true;
  /// Each point of the front.
  std::vector<Measured> measured;

  [[nodiscard]] const TunedEntry* get() const { return entry ? &*entry : nullptr; }
};

/// The problem's own entry, or else the front with the job's objectives.
Stored find_stored(const Job& job, Catalog& catalog, bool is_front);

/// Whether the tuner would trace and verify it just so today.
bool is_current(const Job& job, const Target& target, const TunedEntry& entry);

}  // namespace hone::detail
