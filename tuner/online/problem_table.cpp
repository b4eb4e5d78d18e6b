#include "tuner/online/problem_table.hpp"

#include <algorithm>

#include "hone/dsl/error.hpp"
#include "runtime/launch/router.hpp"

namespace hone::detail {
namespace {

constexpr std::size_t most_live_problems = 1024;
/// Past this, the counts of the others start again.
constexpr std::size_t most_counted_problems = 4096;

}  // namespace

std::unique_ptr<LiveProblem> ProblemTable::live_problem(Device device,
                                                        const ProblemKey& key) const {
  const Workload& workload = chooser->workload;
  try {
    Settings problem = problem_of(workload, key, device.info());
    // A tile kernel is tuned on dense and aligned tensors.
    const auto* tiles = dynamic_cast<const tiling::TileModel*>(&workload.model());
    const auto is_same = [](std::int64_t symbol, std::uint64_t word) {
      return std::uint64_t(symbol) == word;
    };
    if (tiles != nullptr && !std::ranges::equal(tiles->symbols_of(problem), key.words, is_same))
      return nullptr;
    return std::make_unique<LiveProblem>(workload.name(), device, std::move(problem));
  } catch (const UsageError&) {
    return nullptr;  // The launcher says what is wrong with it.
  }
}

std::pair<LiveProblem*, bool> ProblemTable::count(Device device, const ProblemKey& key,
                                                  std::uint64_t hash) {
  const std::scoped_lock lock(mutex_);
  const auto [first, end] = seen_.equal_range(hash);
  auto found = std::find_if(first, end, [&](const auto& own) {
    return own.second.device == device && std::ranges::equal(own.second.words, key.words);
  });
  if (found == end) {
    if (seen_.size() >= most_counted_problems)
      std::erase_if(seen_, [](const auto& own) { return own.second.live == nullptr; });
    found = seen_.emplace(hash, Seen{device, {key.words.begin(), key.words.end()}});
  }
  Seen& seen = found->second;
  if (++seen.launches != min_launches_ || seen.is_done) return {seen.live.get(), false};
  if (!seen.live && kept_.size() < most_live_problems) {
    seen.live = live_problem(device, key);
    if (seen.live) kept_.push_back(&seen);
  }
  return {seen.live.get(), seen.live != nullptr};
}

LiveProblem* ProblemTable::find(Device device, const Settings& problem) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find_if(kept_, [&](const Seen* own) {
    return own->device == device && own->live->problem == problem;
  });
  return found != kept_.end() ? (*found)->live.get() : nullptr;
}

ProblemTable::Turn ProblemTable::next() {
  const std::scoped_lock lock(mutex_);
  Turn most;
  for (const Seen* own : kept_) {
    if (!own->is_done && own->launches >= min_launches_ && own->launches > most.launches)
      most = {own->live.get(), own->launches};
  }
  return most;
}

void ProblemTable::end_turn(LiveProblem& live, bool is_done) {
  if (is_done) live.settle();
  const std::scoped_lock lock(mutex_);
  Seen& seen = **std::ranges::find(kept_, &live, [](const Seen* own) { return own->live.get(); });
  seen.is_done = is_done;
  seen.launches = 0;
}

}  // namespace hone::detail
