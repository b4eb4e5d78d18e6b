// Measures every strategy on recorded spaces. docs/search.md describes the method.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <ctime>
#include <future>

#include "bench/search_clock.hpp"
#include "bench/search_plot.hpp"
#include "hone/dsl/error.hpp"
#include "support/text.hpp"
#include "tuner/search/draw.hpp"
#include "tuner/search/replay.hpp"
#include "tuner/search/search.hpp"

namespace hone::bench {
namespace {

namespace fs = std::filesystem;
using detail::Recording;

constexpr auto usage =
    "usage: search_quality [DATA_FOLDER] [--seeds N] [--seed FIRST] [--jobs N] [--only TEXT] "
    "[--plot FILE.svg]\n"
    "DATA_FOLDER (default: $HONE_TEST_DATA) holds spaces/*.json.gz. --only keeps the rows whose "
    "label contains TEXT.";

struct Options {
  fs::path data;
  std::size_t seeds = 100;
  std::uint64_t first_seed = 0;
  std::size_t jobs = 1;
  std::string only;
  fs::path plot;
};

struct Space {
  std::string name;
  Recording recording;
};

enum class Priors { none, whole, winners, sampled, shuffled };

struct Row {
  std::string label;
  std::string strategy;
  Priors priors = Priors::none;
  std::size_t in_flight = 1;
  std::optional<std::size_t> budget = 200;
  std::size_t most_seeds = SIZE_MAX;
};

Options parse(const std::vector<std::string>& arguments) {
  Options options;
  if (const char* data = std::getenv("HONE_TEST_DATA")) options.data = data;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string& name = arguments[i];
    if (!name.starts_with('-')) {
      options.data = name;
      continue;
    }
    if (++i == arguments.size()) throw UsageError(usage);
    const auto count = [&](std::int64_t least = 1) {
      const auto value = std::get<std::int64_t>(parse_setting(name, arguments[i], std::int64_t{}));
      if (value < least) throw UsageError(fmt::format("{} must be at least {}", name, least));
      return static_cast<std::size_t>(value);
    };
    if (name == "--seeds") {
      options.seeds = count();
    } else if (name == "--seed") {
      options.first_seed = count(0);
    } else if (name == "--jobs") {
      options.jobs = count();
    } else if (name == "--only") {
      options.only = arguments[i];
    } else if (name == "--plot") {
      options.plot = arguments[i];
    } else {
      throw UsageError(usage);
    }
  }
  if (options.data.empty()) throw UsageError(usage);
  return options;
}

std::vector<Space> read_spaces(const fs::path& folder) {
  std::vector<Space> spaces;
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, missing)) {
    if (entry.path().extension() != ".gz") continue;
    spaces.push_back({entry.path().stem().stem().string(), detail::read_recording(entry.path())});
  }
  if (spaces.empty()) throw UsageError(fmt::format("no *.json.gz in {}", folder.string()));
  std::ranges::sort(spaces, {}, &Space::name);
  return spaces;
}

/// The other recordings with the same parameters: the same kernel on other devices.
std::vector<Prior> priors_for(const Space& space, const std::vector<Space>& spaces, Priors kind) {
  const auto names = [](const Space& s) {
    return detail::join_names(s.recording.space().parameters());
  };
  std::vector<Prior> priors;
  for (const Space& other : spaces) {
    if (kind == Priors::none || &other == &space || names(other) != names(space)) continue;
    priors.push_back(other.recording.prior());
  }
  return priors;
}

/// Each seed gets its own sample or shuffle, so that no lucky one decides the mean.
std::vector<Prior> degrade(std::vector<Prior> priors, Priors kind, std::uint64_t seed) {
  Random random(~seed);
  for (auto& [results] : priors) {
    if (kind == Priors::winners) {
      results = {*std::ranges::min_element(
          results, {}, [](const auto& r) { return r.time.value_or(HUGE_VAL); })};
    } else if (kind == Priors::sampled) {
      detail::shuffle(results, random);
      results.resize(std::min<std::size_t>(results.size(), 200));
    } else if (kind == Priors::shuffled) {
      for (std::size_t i = results.size(); i > 1; --i) {
        std::swap(results[i - 1].time, results[random.below(i)].time);
      }
    }
  }
  return priors;
}

/// Processor time, so that other work on the machine does not count.
double thread_seconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

struct Runs {
  std::vector<std::vector<double>> progress;
  double seconds = 0;
};

Runs run_seeds(const Row& row, const Space& space, const std::vector<Prior>& whole,
               const Options& options) {
  const NamedStrategy& strategy = detail::find_strategy(row.strategy, {});
  Runs runs{std::vector<std::vector<double>>(std::min(options.seeds, row.most_seeds))};
  const auto job = [&](std::size_t first) {
    double spent = 0;
    for (std::size_t i = first; i < runs.progress.size(); i += options.jobs) {
      const std::uint64_t seed = options.first_seed + i;
      const std::vector<Prior> priors = degrade(whole, row.priors, seed);
      const double start = thread_seconds();
      runs.progress[i] =
          detail::replay(space.recording, strategy, row.budget, seed, priors, row.in_flight)
              .progress;
      spent += thread_seconds() - start;
    }
    return spent;
  };
  std::vector<std::future<double>> jobs(options.jobs);
  for (std::size_t i = 0; i < jobs.size(); ++i) jobs[i] = std::async(std::launch::async, job, i);
  for (std::future<double>& each : jobs) runs.seconds += each.get();
  return runs;
}

double mean_at(const std::vector<std::vector<double>>& runs, std::size_t trials) {
  double sum = 0;
  for (const std::vector<double>& run : runs) sum += run[std::min(trials, run.size()) - 1];
  return sum / static_cast<double>(runs.size());
}

