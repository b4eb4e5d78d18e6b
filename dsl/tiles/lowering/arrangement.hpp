#pragma once

// The layouts of one launch. They follow from its schedule and from which way its tensors lie.

#include "dsl/tiles/lowering/layout.hpp"
#include "dsl/tiles/lowering/tensors.hpp"
#include "dsl/tiles/schedule/schedule.hpp"

namespace hone::tiling {

class Arrangement {
 public:
  Arrangement(const Geometry& shaped, const Surroundings& around);

  const Geometry& geometry;
  const Analysis& analysis;
  const Program& program;
  const Schedule& schedule;
  const Surroundings& surroundings;

  /// The layout of the family that holds values with these spans.
  [[nodiscard]] const Layout& home(SpanSet set) const { return families_[analysis.family_of(set)]; }
  /// The layout in which a load is quick, if it lies across the family's. Else null.
  [[nodiscard]] const Layout* crosswise(Id load, const Layout& family) const;

  [[nodiscard]] const TensorView& tensor_of(Id access) const {
    return surroundings.tensors[program[access].region];
  }
  [[nodiscard]] Size size_along(int span) const {
    return surroundings.sizes[program.spans[span].axis];
  }
  /// The span along which an access has neighbours in memory, or -1.
  [[nodiscard]] int unit_span(Id access) const;
  /// How many elements of an access one instruction can move in that layout.
  [[nodiscard]] int width(Id access, const Layout& layout) const;
  /// Whether what an operand loads has its neighbours along the operand's own span.
  [[nodiscard]] bool lies_along_own_span(const Factor& factor) const;
  /// Whether an operand lies in shared memory with its depth along the rows.
  [[nodiscard]] bool has_depth_along_rows(const Multiplication& own, int side) const;

 private:
  [[nodiscard]] Layout product_layout(const Multiplication& own) const;
  /// The spans, with those first that are innermost in that access.
  [[nodiscard]] Layout blocked_like(Id access, SpanSet set) const;

  std::vector<Layout> families_;
  mutable std::map<Id, Layout> of_loads_;
};

}  // namespace hone::tiling
