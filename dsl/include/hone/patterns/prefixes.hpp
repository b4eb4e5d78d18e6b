#pragma once

// What `scan` and `select` share: tiles in order, each of which learns what comes before it.

#include "hone/patterns/look_back.hpp"

namespace hone::patterns {

/// A thread holds `unroll` vectors of a tile. With a `window`, one launch does all, and each of a
/// few threads looks back at that many earlier tiles at a time. With 0 there are two launches, and
/// the inputs are read twice.
struct ScanConfig {
  BOOST_HANA_DEFINE_STRUCT(ScanConfig, (int, block), (int, vector), (int, unroll), (int, window),
                           (Cache, loads), (Cache, stores));
};

}  // namespace hone::patterns

namespace hone::detail {

/// `staged_bytes` is what an element takes of shared memory.
void scan_space(Space<patterns::ScanConfig>& space, const DeviceInfo& device, int element_bytes,
                int staged_bytes);

/// On a multiprocessor, by the registers that a tile needs. The compiler would take many more, for
/// the last tile's addresses.
int blocks_that_fit(const patterns::ScanConfig& config, int element_bytes);

/// How a tile lies over a block. A group of lanes, which the hardware can shuffle among, has one
/// stretch of it as `unroll` rows of vectors.
struct ScanTile {
  ScanTile(const patterns::ScanConfig& chosen, const DeviceInfo& device, int element_bytes)
      : config(chosen),
        lanes(chosen.block % device.subgroup == 0 ? device.subgroup : 1),
        options{.min_blocks = blocks_that_fit(chosen, element_bytes)} {}

  patterns::ScanConfig config;
  int lanes;
  KernelOptions options;

  [[nodiscard]] int of_a_thread() const { return config.unroll * config.vector; }
  [[nodiscard]] int size() const { return config.block * of_a_thread(); }
  [[nodiscard]] int row() const { return lanes * config.vector; }
  /// Where in the tile the thread's first element is, and how far on its others are.
  [[nodiscard]] Index first() const {
    return thread_id() / lanes * (lanes * of_a_thread()) + thread_id() % lanes * config.vector;
  }
  [[nodiscard]] int offset(int element) const {
    return element / config.vector * row() + element % config.vector;
  }

