#include "runtime/launch/loaded_plans.hpp"

#include "hone/dsl/error.hpp"

namespace hone::detail {

LoadedPlans::Fitting LoadedPlans::find(Context& context, const Settings& config,
                                       std::span<const std::int64_t> symbols,
                                       const std::function<PlanData()>& trace) {
  constexpr std::size_t most_of_a_config = 32;
  Fitting fitting;
  const auto serves = [&](const std::shared_ptr<Executable>& executable) {
    const Formulas& formulas = executable->plan().formulas;
    fitting.executable = executable;
    fitting.numbers.resize(formulas.steps.size());
    return formulas.evaluate(symbols, fitting.numbers);
  };
  std::unique_lock lock(mutex_);
  auto& loaded = plans_[{&context, to_string(config)}];
  if (std::ranges::any_of(loaded, serves)) return fitting;

  // It may compile, so other launches go on meanwhile.
  lock.unlock();
  if (!serves(std::make_shared<Executable>(context, trace())))
    throw InternalError("a plan does not serve the sizes that it was traced with");
  lock.lock();
  loaded.insert(loaded.begin(), fitting.executable);
  if (loaded.size() > most_of_a_config) loaded.pop_back();
  return fitting;
}

}  // namespace hone::detail
