#include "tuner/ranges/guide.hpp"

#include "dsl/tiles/model/model.hpp"
#include "dsl/tiles/schedule/estimate.hpp"

namespace hone::detail {

Guide guide_for(const Evidence& evidence) {
  const auto* model = dynamic_cast<const tiling::TileModel*>(&evidence.workload.model());
  if (model == nullptr || evidence.device.kind != DeviceKind::gpu) return {};
  Random random(0);
  const Settings problem = evidence.domain.problem(evidence.domain.draw(random));
  const auto estimator = std::make_shared<tiling::Estimator>(
      model->program_on(evidence.device), evidence.device, model->axis_sizes(problem));
  if (!estimator->has_products()) return {};
  const auto known = std::make_shared<std::map<int, tiling::Estimator::Geometries>>();
  return [=, &evidence](const Sizes& sizes, std::span<const int> configs) {
    Settings resized = problem;
    for (std::size_t i = 0; i < sizes.size(); ++i)
      resized.set(evidence.domain.range.sizes[i].name, sizes[i]);
    estimator->resize(model->axis_sizes(resized));
    std::vector<double> times;
    times.reserve(configs.size());
    for (const int config : configs) {
      if (!known->contains(config))
        known->emplace(config, estimator->geometries_of(evidence.configs[config].settings));
      times.push_back(estimator->time(known->at(config)));
    }
    return times;
  };
}

}  // namespace hone::detail
