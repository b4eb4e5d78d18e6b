#pragma once

// Which elements of a tile each thread holds, and in which of its slots.

#include "dsl/tiles/lowering/scalars.hpp"

namespace hone::tiling {

/// A value that lacks some of a layout's spans is held by several threads, and in the slots whose
/// digits along those spans are zero.
struct Layout {
  /// One digit of a thread's or a slot's number. Each unit of it moves `stride` along a span, or
  /// with -1 nowhere.
  struct Digit {
    int size = 1, span = -1, stride = 1;
    bool operator==(const Digit&) const = default;
  };
  /// Neighbours along a span: how many one thread holds, and how far apart their slots are.
  struct Run {
    int length = 1, step = 1;
  };

  /// The least significant first.
  std::vector<Digit> of_thread, of_slot;

  /// Threads lie along the first span first, each with up to `vector` neighbours.
  static Layout blocked(const std::vector<int>& spans, const std::array<int, 64>& extents,
                        int threads, int vector);

  [[nodiscard]] int slots() const;
  /// Those that hold a value with these spans.
  [[nodiscard]] std::vector<int> slots_of(SpanSet set) const;
  /// The one of them that serves this slot.
  [[nodiscard]] int project(int slot, SpanSet set) const;
  [[nodiscard]] Run run(int span) const;

  /// An element's position along a span is the sum of these two.
  [[nodiscard]] int slot_offset(int slot, int span) const;
  [[nodiscard]] Index thread_offset(int span) const;
  /// Whether some thread's element in that slot is at or past this position.
  [[nodiscard]] bool reaches(int slot, int span, int position) const;
  /// It may be more than the span's extent.
  [[nodiscard]] int coverage(int span) const;

  [[nodiscard]] bool has_copies(SpanSet set) const;
  /// True in one of the threads that hold each element.
  [[nodiscard]] Condition is_first_holder(SpanSet set) const;
  /// Whether both give each thread the same elements of such a value, in the same order.
  [[nodiscard]] bool deals_like(const Layout& other, SpanSet set) const;
};

/// One element of each thread.
struct Spot {
  const Layout* layout = nullptr;
  int slot = 0;
};

}  // namespace hone::tiling
