#include "tuner/search/trial_costs.hpp"

#include <cmath>

#include "tuner/search/values.hpp"

namespace hone::detail {

void TrialCosts::add(PointView point, double seconds) {
  if (!usable_time(seconds) || !points_.insert(point).second) return;
  seconds_.push_back(seconds);
  total_ += seconds;
}

// The costs share the kernel that was fitted to the times, so they need no second factorisation.
std::vector<float> TrialCosts::rates(GaussianProcess& model, const PointTable& tried,
                                     const std::vector<std::size_t>& observed) const {
  if (seconds_.empty()) return {};
  // Without this, configs that fail at once or were in a cache would look nearly free.
  const double overhead = 0.1 * total_ / static_cast<double>(seconds_.size());
  std::vector<double> logs(observed.size(), NAN);
  double sum = 0;
  double count = 0;
  for (std::size_t i = 0; i < observed.size(); ++i) {
    const auto number = points_.find(tried.view(observed[i]));
    if (!number) continue;
    logs[i] = std::log(seconds_[*number] + overhead);
    sum += logs[i];
    ++count;
  }
  if (count == 0 || !std::isfinite(sum)) return {};
  for (double& value : logs) value -= sum / count;
  std::vector<float> rates = model.predict(logs).mean;
  for (float& rate : rates) rate = std::exp(-rate);
  return rates;
}

}  // namespace hone::detail
