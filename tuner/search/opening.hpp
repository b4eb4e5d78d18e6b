#pragma once

#include <optional>

#include "tuner/search/features.hpp"
#include "tuner/search/transfer.hpp"

namespace hone::detail {

/// The trials that come before a model: the default, the priors' favourites and a spread of others.
struct Opening {
  const SearchSpace& space;
  const Features& features;
  const Transfer& transfer;
  const PointTable& tried;

  /// Whether enough has been tried for a model to take over.
  [[nodiscard]] bool over() const;
  /// The next point. It goes on past the end, for as long as results keep the model waiting.
  std::optional<Point> next(Random& random) const;
};

}  // namespace hone::detail
