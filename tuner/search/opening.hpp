#pragma once

#include <optional>

#include "tuner/search/transfer.hpp"

namespace hone::detail {

/// The trials that come before a model: the default and the priors' favourites.
struct Opening {
  const SearchSpace& space;
  const Transfer& transfer;
  const PointTable& tried;

  /// Whether enough has been tried for a model to take over.
  [[nodiscard]] bool over() const;
  /// The next point, or nothing when it is the turn of one that is unlike the trials. It goes on
  /// past the end, for as long as results keep the model waiting.
  [[nodiscard]] std::optional<Point> next() const;
};

}  // namespace hone::detail
