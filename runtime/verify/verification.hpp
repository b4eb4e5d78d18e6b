#pragma once

#include <limits>

#include "hone/dsl/workload.hpp"

namespace hone::detail {

/// Departures from the way that a workload is verified by itself.
struct Verification {
  bool enabled = true;
  std::optional<Tolerance> tolerance;
  /// For a workload with no reference: the config that stands in for the default one.
  std::optional<Settings> reference_config;
};

/// The tolerance of an output that is not compared.
inline constexpr Tolerance not_compared{std::numeric_limits<double>::infinity(), 0};

/// What outputs are compared with, if it is not the outputs of the reference plan with that number.
inline constexpr int no_reference = -1;
inline constexpr int host_reference = -2;

/// What a problem's plans are verified on. A trial meets the first alone.
enum class DataSet : std::uint8_t {
  usual,
  /// Each plan runs twice, the second time on what the first has left in its arguments.
  second_run,
  /// The numbers that hone makes up are far larger.
  wide
};

/// How many verified runs a plan gets. They are numbered, and the number decides what poison and
/// guards a run has, and whether it starts from the last one's scratch memory.
struct Runs {
  int first = 0, least = 0, most = 0;
  /// Those past the least stop after this long.
  double seconds = 0;
  /// Whether one more is made for each pair of arguments that may be one buffer.
  bool in_place = false;
};

/// What a reference gives to compare, in elements of all its compared outputs.
struct Survey {
  std::int64_t compared = 0;
  /// Those that keep their poison, and those that get a new value.
  std::int64_t unwritten = 0, changed = 0;
  /// Of the changed ones.
  std::int64_t nans = 0, infinities = 0;
  /// Those that are not zero, and for which the tolerance would pass a zero.
  std::int64_t unseen = 0;
  /// Each is a clause about the first output of its kind, or "". An unsteady one has an element
  /// that differs between two runs. A dwarfed one has more unseen elements than chance would put
  /// there.
  std::string first_unwritten, first_unsteady, first_dwarfed;
};

}  // namespace hone::detail
