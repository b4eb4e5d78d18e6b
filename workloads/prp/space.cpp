// The configs: which are right, and which are worth a trial.

#include <algorithm>
#include <map>
#include <mutex>

#include "workloads/prp/relay.hpp"
#include "workloads/prp/sizing.hpp"

namespace hone {
namespace mersenne {
namespace {

using C = PrpConfig;
using Factors = PrpConfig::Factors;

/// A search asks about the same few sizes again and again, and factoring them is slow.
template <class Predicate>
auto remembered(Predicate predicate) {
  struct Verdicts {
    std::mutex mutex;
    std::map<std::array<std::int64_t, 6>, bool> known;
  };
  return [=, verdicts = std::make_shared<Verdicts>()](auto... sizes) {
    const std::scoped_lock lock(verdicts->mutex);
    const auto [entry, is_new] = verdicts->known.try_emplace({sizes...});
    if (is_new) entry->second = predicate(sizes...);
    return entry->second;
  };
}

void require_a_fit(Space<C>& s, std::int64_t exponent, const DeviceInfo& device) {
  const std::int64_t room = device.max_shared_bytes;
  s.require("the length is short enough for two words to take a carry", &C::length,
            [=](std::int64_t length) { return least_exponent(length) <= exponent; });
  s.require("the exponent is at most the largest of the length", &C::length, &C::twiddles,
            [=](std::int64_t length, Factors twiddles) {
              return exponent <= largest_exponent(length, twiddles);
            });
  s.require("the height divides length / 2", &C::length, &C::height,
            [](std::int64_t length, int height) { return length / 2 % height == 0; });
  s.require("length / 2 is height x middle x a width of up to 8192", &C::length, &C::height,
            &C::middle, [](auto... sizes) { return width_of({sizes...}) > 0; });
  s.require("a block's columns divide the width", &C::length, &C::height, &C::middle, &C::columns,
            [](auto... sizes) {
              const C c{sizes...};
              return width_of(c) % c.columns == 0;
            });
  s.require("a block's columns fit in shared memory", &C::height, &C::columns, &C::carry_radix,
            &C::column_radix, remembered([=](int height, int columns, int carry_radix, int radix) {
              return column_bytes({.height = height,
                                   .columns = columns,
                                   .carry_radix = carry_radix,
                                   .column_radix = radix}) <= room;
            }));
  s.require("a pair of rows fits in shared memory", &C::length, &C::height, &C::middle,
            &C::pair_radix, &C::row_radix,
            remembered([=](std::int64_t length, int height, int middle, int pair_radix, int radix) {
              const C c{.length = length,
                        .height = height,
                        .middle = middle,
                        .pair_radix = pair_radix,
                        .row_radix = radix};
              return width_of(c) > 0 && row_bytes(c) <= room;
            }));
}

/// Whether threads are busy for most of a stage, and do not take it in too many turns.
bool keeps_busy(const Stages& stages, int stage, int sequences, int threads) {
  const int count = stages.size() / stages.radix(stage) * sequences;
  const std::int64_t turns = ceil_div(count, threads);
  return turns <= 4 && (threads == 32 || 3 * count >= 2 * turns * threads);
}

/// Whether the limit is the radix of some stage, since a higher limit gives the same plan.
bool reaches(const Stages& stages, int first, int end, int limit, const std::vector<int>& limits) {
  const auto lower = std::ranges::find(limits, limit);
  if (lower == limits.begin()) return true;
  for (int stage = first; stage < end; ++stage) {
    if (stages.radix(stage) > *std::prev(lower)) return true;
  }
  return false;
}

void prefer_speed(Space<C>& s, std::int64_t exponent, const C& usual,
                  const std::vector<int>& radices, const DeviceInfo& device) {
  const auto lengths = lengths_near(exponent);
  const auto shortest =
      double(*std::ranges::find_if(lengths, [&](std::int64_t n) { return admits(n, exponent); }));
  s.prefer("little of the length is padding", &C::length, [=](std::int64_t length) {
    return length <= usual.length || double(length) <= length_margin * shortest;
  });
  s.prefer("the passes are few and balanced", &C::length, &C::height, &C::middle, &C::columns,
           remembered([=, most = 1.15 * estimated_cost(usual, device)](auto... sizes) {
             const C c{sizes...};
             return width_of(c) > 0 && c.columns <= 8 && estimated_cost(c, device) <= most;
           }));
  s.prefer("the column radices are reached, and keep the threads busy", &C::height, &C::columns,
           &C::carry_radix, &C::column_radix, &C::column_threads,
           remembered([=](int height, int columns, int carry_radix, int radix, int threads) {
             const Stages stages = column_stages(height, carry_radix, radix);
             return (stages.radix(0) == carry_radix || height < C{}.carry_radix) &&
                    reaches(stages, 1, stages.last() + 1, radix, radices) &&
                    keeps_busy(stages, 0, 1, threads) &&
                    keeps_busy(stages, stages.last(), columns, threads);
           }));
  s.prefer("the row radices are reached, and keep the threads busy", &C::length, &C::height,
           &C::middle, &C::pair_radix, &C::row_radix, &C::row_threads,
           remembered([=](std::int64_t length, int height, int middle, int pair_radix, int radix,
                          int threads) {
             const int width = width_of({length, height, middle});
             if (width == 0) return false;
             const Stages stages = row_stages(width, pair_radix, radix);
             return (stages.radix(stages.last()) == pair_radix || width < C{}.pair_radix) &&
                    reaches(stages, 0, stages.last(), radix, radices) &&
                    keeps_busy(stages, 0, 2, threads) &&
                    keeps_busy(stages, stages.last(), 1, threads);
           }));
}

}  // namespace
}  // namespace mersenne

void Prp::space(Space<Config>& s, const Problem& p, const DeviceInfo& device) {
  using namespace mersenne;
  const Config usual = default_config(p.exponent, device);
  check_memory(Geometry(p.exponent, usual), usual, device);
  const std::vector<int> radices{4, 8, 10, 12, 16, 20, 24, 32};
  const auto lengths = lengths_near(p.exponent);
  s.choose(&Config::length, lengths, Default{usual.length});
  s.choose(&Config::height,
           smooth_numbers(std::min<std::int64_t>(longest_side, lengths.back() / 2)),
           Default{usual.height});
  s.choose(&Config::middle, smooth_numbers(std::max(4 * usual.middle, 8)), Default{usual.middle});
  s.choose(&Config::columns, powers_of_two(1, 16), Default{usual.columns});
  s.choose(&Config::carry_radix, {2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 16}, Default{usual.carry_radix});
  s.choose(&Config::column_radix, radices, Default{usual.column_radix});
  s.choose(&Config::column_threads, thread_counts(device), Default{usual.column_threads});
  s.choose(&Config::pair_radix, {2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 16}, Default{usual.pair_radix});
  s.choose(&Config::row_radix, radices, Default{usual.row_radix});
  s.choose(&Config::row_threads, thread_counts(device), Default{usual.row_threads});
  s.choose(&Config::fused, {false, can_relay(device)}, Default{usual.fused});
  s.choose(&Config::layout, {Config::Layout::rows, Config::Layout::columns}, Default{usual.layout});
  s.choose(&Config::padding, {0, 1, 4}, Default{usual.padding});
  s.choose(&Config::twiddles, {Factors::stored, Factors::computed}, Default{usual.twiddles});
  s.choose(&Config::weights, {Factors::stored, Factors::computed}, Default{usual.weights});
  s.choose(&Config::interleave, {0, 1, 2, 4}, Default{usual.interleave});
  s.choose(&Config::column_loads, load_hints(device), Default{usual.column_loads});
  s.choose(&Config::row_loads, load_hints(device), Default{usual.row_loads});
  s.choose(&Config::stores, store_hints(device), Default{usual.stores});
  require_a_fit(s, p.exponent, device);
  prefer_speed(s, p.exponent, usual, radices, device);
}

}  // namespace hone
