#pragma once

// The types of a T1 file's arguments, as they lie in memory.

#include "hone/dsl/plan.hpp"
#include "tuner/t1/section.hpp"

namespace hone::t1 {

/// `lanes` elements of `type` make one of the file's.
struct Layout {
  Type type;
  std::int64_t lanes;
  /// Whether the last lane holds no number: OpenCL gives a 3-vector the room of four.
  bool is_padded = false;

  [[nodiscard]] std::int64_t bytes() const { return lanes * size_of(type); }
};

/// From Type and TypeSize.
Layout read_layout(const Section& argument, Backend language);

/// A kernel may leave anything in the padding of a vector. This adds a launch, which is not timed,
/// that sets it to zero in one of the plan's arguments, so that outputs can be compared whole.
void clear_padding(Plan& plan, int argument, const detail::Slot& slot);

}  // namespace hone::t1
