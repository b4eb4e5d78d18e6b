// A tree that is fitted to a hundred samples follows their noise, and cuts wherever two happen to
// lie. So it is fitted to many points around them, whose losses are estimated from all the samples.

#include <algorithm>
#include <bit>
#include <numeric>
#include <set>
#include <utility>

#include "hone/tuner/search_space.hpp"
#include "tuner/ranges/choose.hpp"

namespace hone::detail {
namespace {

constexpr std::size_t wanted_points = 12000;
constexpr std::size_t leaves_per_config = 12;
constexpr int most_depth = 16;
/// A test must take this much off the mean loss.
constexpr double least_test_gain = 3e-5;
/// The share of a sample's weight that stays with it, and how far its other points lie, in octaves.
constexpr double own_share = 0.15, spread = 0.8;
constexpr std::int64_t largest_multiple = 64;

struct FitPoint {
  Sizes sizes;
  /// By config, times the point's weight.
  std::vector<double> losses;
};

/// Another size that is a multiple of the same powers of two, so that the same configs apply.
std::int64_t scattered(std::int64_t size, Random& random) {
  const std::int64_t step = std::int64_t{1}
                            << std::countr_zero(std::uint64_t(size | largest_multiple));
  const double octaves =
      spread * 2 * (random.uniform() + random.uniform() + random.uniform() - 1.5);
  const auto steps =
      std::int64_t(std::min(double(size) / double(step) * std::exp2(octaves), 0x1p55));
  return step * (steps | 1);
}

std::vector<FitPoint> points_around(std::span<const Sample> samples, std::span<const int> configs,
                                    Guide* guide) {
  const Losses losses(samples, configs, guide);
  const std::size_t each = std::clamp<std::size_t>(wanted_points / samples.size(), 1, 64);
  double total = 0;
  for (const Sample& sample : samples) total += sample.weight;
  Random random(0);
  std::vector<FitPoint> points;
  for (const Sample& sample : samples) {
    for (std::size_t i = 0; i <= each; ++i) {
      FitPoint point{sample.sizes, {}};
      for (std::int64_t& size : point.sizes) size = i == 0 ? size : scattered(size, random);
      point.losses = i == 0 ? losses.on(sample) : losses.near(sample, point.sizes);
      const double weight =
          sample.weight / total * (i == 0 ? own_share : (1 - own_share) / double(each));
      for (double& loss : point.losses) loss = weight * Losses::cost(loss);
      points.push_back(std::move(point));
    }
  }
  return points;
}

/// Each size, the product and the ratio of each two, and the product of all.
std::vector<SizeTest> quotients_of(int sizes) {
  std::vector<SizeTest> tests;
  SizeTest all;
  for (int i = 0; i < sizes; ++i) {
    tests.push_back({{i}, {}});
    all.over.push_back(i);
  }
  for (int i = 0; i < sizes; ++i) {
    for (int j = i + 1; j < sizes; ++j) tests.insert(tests.end(), {{{i, j}, {}}, {{i}, {j}}});
  }
  if (sizes > 2) tests.push_back(all);
  return tests;
}

/// The number of blocks with each config's tile, on which its waves depend.
std::vector<SizeTest> block_counts_of(std::span<const int> configs, Guide& guide) {
  std::set<Sizes> tiles;
  for (const int config : configs)
    std::ranges::move(guide.tiles_of(config), std::inserter(tiles, tiles.end()));
  std::vector<SizeTest> tests;
  for (const Sizes& tile : tiles) {
    SizeTest test;
    for (int size = 0; size < std::ssize(tile); ++size) {
      if (tile[size] == 0) continue;
      test.over.push_back(size);
      test.pieces.push_back(tile[size]);
    }
    if (!test.over.empty()) tests.push_back(std::move(test));
  }
  return tests;
}

/// The number with the fewest digits that is above `low`, and not above `high`.
double plain_between(double low, double high) {
  for (int exponent = int(std::floor(std::log10(high)));; --exponent) {
    const double scale = std::pow(10.0, std::abs(exponent));
    const double number =
        exponent < 0 ? std::floor(high * scale) / scale : std::floor(high / scale) * scale;
    if (number > low && number <= high) return number;
  }
}

class TreeFit {
 public:
  TreeFit(std::span<const Sample> samples, std::span<const int> configs,
          const IsGeneral& is_general, Guide* guide)
      : samples_(samples),
        configs_(configs),
        is_general_(is_general),
        points_(points_around(samples, configs, guide)),
        quotients_(quotients_of(int(samples[0].sizes.size()))) {
    if (guide != nullptr)
      std::ranges::move(block_counts_of(configs, *guide), std::back_inserter(quotients_));
  }

