#include <algorithm>
#include <atomic>
#include <cmath>
#include <numbers>

#include "workloads/ttm/host/host.hpp"

namespace hone::detail {
namespace {

constexpr std::uint64_t length_seed = 3, index_seed = 4;

/// Box and Muller's transform.
double normal_deviate(std::int64_t position) {
  const std::uint64_t bits = random_bits(length_seed, position);
  const double radius = (double(bits >> 32) + 1) * 0x1p-32;
  const double turn = double(bits & 0xFFFFFFFF) * 0x1p-32;
  return std::sqrt(-2 * std::log(radius)) * std::cos(2 * std::numbers::pi * turn);
}

void draw_lengths(const TtmProblem& p, std::span<std::int32_t> lengths) {
  std::vector<double> shares(p.fibres);
  parallel_for(p.fibres, [&](std::int64_t begin, std::int64_t end) {
    for (auto i = begin; i < end; ++i) shares[i] = std::exp(p.spread * normal_deviate(i));
  });
  const auto longest = std::ranges::max_element(shares) - shares.begin();
  const auto scale_to = [&](double exponent) {
    const double scale = std::exp(exponent);
    std::atomic<std::int64_t> total = 0;
    parallel_for(p.fibres, [&](std::int64_t begin, std::int64_t end) {
      std::int64_t sum = 0;
      for (auto i = begin; i < end; ++i) {
        const double length = std::clamp(scale * shares[i] + 0.5, 1.0, double(p.longest));
        sum += lengths[i] = std::int32_t(i == longest ? double(p.longest) : length);
      }
      total += sum;
    });
    return total.load();
  };
  // The largest scale that gives no more non-zeros than there are. The rest go one to a fibre.
  double low = -7 * p.spread - 1, high = 7 * p.spread + 22;
  for (int step = 0; step < 24; ++step) {
    const double middle = (low + high) / 2;
    (scale_to(middle) <= p.nonzeros ? low : high) = middle;
  }
  for (std::int64_t rest = p.nonzeros - scale_to(low), i = 0; rest > 0; i = (i + 1) % p.fibres) {
    if (lengths[i] == p.longest) continue;
    ++lengths[i];
    --rest;
  }
}

}  // namespace

void synthesize_fibres(const TtmProblem& p, std::span<std::int32_t> starts,
                       std::span<std::int32_t> indices) {
  starts[0] = 0;
  if (p.fibres == 0) return;
  draw_lengths(p, starts.subspan(1));
  for (std::int64_t fibre = 0; fibre < p.fibres; ++fibre) starts[fibre + 1] += starts[fibre];
  share_fibres(starts, [&](std::int64_t begin, std::int64_t end) {
    for (auto fibre = begin; fibre < end; ++fibre) {
      // One index at random from each of `length` equal parts of the mode.
      const std::int64_t first = starts[fibre], length = starts[fibre + 1] - first;
      for (std::int64_t i = 0, low = 0; i < length; ++i) {
        const std::int64_t high = (i + 1) * p.mode_size / length;
        const auto chance = std::int64_t(random_bits(index_seed, first + i) >> 32);
        indices[first + i] = std::int32_t(low + (chance * (high - low) >> 32));
        low = high;
      }
    }
  });
}

}  // namespace hone::detail
