#include "tuner/ranges/guide.hpp"

#include "dsl/tiles/model/model.hpp"
#include "dsl/tiles/schedule/estimate.hpp"

namespace hone::detail {
namespace {

class TileGuide final : public Guide {
 public:
  TileGuide(const Evidence& evidence, const tiling::TileModel& model, Settings any_problem)
      : evidence_(evidence),
        model_(model),
        problem_(std::move(any_problem)),
        estimator_(model.program_on(problem_, evidence.device), evidence.device,
                   model.axis_sizes(problem_)) {}

  /// A tile or a program that changes with the sizes is beyond the estimator.
  [[nodiscard]] bool is_of_use() const {
    return estimator_.has_products() && !estimator_.goes_by_sizes() &&
           std::ranges::none_of(evidence_.domain.range.sizes, [&](const SizeRange::Bounds& size) {
             return size.low < size.high && estimator_.holds_whole(axis_of(size));
           });
  }

  std::vector<double> times(const Sizes& sizes, std::span<const int> configs) override {
    for (std::size_t i = 0; i < sizes.size(); ++i)
      problem_.set(evidence_.domain.range.sizes[i].name, sizes[i]);
    estimator_.resize(model_.axis_sizes(problem_));
    std::vector<double> found;
    found.reserve(configs.size());
    for (const int config : configs) found.push_back(estimator_.time(geometries_of(config)));
    return found;
  }

  Sizes tile_of(int config) override {
    const auto& geometries = geometries_of(config);
    Sizes tile;
    for (const SizeRange::Bounds& size : evidence_.domain.range.sizes)
      tile.push_back(geometries.empty() ? 0 : tiling::dealt_extent(geometries[0], axis_of(size)));
    return tile;
  }

 private:
  [[nodiscard]] int axis_of(const SizeRange::Bounds& size) const {
    const auto& axes = model_.tensors.axes;
    return int(std::ranges::find(axes, size.name, &tiling::AxisInfo::name) - axes.begin());
  }

  const tiling::Estimator::Geometries& geometries_of(int config) {
    if (!known_.contains(config))
      known_.emplace(config, estimator_.geometries_of(evidence_.configs[config].settings));
    return known_.at(config);
  }

  const Evidence& evidence_;
  const tiling::TileModel& model_;
  Settings problem_;
  tiling::Estimator estimator_;
  std::map<int, tiling::Estimator::Geometries> known_;
};

}  // namespace

std::unique_ptr<Guide> guide_for(const Evidence& evidence) {
  const auto* model = dynamic_cast<const tiling::TileModel*>(&evidence.workload.model());
  if (model == nullptr || evidence.device.kind != DeviceKind::gpu) return nullptr;
  auto guide = std::make_unique<TileGuide>(evidence, *model,
                                           evidence.domain.problem(evidence.domain.example()));
  return guide->is_of_use() ? std::move(guide) : nullptr;
}

}  // namespace hone::detail
