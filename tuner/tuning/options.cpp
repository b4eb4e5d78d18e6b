#include "tuner/tuning/options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "runtime/observe/observers.hpp"
#include "runtime/store/paths.hpp"
#include "support/files.hpp"
#include "support/text.hpp"
#include "tuner/search/search.hpp"
#include "tuner/tuning/limits.hpp"

namespace hone::detail {

void check_options(const TuneOptions& options) {
  if (options.budget && *options.budget < 1) throw UsageError("the budget must be 1 or more");
  if (options.seconds && !(*options.seconds > 0)) throw UsageError("the time must be above 0");
  if (!(options.timeout_seconds > 0)) throw UsageError("the timeout must be above 0");
  if (!(compile_limit(options) > 0)) throw UsageError("the compile timeout must be above 0");
  if (const auto& objective = options.objective;
      objective && objective->cost && objective->maximize)
    throw UsageError("an objective's cost function is minimised; give its inverse");
  for (const std::string& observer : options.observe) metrics_of(observer);
  if (const auto& pareto = options.pareto; !pareto.empty()) {
    if (options.objective) throw UsageError("give an objective or a front, and not both");
    if (pareto.size() != 2 || pareto[0].name == pareto[1].name || pareto[0].cost || pareto[1].cost)
      throw UsageError("a front needs the names of two metrics, such as time_us and energy_j");
  }
  constexpr int most_repeats = 100'000;
  if (options.repeats && (*options.repeats < 1 || *options.repeats > most_repeats))
    throw UsageError(fmt::format("the repeats must be from 1 to {}", most_repeats));
  const NamedStrategy& strategy = find_strategy(options.strategy, options.strategies);
  for (const auto& [name, value] : options.strategy_options) {
    if (std::ranges::count(strategy.options, name) > 0) continue;
    throw UsageError(
        fmt::format("the strategy {} has no option '{}'{}", strategy.name, name,
                    strategy.options.empty() ? "" : "; valid options: " + join(strategy.options)));
  }
  if (const auto& tolerance = options.tolerance;
      tolerance && !(std::min(tolerance->absolute, tolerance->relative) >= 0 &&
                     std::isfinite(tolerance->absolute + tolerance->relative))) {
    throw UsageError("a tolerance must be finite, and 0 or more");
  }
  if (const auto& shard = options.shard;
      shard && (shard->index < 0 || shard->index >= shard->count)) {
    throw UsageError(fmt::format("there is no shard {} of {}: they are counted from 0",
                                 shard->index, shard->count));
  }
  if (options.shard && options.refresh)
    throw UsageError("a refresh does not search, so it has no shards");
}

std::string journal_path(const TuneOptions& options, std::string path, JournalCache& journals) {
  if (!options.journal.empty()) {
    prepare_folder_of(options.journal);
    return options.journal;
  }
  try {
    if (path.empty()) throw UsageError("neither HONE_CACHE_DIR nor HOME is set");
    // Appending to one file from several machines is not safe on every file system.
    if (options.shard)
      path.insert(path.rfind('.'),
                  fmt::format("-shard-{}-of-{}", options.shard->index, options.shard->count));
    prepare_folder_of(path);
    journals.read(path);
    return path;
  } catch (const UsageError& error) {
    if (options.shard) throw;
    warn(options.warn,
         fmt::format("no journal is kept, so this run cannot be resumed: {}", error.what()));
    return "";
  }
}

}  // namespace hone::detail
