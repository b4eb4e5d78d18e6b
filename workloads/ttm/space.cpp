#include <algorithm>
#include <bit>

#include "workloads/ttm/layout.hpp"

namespace hone::detail {
namespace {

using C = TtmConfig;

/// Below this many non-zeros the time is all launch, and no config is ruled out for its shape.
constexpr std::int64_t tiny_tensor = 1 << 16;

/// Enough non-zeros to outweigh a carry.
constexpr int usual_chunk = 64;

/// Conditions on a config and its layout. Each names the fields that it depends on, and no more:
/// few configs are valid, and a search finds them quickly only if it can reject the rest early.
class LayoutRules {
 public:
  using Rule = std::function<bool(const C&, const TtmLayout&)>;

  LayoutRules(Space<C>& space, const TtmProblem& p, const DeviceInfo& device, int element_bytes)
      : space_(space), p_(p), device_(device), element_bytes_(element_bytes) {}

  template <class... Field>
  void require(std::string name, const Rule& rule, Field C::*... fields) const {
    space_.require(std::move(name), fields..., on_fields(rule, fields...));
  }

  template <class... Field>
  void prefer(std::string name, const Rule& rule, Field C::*... fields) const {
    space_.prefer(std::move(name), fields..., on_fields(rule, fields...));
  }

 private:
  template <class... Field>
  [[nodiscard]] auto on_fields(const Rule& rule, Field C::*... fields) const {
    return [=, p = p_, device = device_, bytes = element_bytes_](Field... values) {
      C c;
      ((c.*fields = values), ...);
      return rule(c, TtmLayout(p, c, device, bytes));
    };
  }

