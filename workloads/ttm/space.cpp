#include <bit>

#include "workloads/ttm/layout.hpp"

namespace hone::detail {
namespace {

using C = TtmConfig;

/// Below this many non-zeros the time is all launch, and no config is ruled out for its shape.
constexpr std::int64_t tiny_tensor = 1 << 16;

/// Turns a condition on a config and its layout into one on the fields that decide a layout.
class LayoutRules {
 public:
  using Rule = std::function<bool(const C&, const TtmLayout&)>;

  LayoutRules(Space<C>& space, const TtmProblem& p, int element_bytes)
      : space_(space), p_(p), element_bytes_(element_bytes) {}

  void require(std::string name, const Rule& rule) const {
    space_.require(std::move(name), &C::split, &C::block, &C::lanes, &C::tile, &C::vector,
                   &C::shared_kib, &C::narrow, &C::chunk, on_fields(rule));
  }

  void prefer(std::string name, const Rule& rule) const {
    space_.prefer(std::move(name), &C::split, &C::block, &C::lanes, &C::tile, &C::vector,
                  &C::shared_kib, &C::narrow, &C::chunk, on_fields(rule));
  }

 private:
  [[nodiscard]] std::function<bool(TtmSplit, int, int, int, int, int, bool, int)> on_fields(
      const Rule& rule) const {
    return [rule, p = p_, bytes = element_bytes_](auto... fields) {
      const C c{fields...};
      return rule(c, TtmLayout(p, c, bytes));
    };
  }

