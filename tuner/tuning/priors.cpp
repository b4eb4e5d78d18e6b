#include "tuner/tuning/priors.hpp"

#include "runtime/launch/neighbours.hpp"
#include "tuner/journal/journal.hpp"

namespace hone::detail {
namespace {

constexpr std::size_t own_neighbours = 3;
constexpr std::size_t other_devices = 2;

Prior prior_from(const Workload& workload, const Neighbour& neighbour) {
  // With one result, its time is of no account.
  if (const TunedRange* range = neighbour.range)
    return {{{range->configs[range->selector.nodes[neighbour.leaf].configs[0]].config, 1}}};
  const TunedEntry& entry = *neighbour.entry;
  try {
    const auto journal =
        read_journal(default_journal(workload.name(), entry.problem, neighbour.file->device));
    if (!journal.sections.empty() && !journal.sections.back().trials.empty()) {
      return prior_of(journal.sections.back());
    }
  } catch (const UsageError&) {  // NOLINT(bugprone-empty-catch)
    // A journal that cannot be read is reported when its own problem is tuned.
  }
  Prior prior{{{entry.best.config, entry.best.time_us}}};
  if (entry.general) prior.results.push_back({entry.general->config, entry.general->time_us});
  return prior;
}

}  // namespace

std::vector<Prior> priors_nearby(const Workload& workload, const Settings& problem,
                                 const DeviceInfo& device, Catalog& catalog) {
  std::vector<Prior> priors;
  const auto take = [&](const Catalog::Files& files, std::size_t count) {
    for (const Neighbour& neighbour : neighbours_with_ranges(workload, problem, problem, files)) {
      if (!neighbour.within_bound || count == 0) continue;
      priors.push_back(prior_from(workload, neighbour));
      --count;
    }
  };
  take(catalog.of_device(device), own_neighbours);
  const Catalog::Files similar = similar_devices(device, catalog.all());
  for (std::size_t i = 0; i < std::min(similar.size(), other_devices); ++i) take({similar[i]}, 1);
  return priors;
}

}  // namespace hone::detail