  Selector run() && {
    Members all(points_.size());
    std::iota(all.begin(), all.end(), 0);
    add_leaf(std::move(all), 0);
    for (std::size_t leaves = 1; leaves < leaves_per_config * configs_.size(); ++leaves) {
      const auto best = std::ranges::max_element(leaves_, {}, &Leaf::gain);
      if (best->gain < least_test_gain) break;
      split(best - leaves_.begin());
    }
    return std::move(selector_);
  }

 private:
  using Members = std::vector<std::size_t>;
  /// Beside the selector's nodes. `gain` is that of the test, and 0 once it has been made.
  struct Leaf {
    Members members;
    int depth = 0;
    SizeTest test;
    double gain = 0;
  };

  [[nodiscard]] std::vector<double> sums_of(const Members& members) const {
    std::vector<double> sums(configs_.size());
    for (const std::size_t member : members) add_to(sums, member);
    return sums;
  }

  void add_to(std::vector<double>& sums, std::size_t member) const {
    for (std::size_t c = 0; c < sums.size(); ++c) sums[c] += points_[member].losses[c];
  }

  static double gain_of(const std::vector<double>& all, const std::vector<double>& part) {
    double rest = HUGE_VAL;
    for (std::size_t c = 0; c < all.size(); ++c) rest = std::min(rest, all[c] - part[c]);
    return std::ranges::min(all) - std::ranges::min(part) - rest;
  }

  void try_multiples(Leaf& leaf, const std::vector<double>& all) const {
    for (int size = 0; size < std::ssize(points_[0].sizes); ++size) {
      for (std::int64_t multiple = 2; multiple <= largest_multiple; multiple *= 2) {
        const SizeTest test{{size}, {}, 0, multiple};
        Members part = leaf.members;
        std::erase_if(part, [&](std::size_t i) { return !test.holds(points_[i].sizes); });
        if (const double gain = gain_of(all, sums_of(part)); gain > leaf.gain) {
          leaf.gain = gain;
          leaf.test = test;
        }
      }
    }
  }

  void try_thresholds(Leaf& leaf, const std::vector<double>& all, SizeTest test) const {
    std::vector<std::pair<double, std::size_t>> order;
    order.reserve(leaf.members.size());
    for (const std::size_t i : leaf.members) order.emplace_back(test.quotient(points_[i].sizes), i);
    std::ranges::sort(order);
    std::vector<double> part(all.size());
    for (std::size_t i = 1; i < order.size(); ++i) {
      add_to(part, order[i - 1].second);
      const double low = order[i - 1].first, high = order[i].first;
      const double gain = high > low * (1 + 1e-6) ? gain_of(all, part) : 0;
      if (gain <= leaf.gain) continue;
      leaf.gain = gain;
      leaf.test = test;
      leaf.test.below = plain_between(low, high);
    }
  }

  void add_leaf(Members members, int depth) {
    Leaf& leaf = leaves_.emplace_back(Leaf{std::move(members), depth});
    std::vector<double> sums = sums_of(leaf.members);
    if (depth < most_depth) {
      try_multiples(leaf, sums);
      for (const SizeTest& test : quotients_) try_thresholds(leaf, sums, test);
    }
    const auto least = [&] { return int(std::ranges::min_element(sums) - sums.begin()); };
    std::vector<int>& configs = selector_.nodes.emplace_back().configs;
    configs.push_back(least());
    for (std::size_t c = 0; c < sums.size(); ++c)
      sums[c] = is_general_(configs_[c]) ? sums[c] : HUGE_VAL;
    if (least() != configs[0] && std::isfinite(sums[least()])) configs.push_back(least());
  }

  void split(std::size_t position) {
    const Leaf leaf = std::exchange(leaves_[position], {});
    selector_.nodes[position] = {{}, leaf.test, leaves_.size(), leaves_.size() + 1};
    for (const bool holds : {true, false}) {
      Members part = leaf.members;
      std::erase_if(part,
                    [&](std::size_t i) { return leaf.test.holds(points_[i].sizes) != holds; });
      add_leaf(std::move(part), leaf.depth + 1);
    }
  }

  std::span<const Sample> samples_;
  std::span<const int> configs_;
  const IsGeneral& is_general_;
  std::vector<FitPoint> points_;
  std::vector<SizeTest> quotients_;
  std::vector<Leaf> leaves_;
  Selector selector_;
};

}  // namespace

Selector fit_selector(std::span<const Sample> samples, std::span<const int> configs,
                      const IsGeneral& is_general, Guide* guide) {
  return TreeFit(samples, configs, is_general, guide).run();
}

}  // namespace hone::detail