  Space<C>& space_;
  const TtmProblem& p_;
  int element_bytes_;
};

bool is_even(const C& c) { return c.split == TtmSplit::nonzeros; }

/// Whether the split by non-zeros has room for its buffers, and 32 bits for their positions.
bool scratch_fits(const TtmProblem& p, const TtmLayout& layout, const DeviceInfo& device,
                  int element_bytes) {
  if (std::max(layout.entries(), layout.segments + p.fibres) > 0x7FFF0000) return false;
  const std::int64_t row_bytes = p.rank * element_bytes;
  const std::int64_t stream = layout.entries() * (element_bytes + 4);
  const std::int64_t carries = layout.chunks() * (row_bytes + 8);
  const std::int64_t sums = layout.slabs > 1 ? layout.segments * (row_bytes + 8) : 0;
  return std::max({stream, carries, sums}) <= device.max_allocation_bytes &&
         stream + carries + sums <= device.memory_bytes / 3;
}

/// On a GPU the even split, which no fibre's length can spoil.
C default_config(const TtmProblem& p, const DeviceInfo& device, int largest, int element_bytes) {
  const bool gpu = device.kind == DeviceKind::gpu;
  C c{.block = std::min(largest, gpu ? 256 : 32), .unroll = gpu ? 4 : 1};
  c.tile = std::min(int(std::bit_ceil(unsigned(p.rank))), gpu ? 32 : 16);
  c.lanes = std::min(gpu ? c.tile : 1, c.block);
  C even = c;
  even.split = TtmSplit::nonzeros;
  even.chunk = 64;
  const bool suits = gpu && p.nonzeros >= tiny_tensor && c.block >= TtmLayout::warp &&
                     scratch_fits(p, TtmLayout(p, even, element_bytes), device, element_bytes);
  return suits ? even : c;
}

void require_correctness(Space<C>& s, const TtmProblem& p, const DeviceInfo& device,
                         int element_bytes) {
  const LayoutRules rules(s, p, element_bytes);
  s.require("a team fits in a block", &C::lanes, &C::block, std::less_equal{});
  s.require("rows and tiles are whole vectors", &C::tile, &C::vector,
            [=](int tile, int vector) { return p.rank % vector == 0 && tile >= vector; });
  s.require("a thread has at most 32 sums", &C::lanes, &C::tile,
            [](int lanes, int tile) { return tile <= 32 * lanes; });
  s.require(
      "an even split has whole warps, and no lanes along a fibre", &C::split, &C::block, &C::lanes,
      &C::tile, &C::vector, [](TtmSplit split, int block, int lanes, int tile, int vector) {
        return split == TtmSplit::fibres || (block >= TtmLayout::warp && lanes * vector <= tile);
      });
  s.require("an even split's chunk is whole steps, and a step whole words", &C::split, &C::narrow,
            &C::chunk, &C::unroll, [](TtmSplit split, bool narrow, int chunk, int unroll) {
              return split == TtmSplit::fibres || (chunk >= unroll && (!narrow || unroll > 1));
            });
  rules.require("a slab holds a row of U, and for a split by fibres all of them",
                [=](const C& c, const TtmLayout& layout) {
                  if (!layout.staged || is_even(c)) return !layout.staged || layout.room > 0;
                  // Without hardware shuffles, lanes along a fibre meet in shared memory too.
                  const bool exchanges = c.lanes > layout.across && c.lanes > device.subgroup;
                  const int bytes = c.shared_kib * 1024 + (exchanges ? c.block * element_bytes : 0);
                  return layout.room > 0 && layout.slabs == 1 && bytes <= device.max_shared_bytes;
                });
  // It would be right, but so slow that no config may carry over to such a tensor.
  rules.require("slabs leave most segments some non-zeros", [=](const C&, const TtmLayout& layout) {
    return layout.slabs == 1 || 4 * layout.segments <= std::max(p.nonzeros, 16 * tiny_tensor);
  });
  rules.require("narrow indices reach every row", [](const C& c, const TtmLayout& layout) {
    return !c.narrow || layout.slab_rows < (is_even(c) ? 1 << 15 : 1 << 16);
  });
  rules.require("the even split's buffers fit the device",
                [=](const C& c, const TtmLayout& layout) {
                  return !is_even(c) || scratch_fits(p, layout, device, element_bytes);
                });
}

void prefer_a_gpu_fit(Space<C>& s, const TtmProblem& p, const DeviceInfo& device,
                      int element_bytes) {
  const LayoutRules rules(s, p, element_bytes);
  const double mean = double(p.nonzeros) / double(p.fibres);
  const int widest = std::min(16 / element_bytes, p.rank & -p.rank);
  s.prefer("vectors are as wide as the rank allows, or single elements", &C::vector,
           [=](int vector) { return vector == widest || vector == 1; });
  s.prefer(
      "a tile is a sector wide, if the rank is", &C::tile, &C::shared_kib,
      [=](int tile, int kib) { return tile * element_bytes >= (kib ? 16 : 32) || tile >= p.rank; });
  s.prefer("an even split has several entries in flight", &C::split, &C::unroll,
           [](TtmSplit split, int unroll) {
             return split == TtmSplit::fibres ? unroll <= 8 : unroll >= 4;
           });
  rules.prefer("a team suits the fibres' length", [=](const C& c, const TtmLayout& layout) {
    const int along = c.lanes / layout.across;
    return is_even(c) || (along <= 2 * mean && (layout.staged ? c.chunk >= 4 : c.chunk <= 4));
  });
  rules.prefer("a chunk outweighs its carry", [](const C& c, const TtmLayout&) {
    return !is_even(c) || c.chunk >= (c.shared_kib > 0 ? 64 : 16);
  });
  rules.prefer("there are threads for every compute unit",
               [=](const C& c, const TtmLayout& layout) {
                 const std::int64_t teams = (is_even(c) ? p.nonzeros : p.fibres) / c.chunk;
                 return c.chunk <= (is_even(c) ? 16 : 1) ||
                        teams * c.lanes * layout.tiles >= 512 * device.compute_units;
               });
  rules.prefer("a slab is well used, by many threads", [=](const C& c, const TtmLayout& layout) {
    if (!layout.staged) return c.block >= 128 && c.block <= 512;
    const std::int64_t blocks = (device.max_shared_bytes / 1024 + 1) / (c.shared_kib + 1);
    return blocks * c.block >= 512 && c.block >= 256 && 2 * layout.slab_rows >= layout.room &&
           (layout.slabs == 1 || mean >= 4.0 * double(layout.slabs));
  });
}

}  // namespace

void ttm_space(Space<C>& s, const TtmProblem& p, const DeviceInfo& device, int element_bytes) {
  const int largest = static_cast<int>(std::bit_floor(unsigned(std::min(device.max_block, 1024))));
  const C usual = default_config(p, device, largest, element_bytes);
  // Each is a little under a size that devices offer, or a share of one.
  std::vector<int> sizes{0, 1, 7, 15, 31, 47, 63, 99, 113, 163, 195, 227};
  std::erase_if(sizes, [&](int kib) { return kib * 1024 > device.max_shared_bytes; });

  s.choose(&C::split, {TtmSplit::fibres, TtmSplit::nonzeros}, Default{usual.split});
  s.choose(&C::block, powers_of_two(std::min(32, largest), largest), Default{usual.block});
  s.choose(&C::lanes, powers_of_two(1, TtmLayout::warp), Default{usual.lanes});
  s.choose(&C::tile, powers_of_two(1, 256), Default{usual.tile});
  s.choose(&C::vector, powers_of_two(1, 16 / element_bytes), Default{1});
  s.choose(&C::shared_kib, sizes, Default{0});
  s.choose(&C::narrow, {false, true}, Default{false});
  s.choose(&C::chunk, powers_of_two(1, 1024), Default{usual.chunk});
  s.choose(&C::unroll, {1, 2, 4, 8, 16}, Default{usual.unroll});
  s.choose(&C::ahead, {false, true}, Default{false});
  s.choose(&C::loads, load_hints(device), Default{Cache::normal});
  s.choose(&C::stores, store_hints(device), Default{Cache::normal});

  require_correctness(s, p, device, element_bytes);
  s.prefer("a tile is not twice as wide as the matrix", &C::tile,
           [=](int tile) { return tile < 2 * p.rank; });
  s.prefer("a thread's sums fit in its registers", &C::lanes, &C::tile,
           [=](int lanes, int tile) { return tile * element_bytes <= 64 * lanes; });
  s.prefer("only an even split loads ahead", &C::split, &C::ahead,
           [](TtmSplit split, bool ahead) { return split == TtmSplit::nonzeros || !ahead; });
  if (device.kind == DeviceKind::gpu && p.nonzeros >= tiny_tensor) {
    prefer_a_gpu_fit(s, p, device, element_bytes);
  }
}

}  // namespace hone::detail
