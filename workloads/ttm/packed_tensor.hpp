#pragma once

// The copy of a tensor that the split by non-zeros reads.
//
// It lists every fibre's segment in the first slab, then every one in the second, and so on. An
// entry is a value and a code: twice its row in the slab, plus 1 if it ends its segment. An empty
// segment has one entry, for the row of zeros, so the n-th segment to end is always segment n.
// Each slab's entries are cut into chunks of one length, whatever segments they belong to. The
// chunks of a warp's teams are interleaved, so that the warp reads consecutive vectors.

#include "workloads/ttm/kernel.hpp"

namespace hone::detail {

/// The threads of a block of the small kernels around the product.
inline int helper_block(const Plan& plan) { return std::min(plan.device().max_block, 128); }

template <class T>
class PackedTensor {
 public:
  /// Adds the launches that fill it to the stage "prepare".
  PackedTensor(Plan& plan, const TtmJob<T>& job);

  /// The first unit of a slab. After the last slab, the number of units.
  [[nodiscard]] Index first_unit(const Index& slab) const;

  /// Where a chunk has the `i`-th of its `count` elements, if they are read `width` at a time.
  [[nodiscard]] Index place(const Index& chunk, const Index& i, int count, int width) const;

  const int codes_per_word;
  /// The elements of one load.
  const int value_width, word_width;
  const InOut<T> values;
  const InOut<std::uint32_t> words;
  /// For each chunk, the segment that it starts in.
  const InOut<std::int32_t> first_segments;
  /// For each chunk, the number of earlier ones that hold part of that segment, if it ends here.
  const InOut<std::int32_t> carried;

 private:
  void find_segments(Plan& plan);
  void pack_chunk(const Index& chunk) const;
  void pack_entries(const Index& chunk, const Index& slab, const Value<std::int32_t>& first_segment,
                    const Value<std::int32_t>& begin, const Value<std::int32_t>& end) const;

  const TtmJob<T>& job_;
  /// The entries before each segment, and before the end.
  ConstMemory<std::int32_t> positions_;
  /// Each segment's first non-zero. Its end is the start of the one `next_` further on.
  ConstMemory<std::int32_t> sources_;
  std::int64_t next_ = 1;
};

}  // namespace hone::detail
