#pragma once

#include <map>

#include "runtime/execute/executable.hpp"

namespace hone::detail {

/// Plans whose sizes are symbols, each loaded once for all the sizes that meet its conditions. Safe
/// to use from many threads.
class LoadedPlans {
 public:
  struct Fitting {
    std::shared_ptr<Executable> executable;
    /// The values of its formulas.
    std::vector<std::int64_t> numbers;
  };

  /// `trace` gives the config's plan for these symbols, if none that is loaded serves them.
  Fitting find(Context& context, const Settings& config, std::span<const std::int64_t> symbols,
               const std::function<PlanData()>& trace);

 private:
  std::mutex mutex_;
  /// The newest first.
  std::map<std::pair<const Context*, std::string>, std::vector<std::shared_ptr<Executable>>> plans_;
};

}  // namespace hone::detail
