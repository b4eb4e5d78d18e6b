#pragma once

#include "dsl/tiles/program/program.hpp"
#include "dsl/trace/trace.hpp"

namespace hone::detail {

/// What the trace of a tile program holds besides its IR.
struct TileRecording {
  Trace& trace;
  const TileDefinition& definition;
  tiling::Program& program;
  /// Of the arguments' axes.
  const std::vector<Size>& sizes;
  /// Both are null in the first trace.
  const tiling::Program* first;
  const Settings* config;

  /// Throws outside a tile kernel.
  static TileRecording& current(Location where);
  /// The same, and outside a `for_each_tile`.
  static TileRecording& in_launch(Location where);

  /// Throws if the part is another kernel's.
  [[nodiscard]] int own(ProgramPart part, Location where) const;
  [[nodiscard]] int own(const tiles::Span& span, Location where) const;
};

}  // namespace hone::detail