  /// Calls `take(element, result, exists)` for each of the thread's elements, in one of two
  /// branches. Past the end the function gets the last element again, so never a made-up one.
  template <class Pattern, class Take, class... Sources>
  void load(const Pattern& pattern, const Index& start, const Index& n, const Take& take,
            const Sources&... sources) const {
    const Index own = start + first();
    when(start + size() <= n, [&] {
      const auto rows = evaluate_vectors(pattern.function, own, config.unroll, row(), config.vector,
                                         config.loads, sources...);
      for (int i = 0; i < of_a_thread(); ++i)
        take(i, rows[i / config.vector][i % config.vector], true);
    }).otherwise([&] {
      std::vector<decltype(pattern.at(own, sources...))> results;
      results.reserve(of_a_thread());
      for (int i = 0; i < of_a_thread(); ++i)
        results.push_back(pattern.at(min(own + offset(i), n - 1), sources...));
      for (int i = 0; i < of_a_thread(); ++i) take(i, results[i], own + offset(i) < n);
    });
  }
};

/// What comes before each of a thread's values, and all of them together.
template <class T>
struct Preceding {
  Values<T> before;
  Value<T> total;
};

template <class T>
Preceding<T> scan_lanes(const Value<T>& value, int lanes, const Monoid<T>& monoid) {
  const Value<T> through = group_scan(value, lanes, monoid.combine);
  const Value<T> to_the_left = shuffle_up(through, 1, lanes);
  return {{select(thread_id() % lanes == 0, monoid.identity, to_the_left)},
          shuffle(through, lanes - 1, lanes)};
}

/// Over the block, from the total of each of the thread's vectors.
template <class T>
Preceding<T> scan_vectors(const Values<T>& totals, const ScanTile& tile, const Monoid<T>& monoid) {
  Preceding<T> own{{}, monoid.identity};
  for (const Value<T>& total : totals) {
    const Preceding<T> row = tile.lanes > 1 ? scan_lanes(total, tile.lanes, monoid)
                                            : Preceding<T>{{monoid.identity}, total};
    own.before.push_back(monoid.combine(own.total, row.before[0]));
    own.total = monoid.combine(own.total, row.total);
  }
  const int groups = tile.config.block / tile.lanes;
  const auto across_groups = [&]() -> Preceding<T> {
    const Index lane = thread_id() % tile.lanes, group = thread_id() / tile.lanes;
    if (groups > tile.lanes) {
      const Preceding<T> all = scan_lanes(
          select(lane == tile.lanes - 1, own.total, monoid.identity), tile.config.block, monoid);
      return {{shuffle(all.before[0], 0, tile.lanes)}, all.total};
    }
    const Shared<T> of_groups("of_groups", groups);
    when(lane == 0, [&] { of_groups[group] = own.total; });
    barrier();
    const Preceding<T> all =
        scan_lanes(select(lane < groups, of_groups[min(lane, groups - 1)], monoid.identity),
                   tile.lanes, monoid);
    return {{shuffle(all.before[0], group, tile.lanes)}, all.total};
  };
  const Preceding<T> outer = across_groups();
  for (Value<T>& before : own.before) before = monoid.combine(outer.before[0], before);
  return {own.before, outer.total};
}

/// A tile whose elements are loaded: their total, and what writes its results once it is told what
/// comes before it.
template <class T>
struct BegunTile {
  Value<T> total;
  std::function<void(const Value<T>&)> finish;
};

/// Takes where the tile starts, and the number of elements.
template <class T>
using BeginTile = std::function<BegunTile<T>(const Index&, const Index&)>;

/// Each block has a run of tiles. The first launch leaves each run's total, and the second starts
/// from those of the earlier runs.
template <class T>
void launch_in_two_passes(Plan& plan, const std::string& name, Size length, const ScanTile& tile,
                          const Monoid<T>& monoid, const BeginTile<T>& begin) {
  const int threads = tile.config.block,
            most_blocks = plan.device().compute_units * std::max(2048 / threads, 2);
  const Size run = ceil_div(ceil_div(length, tile.size()), most_blocks) * tile.size(),
             blocks = ceil_div(length, run);
  const InOut<T> totals = plan.scratch<T>("totals", blocks);
  const auto walk_run = [&](Var<T>& before, bool writes) {
    const Index n = argument("n", length), first = block_id() * argument("run", run);
    for (const Index start :
         range(first, min(first + argument("run", run), n), tile.size(), Unroll{1})) {
      const BegunTile<T> own = begin(start, n);
      if (writes) own.finish(before);
      before = monoid.combine(before, own.total);
      barrier();
    }
  };
  plan.launch(name + "_totals", SizeGrid{blocks - 1}, Block{threads}, [&] {
    Var<T> total("total", monoid.identity);
    walk_run(total, false);
    when(thread_id() == 0, [&] { totals[block_id()] = total; });
  });
  plan.launch(
      name, SizeGrid{blocks}, Block{threads},
      [&] {
        const int share = int(ceil_div(most_blocks, threads));
        Var<T> before("before", monoid.identity);
        for (int i = 0; i < share; ++i) {
          const Index block = thread_id() * share + i;
          before = monoid.combine(
              before, select(block < block_id(), totals.load_if(block < block_id(), block),
                             monoid.identity));
        }
        before = scan_vectors<T>({before}, tile, monoid).total;
        walk_run(before, true);
      },
      tile.options);
}

/// There is at least one element.
template <class T>
void launch_in_order(Plan& plan, const std::string& name, Size length, const ScanTile& tile,
                     const Monoid<T>& monoid, const BeginTile<T>& begin) {
  if (tile.config.window == 0) return launch_in_two_passes(plan, name, length, tile, monoid, begin);
  const Size tiles = ceil_div(length, tile.size());
  const LookBack<T> others(plan, tiles, monoid, tile.lanes, tile.config.window);
  plan.launch(
      name, SizeGrid{tiles}, Block{tile.config.block},
      [&] {
        const Index own = others.draw_tile();
        const BegunTile<T> begun = begin(own * tile.size(), argument("n", length));
        const Value<T> before = others.exchange(own, begun.total);
        others.finish();
        begun.finish(before);
      },
      tile.options);
}

}  // namespace hone::detail
