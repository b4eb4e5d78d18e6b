#include "workloads/gemv/space.hpp"

#include <bit>

#include "workloads/gemv/tiling.hpp"

namespace hone::detail {
namespace {

using C = GemvConfig;

/// Below this many elements the time is all launch, and no config is ruled out for its shape.
constexpr std::int64_t tiny_problem = 16384;

/// Enough lanes to cover a row, but for Aᵀx few enough to leave each block many rows at once.
int default_lanes(const GemvProblem& p, int block, int unroll) {
  const std::int64_t wanted =
      p.transpose ? std::min<std::int64_t>(p.cols, 32) : ceil_div(p.cols, unroll);
  return static_cast<int>(std::bit_ceil(std::uint64_t(std::clamp<std::int64_t>(wanted, 1, block))));
}

void prefer_a_fit(Space<C>& s, const GemvProblem& p, const DeviceInfo& device, int element_bytes) {
  const bool transpose = p.transpose;
  const auto along_row = transpose ? &C::chunk : &C::unroll;
  const auto down_column = transpose ? &C::unroll : &C::chunk;
  s.prefer("a block is not twice as wide as the matrix", &C::lanes, &C::vector, along_row,
           [=](int lanes, int vector, int count) { return lanes * vector * count < 2 * p.cols; });
  s.prefer("a block is not twice as tall as the matrix", &C::rows_per_block, down_column,
           [=](int teams, int count) { return teams * count < 2 * p.rows; });
  if (device.kind != DeviceKind::gpu) return;

  s.prefer("a team reads whole sectors of a long row", &C::lanes, &C::vector,
           [=](int lanes, int vector) {
             return 4 * lanes * vector >= std::min<std::int64_t>(128 / element_bytes, p.cols);
           });
  const int units = device.compute_units;
  if (p.rows * p.cols < std::int64_t{4096} * units) return;
  s.prefer("there are blocks for most compute units", &C::lanes, &C::rows_per_block, &C::vector,
           &C::chunk, &C::unroll, &C::split, [=](auto... values) {
             const GemvTiling tiling(GemvSizes<std::int64_t>(p), C{values...}, units);
             return 4 * tiling.tiles * tiling.parts >= 3 * units;
           });
}

}  // namespace

void gemv_space(Space<C>& s, const GemvProblem& p, const DeviceInfo& device, int element_bytes,
                int sum_bytes) {
  const int largest = static_cast<int>(std::bit_floor(unsigned(std::min(device.max_block, 1024))));
  const int block = std::min(largest, 256);
  // The default takes any alignment, so it loads single elements. Short ones need more in flight.
  const int in_flight = element_bytes == 2 ? 16 : 8;
  const int lanes = default_lanes(p, block, in_flight);
  s.choose(&C::lanes, powers_of_two(1, largest), Default{lanes});
  s.choose(&C::rows_per_block, powers_of_two(1, largest), Default{block / lanes});
  s.choose(&C::vector, powers_of_two(1, 16 / element_bytes), Default{1});
  s.choose(&C::chunk, {1, 2, 3, 4, 8}, Default{1});
  s.choose(&C::unroll, {1, 2, 4, 8, 16}, Default{in_flight});
  // A processor has few units to fill, and PoCL 3 must leave a split sum's kernel unoptimised.
  s.choose(&C::split, {0, 1, 2, 4, 8, 16}, Default{device.kind == DeviceKind::cpu ? 0 : 4});
  s.choose(&C::loads, load_hints(device), Default{Cache::normal});
  s.choose(&C::baked, {false, true}, Default{false});

  s.require("a block fits the device", &C::lanes, &C::rows_per_block,
            [=](int team, int teams) { return team * teams <= largest; });
  s.require("rows start and end on whole vectors", &C::vector,
            [=](int vector) { return p.cols % vector == 0 && p.stride % vector == 0; });
  if (p.transpose) {
    const std::int64_t room = std::min<std::int64_t>(device.max_shared_bytes, 48 << 10) - 64;
    s.require("a block's sums fit in shared memory", &C::lanes, &C::rows_per_block, &C::vector,
              &C::chunk,
              [=, subgroup = device.subgroup](int team, int teams, int vector, int chunk) {
                const int groups = teams / std::clamp(subgroup / team, 1, teams);
                return groups == 1 || groups * team * vector * chunk * sum_bytes <= room;
              });
  }

  s.prefer("a block has at least 64 threads", &C::lanes, &C::rows_per_block,
           [=](int team, int teams) { return team * teams >= std::min(64, largest); });
  s.prefer("a thread's loads fit in its registers, and are not too few", &C::lanes,
           &C::rows_per_block, &C::vector, &C::chunk, &C::unroll,
           [=](int team, int teams, int vector, int chunk, int unroll) {
             const int bytes = vector * chunk * unroll * element_bytes;
             return bytes >= 16 && bytes <= (team * teams > 512 ? 128 : 256) &&
                    chunk * unroll <= 32;
           });
  s.prefer("a split sum has more than one part", &C::lanes, &C::rows_per_block, &C::vector,
           &C::chunk, &C::unroll, &C::split, [=, units = device.compute_units](auto... values) {
             const C config{values...};
             return config.split == 0 ||
                    GemvTiling(GemvSizes<std::int64_t>(p), config, units).parts > 1;
           });
  if (p.rows * p.cols >= tiny_problem) prefer_a_fit(s, p, device, element_bytes);
}

}  // namespace hone::detail
