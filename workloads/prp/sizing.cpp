#include "workloads/prp/sizing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "workloads/prp/relay.hpp"

namespace hone::mersenne {
namespace {

constexpr int largest_middle = 1024;
/// Lengths and their factors are a power of two times one of these.
constexpr std::array odd_parts = {1,  3,  5,  7,  9,   15,  21,  25,  27,  35, 45,
                                  49, 63, 75, 81, 105, 125, 135, 175, 189, 225};

/// The fewest threads that take that many butterflies in one turn, up to a large block.
int threads_for(int butterflies, const DeviceInfo& device) {
  const int most = device.kind == DeviceKind::gpu ? 256 : 32;
  std::vector<int> counts = thread_counts(device);
  std::erase_if(counts, [&](int count) { return count > most; });
  return *std::lower_bound(counts.begin(), counts.end() - 1, butterflies);
}

/// Large radices spare trips through shared memory. They pay where there are registers for them,
/// and so much work that fewer threads still fill the device.
PrpConfig usual_config(const PrpConfig& geometry, const DeviceInfo& device) {
  constexpr std::int64_t long_transform = 1 << 20;
  constexpr int many_registers = 255;
  PrpConfig c = plain_config(geometry, device);
  c.fused = device.kind == DeviceKind::gpu && can_relay(device);
  const DeviceInfo::Features features = device.features();
  if (features.max_registers_per_thread < many_registers || c.length < long_transform) return c;
  c.carry_radix = c.pair_radix = 8;
  c.column_radix = c.row_radix = 16;
  c.column_threads = threads_for(c.height / c.carry_radix, device);
  c.row_threads = threads_for(width_of(c) / c.pair_radix, device);
  c.interleave = 1;
  c.twiddles = c.weights = PrpConfig::Factors::computed;
  c.column_loads = c.row_loads = features.cache_prefetch ? Cache::prefetch : Cache::l2;
  return c;
}

/// Calls `visit(config)` for each way to factor the length that fits the device.
template <class Visit>
void for_each_factoring(std::int64_t length, const DeviceInfo& device, const Visit& visit) {
  static const std::vector<int> heights = smooth_numbers(longest_side);
  static const std::vector<int> middles = smooth_numbers(largest_middle);
  const std::int64_t room = device.max_shared_bytes;
  for (const int height : heights) {
    for (const int middle : middles) {
      PrpConfig c{.length = length, .height = height, .middle = middle};
      if (width_of(c) == 0) continue;
      const std::int64_t bytes = row_bytes(usual_config(c, device));
      if (bytes > room) continue;
      for (; c.columns <= 4 && width_of(c) % c.columns == 0; c.columns *= 2) {
        if (const PrpConfig usual = usual_config(c, device); column_bytes(usual) <= room)
          visit(usual);
      }
      // Shorter rows only add to the middle passes.
      if (3 * bytes < room) break;
    }
  }
}

}  // namespace

std::vector<int> smooth_numbers(std::int64_t most) {
  std::vector<int> numbers;
  for (const int odd : odd_parts) {
    for (std::int64_t n = odd; n <= most; n *= 2) numbers.push_back(static_cast<int>(n));
  }
  std::ranges::sort(numbers);
  return numbers;
}

std::vector<std::int64_t> lengths_near(std::int64_t exponent) {
  std::vector<std::int64_t> lengths;
  for (const int points : smooth_numbers(exponent / 4)) {
    const std::int64_t length = std::int64_t{2} * points;
    if (32 * length > exponent && least_exponent(length) <= exponent + exponent / 4)
      lengths.push_back(length);
  }
  return lengths;
}

std::vector<int> thread_counts(const DeviceInfo& device) {
  std::vector<int> counts{32, 64, 96, 128, 160, 192, 256, 288, 320, 384, 512};
  std::erase_if(counts, [&](int count) { return count > std::max(device.max_block, 32); });
  return counts;
}

std::int64_t least_exponent(std::int64_t length) {
  return static_cast<std::int64_t>(
      std::ceil(double(length) * (1.99 + std::log2(double(length)) / 2)));
}

std::int64_t largest_exponent(std::int64_t length, PrpConfig::Factors twiddles) {
  // Round-off doubles with half a bit more in a word, or with four times the words. The rest is a
  // fit to the errors that bench/prp/prp_kernels measures.
  const double doublings = std::log2(double(length));
  const double bits = std::min(24.56 - 0.28 * doublings, 22.0) -
                      (twiddles == PrpConfig::Factors::computed ? 0.03 : 0);
  return static_cast<std::int64_t>(bits * double(length));
}

int width_of(const PrpConfig& c) {
  const std::int64_t rows = std::int64_t{2} * c.height * c.middle;
  return c.length % rows == 0 && c.length / rows <= longest_side ? static_cast<int>(c.length / rows)
                                                                 : 0;
}

std::int64_t column_bytes(const PrpConfig& c) {
  const auto bytes = [&](const PrpConfig& radices) {
    return column_shared_bytes(column_stages(c.height, radices.carry_radix, radices.column_radix),
                               c.columns);
  };
  return std::max(bytes(c), bytes({}));
}

std::int64_t row_bytes(const PrpConfig& c) {
  const auto bytes = [&](const PrpConfig& radices) {
    return row_shared_bytes(row_stages(width_of(c), radices.pair_radix, radices.row_radix));
  };
  return std::max(bytes(c), bytes({}));
}

double estimated_cost(const PrpConfig& geometry, const DeviceInfo& device) {
  const PrpConfig c = usual_config(geometry, device);
  const Stages down = column_stages(c.height, c.carry_radix, c.column_radix);
  const Stages along = row_stages(width_of(c), c.pair_radix, c.row_radix);
  const auto share = [&](std::int64_t bytes) {
    return double(bytes) / double(device.max_shared_bytes);
  };
  const double column_share = share(column_shared_bytes(down, c.columns));
  const double aspect = double(along.size()) / (2 * c.height);
  const double narrowness = 4.0 / std::min(c.columns, 4);
  double passes = 2 + 2 * (middle_stages(c.middle).last() + 1) + 0.002 * c.middle;
  passes += 0.15 * (down.last() + along.last()) + 0.04 * std::max(aspect, 1 / aspect);
  passes += 0.1 * (narrowness * narrowness - 1);
  // A block that is alone has none to overlap with. Two that nearly fill the shared memory leave
  // little cache for the columns' loads.
  passes += column_share > 0.49 ? 1.5 : column_share > 0.435 ? 0.2 : 0;
  passes += share(row_shared_bytes(along)) > 0.49 ? 0.4 : 0;
  return passes * double(c.length);
}

PrpConfig plain_config(const PrpConfig& c, const DeviceInfo& device) {
  PrpConfig plain{c.length, c.height, c.middle, c.columns};
  plain.column_threads = threads_for(c.height * c.columns / plain.column_radix, device);
  plain.row_threads = threads_for(2 * width_of(c) / plain.row_radix, device);
  plain.layout = c.layout;
  plain.padding = c.padding;
  return plain;
}

PrpConfig default_config(std::int64_t exponent, const DeviceInfo& device,
                         std::int64_t longer_than) {
  std::optional<PrpConfig> best;
  double least_cost = 0;
  for (const std::int64_t length : lengths_near(exponent)) {
    if (length <= longer_than || !admits(length, exponent)) continue;
    if (best && double(length) > length_margin * double(best->length)) break;
    for_each_factoring(length, device, [&](const PrpConfig& config) {
      const double cost = estimated_cost(config, device);
      if (best && cost >= least_cost) return;
      best = config;
      least_cost = cost;
    });
  }
  if (!best) {
    throw UsageError(fmt::format("exponent={}: no transform of more than {} words holds it on {}",
                                 exponent, longer_than, device.name));
  }
  if (exponent > largest_exponent(best->length, best->twiddles))
    best->twiddles = PrpConfig::Factors::stored;
  return *best;
}

void check_memory(const Geometry& g, const PrpConfig& config, const DeviceInfo& device) {
  // Three transforms, the words, the carries twice over, and three residues.
  const std::int64_t transform = 16 * g.size;
  const std::int64_t bytes =
      3 * transform + 4 * g.length + 16 * g.points / config.columns + 12 * limb_count(g.exponent);
  if (bytes <= device.memory_bytes && transform <= device.max_allocation_bytes) return;
  throw UsageError(fmt::format(
      "exponent={} does not fit on {}: it needs {} MiB with {} MiB in one piece, and the "
      "device has {} MiB with {} MiB in one piece",
      g.exponent, device.name, bytes >> 20, transform >> 20, device.memory_bytes >> 20,
      device.max_allocation_bytes >> 20));
}

}  // namespace hone::mersenne
