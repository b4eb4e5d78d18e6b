#pragma once

#include "tuner/tuning/job.hpp"

namespace hone::detail {

/// The part of a space whose configs bake nothing in and take any alignment, as far as changing one
/// value of the default config shows. It only steers a search: a trial's own plan has the last
/// word.
class GeneralSpace {
 public:
  /// Nothing if that is all of the space, or none of it.
  static std::optional<GeneralSpace> of(const Job& job, const SearchSpace& space);

  [[nodiscard]] const SearchSpace& space() const { return space_; }

  /// The trials, each as the general config that is most like it.
  [[nodiscard]] Prior prior_from(const std::vector<Trial>& trials) const;

 private:
  /// For each parameter and value, whether it ties a plan to its problem or its pointers.
  using Marks = std::vector<std::vector<bool>>;
  GeneralSpace(SearchSpace space, Marks special)
      : space_(std::move(space)), special_(std::move(special)) {}

  SearchSpace space_;
  Marks special_;
};

}  // namespace hone::detail
