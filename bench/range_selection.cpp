// How much a range's configs and selector lose, by five-fold cross-validation on recorded times of
// GEMV. It needs no device.
//
//   range_selection [CONFIGS] < times.csv
//
// The columns are rows, cols, transpose, config and time_us. A config that is valid for a shape but
// has no time there would leave the GPU idle, and counts as four times slower than the best.

#include <fmt/format.h>

#include <algorithm>
#include <iostream>
#include <iterator>
#include <numeric>

#include "hone/dsl/settings.hpp"
#include "support/csv.hpp"
#include "tuner/ranges/choose.hpp"

namespace {

using hone::detail::Sample;

struct Direction {
  std::vector<Sample> samples;
  /// By config.
  std::vector<int> vectors;
};

Direction direction_of(const std::vector<hone::detail::CsvRow>& rows,
                       const std::string& transpose) {
  Direction own;
  std::map<std::string, int> numbers;
  std::map<hone::detail::Sizes, std::size_t> places;
  for (const auto& [line, cells] : rows) {
    if (cells.size() != 5 || cells[2] != transpose || cells[3] == "lookup") continue;
    const auto [config, is_new] = numbers.try_emplace(cells[3], numbers.size());
    if (is_new)
      own.vectors.push_back(
          std::stoi(hone::to_string(hone::parse_settings(cells[3]).at("vector"))));
    const hone::detail::Sizes sizes{std::stoll(cells[0]), std::stoll(cells[1])};
    const auto [place, is_first] = places.try_emplace(sizes, places.size());
    if (is_first) own.samples.push_back({sizes});
    own.samples[place->second].times[config->second] = std::stod(cells[4]);
  }
  for (Sample& sample : own.samples) {
    const double idle = 4 * sample.best_time();
    for (int config = 0; config < std::ssize(own.vectors); ++config)
      sample.times.try_emplace(config,
                               sample.sizes[1] % own.vectors[config] == 0 ? idle : HUGE_VAL);
  }
  return own;
}

void print_shares(const char* what, std::vector<double> shares) {
  std::ranges::sort(shares);
  double logarithms = 0;
  for (const double share : shares) logarithms += std::log(share);
  fmt::print("{}: geometric mean {:.3f}, 5th percentile {:.3f}, least {:.3f}\n", what,
             std::exp(logarithms / double(shares.size())), shares[shares.size() / 20], shares[0]);
}

}  // namespace

int main(int argc, char** argv) try {
  constexpr std::size_t folds = 5;
  const std::size_t most = argc > 1 ? std::stoul(argv[1]) : 16;
  const auto rows =
      hone::detail::parse_csv(std::string(std::istreambuf_iterator(std::cin), {}), ',');
  std::vector<double> of_selector, of_best;
  std::size_t leaves = 0;
  for (const char* transpose : {"0", "1"}) {
    const Direction own = direction_of(rows, transpose);
    if (own.samples.size() < folds) throw std::runtime_error("a direction has under 5 shapes");
    std::vector<int> all(own.vectors.size());
    std::iota(all.begin(), all.end(), 0);
    const auto is_general = [&](int config) { return own.vectors[config] == 1; };
    for (std::size_t fold = 0; fold < folds; ++fold) {
      std::vector<Sample> fitted, held_out;
      for (std::size_t i = 0; i < own.samples.size(); ++i)
        (i % folds == fold ? held_out : fitted).push_back(own.samples[i]);
      const std::vector<int> configs = choose_configs(fitted, all, is_general, most);
      const hone::detail::Selector selector = fit_selector(fitted, configs, is_general);
      leaves += selector.nodes.size() / 2 + 1;
      for (const Sample& sample : held_out) {
        const auto share = [&](int config) { return sample.best_time() / sample.times.at(config); };
        of_selector.push_back(share(selected(selector, configs, sample)));
        of_best.push_back(share(std::ranges::max(configs, {}, share)));
      }
    }
  }
  fmt::print("{} configs a direction, {} leaves on average\n", most, leaves / (2 * folds));
  print_shares("the selector", of_selector);
  print_shares("the best of them", of_best);
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