std::string cells(const Row& row, const std::vector<std::vector<double>>& runs) {
  std::string text;
  for (const std::size_t trials : {20, 50, 100, 200}) {
    text += trials > row.budget.value_or(trials) ? " |"
                                                 : fmt::format(" {:.4f} |", mean_at(runs, trials));
  }
  return text;
}

/// The standard error of the mean over the spaces, which have equally many runs, one after another.
double error_at(const std::vector<std::vector<double>>& runs, std::size_t spaces,
                std::size_t trials) {
  std::vector<double> found;
  found.reserve(runs.size());
  for (const std::vector<double>& run : runs)
    found.push_back(run[std::min(trials, run.size()) - 1]);
  const std::size_t seeds = runs.size() / spaces;
  double variance = 0;
  for (std::size_t i = 0; i < spaces; ++i)
    variance += Mean::of(std::span(found).subspan(i * seeds, seeds)).variance;
  return std::sqrt(variance) / static_cast<double>(spaces);
}

/// Prints the row of the table, and adds it to the table by space.
Curve measure(const Row& row, const std::vector<Space>& spaces, const Options& options,
              std::map<std::string, std::string>& by_space) {
  std::vector<std::vector<double>> all;
  double seconds = 0;
  for (const Space& space : spaces) {
    const Runs runs = run_seeds(row, space, priors_for(space, spaces, row.priors), options);
    all.insert(all.end(), runs.progress.begin(), runs.progress.end());
    seconds += runs.seconds;
    if (row.label == "auto" || row.label == "auto, priors" || row.label == "auto, 16 in flight")
      by_space[space.name] += cells(row, runs.progress);
  }
  double trials = 0;
  for (const std::vector<double>& run : all) trials += static_cast<double>(run.size());
  fmt::print("| {} |{} {:.0f} | {:.4f} | {:.3f} | {:.4f}, {:.4f} |\n", row.label, cells(row, all),
             trials / static_cast<double>(all.size()), mean_at(all, SIZE_MAX),
             1e3 * seconds / trials, error_at(all, spaces.size(), 50),
             error_at(all, spaces.size(), 100));
  std::fflush(stdout);
  Curve curve{"hone " + row.label};
  for (std::size_t n = 2; n <= 200; n += 2) curve.fraction[n] = mean_at(all, n);
  return curve;
}

std::vector<Row> all_rows() {
  std::vector<Row> rows = {
      {"auto", "auto"},
      {"auto, priors", "auto", Priors::whole},
      {"auto, priors' winners alone", "auto", Priors::winners, 1, 100},
      {"auto, 200 random results of each prior", "auto", Priors::sampled, 1, 50},
      {"auto, shuffled priors", "auto", Priors::shuffled, 1, 100},
      {"auto, 16 in flight", "auto", Priors::none, 16},
      {"auto, 16 in flight, priors", "auto", Priors::whole, 16, 100},
      {"auto, no budget, 20 seeds", "auto", Priors::none, 1, std::nullopt, 20},
      {"auto, 64 in flight, budget 1000, 5 seeds", "auto", Priors::none, 64, 1000, 5},
      {"auto, budget 5000, 1 seed", "auto", Priors::none, 1, 5000, 1},
  };
  for (const NamedStrategy& strategy : built_in_strategies()) {
    // On spaces this large, "auto" is "model".
    if (strategy.name != "auto" && strategy.name != "model")
      rows.push_back({strategy.name, strategy.name});
  }
  return rows;
}

void run(const Options& options) {
  const std::vector<Space> spaces = read_spaces(options.data / "spaces");
  const std::string title = fmt::format("Best time / found time, mean of {} spaces and {} seeds",
                                        spaces.size(), options.seeds);
  fmt::print(
      "{}\n\n| strategy | 20 | 50 | 100 | 200 | trials | at the end | ms a trial | "
      "standard errors at 50, 100 |\n",
      title);
  fmt::print("| --- | --- | --- | --- | --- | --- | --- | --- | --- |\n");
  std::vector<Curve> plotted;
  std::map<std::string, std::string> by_space;
  for (const Row& row : all_rows()) {
    if (row.label.find(options.only) == std::string::npos) continue;
    const Curve curve = measure(row, spaces, options, by_space);
    for (const char* label : {"auto", "auto, priors", "genetic", "subplex", "random"}) {
      if (row.label == label) plotted.push_back(curve);
    }
  }
  std::vector<Curve> peers = read_peers(options.data / "spaces/kernel_tuner_1.4.0_results.csv");
  for (Curve peer : peers) {
    fmt::print("| {} | | {:.4f} | {:.4f} | {:.4f} | | | | |\n", peer.label, peer.fraction[50],
               peer.fraction[100], peer.fraction[200]);
  }
  if (!by_space.empty())
    fmt::print("\nBy space, at 20, 50, 100 and 200: auto, with priors, with 16 in flight\n\n");
  for (const auto& [name, text] : by_space) fmt::print("| {} |{}\n", name, text);
  if (std::string_view(ClockTable::label).find(options.only) != std::string::npos) {
    ClockTable table;
    for (const Space& space : spaces)
      table.add(space.name, space.recording, options.first_seed, options.seeds);
    table.finish();
  }
  peers.resize(std::min<std::size_t>(peers.size(), 3));
  if (!options.plot.empty()) write_plot(options.plot, title, plotted, peers);
}

}  // namespace
}  // namespace hone::bench

int main(int argc, char** argv) try {
  hone::bench::run(hone::bench::parse({argv + 1, argv + argc}));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return dynamic_cast<const hone::UsageError*>(&error) != nullptr ? 2 : 1;
}