  Space<C>& space_;
  const TtmProblem& p_;
  const DeviceInfo& device_;
  int element_bytes_;
};

/// The widest that divides the rank.
int widest_vector(const TtmProblem& p, int element_bytes) {
  return std::min(16 / element_bytes, p.rank & -p.rank);
}

bool is_even(const C& c) { return c.split == TtmSplit::nonzeros; }

/// Whether the split by non-zeros has room for its buffers, and 32 bits for their positions.
bool scratch_fits(const TtmProblem& p, const TtmLayout& layout, const DeviceInfo& device,
                  int element_bytes) {
  if (std::max(layout.entries(), layout.segments + p.fibres) > 0x7FFF0000) return false;
  const std::int64_t row_bytes = p.rank * element_bytes;
  const std::int64_t packed = layout.entries() * (element_bytes + 4);
  const std::int64_t carries = layout.chunks() * (row_bytes + 8);
  const std::int64_t sums = layout.slabs > 1 ? layout.segments * (row_bytes + 8) : 0;
  return std::max({packed, carries, sums}) <= device.max_allocation_bytes &&
         packed + carries + sums <= device.memory_bytes / 3;
}

/// More slabs would be right, but so slow that no config may carry over to such a tensor.
bool segments_are_filled(const TtmProblem& p, const TtmLayout& layout) {
  return layout.slabs == 1 || layout.segments <= std::max(p.nonzeros / 4, 4 * tiny_tensor);
}

/// The even split keeps a bit for the end of a segment.
bool can_be_narrow(const C& c, const TtmLayout& layout) {
  return layout.slab_rows < (is_even(c) ? 1 << 15 : 1 << 16);
}

bool fills_the_device(const TtmProblem& p, const C& c, const DeviceInfo& device) {
  const std::int64_t teams = (is_even(c) ? p.nonzeros : p.fibres) / c.chunk;
  return teams * c.lanes * ceil_div(p.rank, c.tile) >= 512 * device.compute_units;
}

/// On a GPU the even split, which no fibre's length can spoil.
C default_config(const TtmProblem& p, const DeviceInfo& device, int largest, int element_bytes) {
  const bool gpu = device.kind == DeviceKind::gpu;
  C c{.block = std::min(largest, gpu ? 256 : 32), .unroll = gpu ? 4 : 1};
  c.tile = std::min(int(std::bit_ceil(unsigned(p.rank))), gpu ? 32 : 16);
  c.lanes = std::min(gpu ? c.tile : 1, c.block);
  C even = c;
  even.split = TtmSplit::nonzeros;
  even.chunk = usual_chunk;
  const bool suits =
      gpu && p.nonzeros >= tiny_tensor && c.block >= TtmLayout::warp_of(device) &&
      scratch_fits(p, TtmLayout(p, even, device, element_bytes), device, element_bytes);
  return suits ? even : c;
}

void constrain_everywhere(Space<C>& s, const TtmProblem& p, const DeviceInfo& device,
                          int element_bytes) {
  const LayoutRules rules(s, p, device, element_bytes);
  s.require("a team fits in a block", &C::lanes, &C::block, std::less_equal{});
  s.require("a tile is whole vectors", &C::tile, &C::vector, std::greater_equal{});
  s.require("a thread has at most 32 sums", &C::lanes, &C::tile,
            [](int lanes, int tile) { return tile <= 32 * lanes; });
  s.require("an even split has whole warps, and no lanes along a fibre", &C::split, &C::block,
            &C::lanes, &C::tile, &C::vector,
            [warp = TtmLayout::warp_of(device)](TtmSplit split, int block, int lanes, int tile,
                                                int vector) {
              return split == TtmSplit::fibres || (block >= warp && lanes * vector <= tile);
            });
  s.require("an even split's chunk is whole steps, and a step whole words", &C::split, &C::narrow,
            &C::chunk, &C::unroll, [](TtmSplit split, bool narrow, int chunk, int unroll) {
              return split == TtmSplit::fibres || (chunk >= unroll && (!narrow || unroll > 1));
            });
  rules.require(
      "a slab holds a row of U, and for a split by fibres all of them",
      [](const C& c, const TtmLayout& layout) {
        return !layout.staged || (layout.room > 0 && (is_even(c) || layout.slabs == 1));
      },
      &C::split, &C::tile, &C::shared_kib);
  rules.require(
      "slabs leave most segments some non-zeros",
      [=](const C&, const TtmLayout& layout) { return segments_are_filled(p, layout); }, &C::tile,
      &C::shared_kib);
  // Without hardware shuffles, lanes along a fibre meet in shared memory.
  rules.require(
      "a slab leaves room for a team's exchange",
      [=](const C& c, const TtmLayout& layout) {
        return c.lanes == layout.across || c.lanes <= device.subgroup ||
               c.shared_kib * 1024 + c.block * element_bytes <= device.max_shared_bytes;
      },
      &C::block, &C::lanes, &C::tile, &C::vector, &C::shared_kib);
  rules.prefer(
      "narrow indices reach every row",
      [](const C& c, const TtmLayout& layout) { return !c.narrow || can_be_narrow(c, layout); },
      &C::split, &C::tile, &C::shared_kib, &C::narrow);
  rules.require(
      "the even split's buffers fit the device",
      [=](const C& c, const TtmLayout& layout) {
        return !is_even(c) || scratch_fits(p, layout, device, element_bytes);
      },
      &C::split, &C::lanes, &C::tile, &C::shared_kib, &C::chunk);
}

void prefer_a_gpu_fit(Space<C>& s, const TtmProblem& p, const DeviceInfo& device,
                      int element_bytes) {
  const LayoutRules rules(s, p, device, element_bytes);
  const double mean = double(p.nonzeros) / double(p.fibres);
  const int widest = widest_vector(p, element_bytes);
  s.prefer("vectors are as wide as the rank allows, or single elements", &C::vector,
           [=](int vector) { return vector == widest || vector == 1; });
  s.prefer(
      "a tile is a sector wide, if the rank is", &C::tile, &C::shared_kib,
      [=](int tile, int kib) { return tile * element_bytes >= (kib ? 16 : 32) || tile >= p.rank; });
  s.prefer("an even split has several entries in flight", &C::split, &C::unroll,
           [](TtmSplit split, int unroll) {
             return split == TtmSplit::fibres ? unroll <= 8 : unroll >= 4;
           });
  rules.prefer(
      "a team suits the fibres' length",
      [=](const C& c, const TtmLayout& layout) { return c.lanes <= 2 * mean * layout.across; },
      &C::lanes, &C::tile, &C::vector);
  s.prefer("a chunk outweighs its carry and its slab", &C::split, &C::shared_kib, &C::chunk,
           [](TtmSplit split, int kib, int chunk) {
             if (split == TtmSplit::fibres) return kib > 0 ? chunk >= 4 : chunk <= 4;
             return chunk >= (kib > 0 ? 64 : 16);
           });
  rules.prefer(
      "there are threads for every compute unit",
      [=](const C& c, const TtmLayout&) {
        return c.chunk <= (is_even(c) ? 16 : 1) || fills_the_device(p, c, device);
      },
      &C::split, &C::lanes, &C::tile, &C::chunk);
  rules.prefer(
      "a slab is well used",
      [=](const C&, const TtmLayout& layout) {
        return !layout.staged || (2 * layout.slab_rows >= layout.room &&
                                  (layout.slabs == 1 || mean >= 4.0 * double(layout.slabs)));
      },
      &C::tile, &C::shared_kib);
  s.prefer("a compute unit has many threads", &C::block, &C::shared_kib, [=](int block, int kib) {
    if (kib == 0) return block >= 128 && block <= 512;
    return block >= 256 && (device.max_shared_bytes / 1024 + 1) / (kib + 1) * block >= 512;
  });
}

}  // namespace

C fitted_config(const TtmProblem& p, C c, const DeviceInfo& device, int element_bytes) {
  c.narrow = c.narrow && can_be_narrow(c, TtmLayout(p, c, device, element_bytes));
  if (device.kind != DeviceKind::gpu || p.nonzeros < tiny_tensor) return c;
  while (c.chunk > (is_even(c) ? usual_chunk : 1) && !fills_the_device(p, c, device)) c.chunk /= 2;
  return c;
}

void ttm_space(Space<C>& s, const TtmProblem& p, const DeviceInfo& device, int element_bytes) {
  const int largest = static_cast<int>(std::bit_floor(unsigned(std::min(device.max_block, 1024))));
  const C usual = default_config(p, device, largest, element_bytes);
  // Each is a little under a size that devices offer, or a share of one.
  std::vector<int> sizes{0, 1, 7, 15, 31, 47, 63, 99, 113, 163, 195, 227};
  std::erase_if(sizes, [&](int kib) {
    return kib * 1024 > device.max_shared_bytes ||
           !segments_are_filled(p, TtmLayout(p, {.shared_kib = kib}, device, element_bytes));
  });

  s.choose(&C::split, {TtmSplit::fibres, TtmSplit::nonzeros}, Default{usual.split});
  s.choose(&C::block, powers_of_two(std::min(32, largest), largest), Default{usual.block});
  s.choose(&C::lanes, powers_of_two(1, TtmLayout::warp_of(device)), Default{usual.lanes});
  s.choose(&C::tile, powers_of_two(1, 2 * p.rank - 1), Default{usual.tile});
  s.choose(&C::vector, powers_of_two(1, widest_vector(p, element_bytes)), Default{1});
  s.choose(&C::shared_kib, sizes, Default{0});
  s.choose(&C::narrow, {false, true}, Default{false});
  s.choose(&C::chunk, powers_of_two(1, 1024), Default{usual.chunk});
  s.choose(&C::unroll, {1, 2, 4, 8, 16}, Default{usual.unroll});
  s.choose(&C::ahead, {false, true}, Default{false});
  s.choose(&C::loads, load_hints(device), Default{Cache::normal});
  s.choose(&C::stores, store_hints(device), Default{Cache::normal});

  constrain_everywhere(s, p, device, element_bytes);

  s.prefer("a thread's sums fit in its registers", &C::lanes, &C::tile,
           [=](int lanes, int tile) { return tile * element_bytes <= 64 * lanes; });
  s.prefer("only an even split loads ahead", &C::split, &C::ahead,
           [](TtmSplit split, bool ahead) { return split == TtmSplit::nonzeros || !ahead; });
  if (device.kind == DeviceKind::gpu && p.nonzeros >= tiny_tensor) {
    prefer_a_gpu_fit(s, p, device, element_bytes);
  }
}

}  // namespace hone::detail
