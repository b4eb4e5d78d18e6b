#include "tuner/ranges/guide.hpp"

#include "dsl/tiles/model/model.hpp"
#include "dsl/tiles/schedule/estimate.hpp"

namespace hone::detail {
namespace {

class TileGuide final : public Guide {
 public:
  TileGuide(const Evidence& evidence, const tiling::TileModel& model, Settings any_problem)
      : evidence_(evidence), model_(model), problem_(std::move(any_problem)) {
    find_form();
  }

  [[nodiscard]] bool is_of_use() const { return !form_->estimator.is_empty(); }

  std::vector<double> times(const Sizes& sizes, std::span<const int> configs) override {
    for (std::size_t i = 0; i < sizes.size(); ++i)
      problem_.set(evidence_.domain.range.sizes[i].name, sizes[i]);
    find_form();
    std::vector<double> found;
    found.reserve(configs.size());
    for (const int config : configs)
      found.push_back(form_->estimator.time(geometries_of(*form_, config)));
    return found;
  }

  std::vector<Sizes> tiles_of(int config) override {
    std::vector<Sizes> tiles;
    for (auto& [outline, form] : forms_) {
      const auto& geometries = geometries_of(form, config);
      if (geometries.empty()) continue;
      Sizes& tile = tiles.emplace_back();
      for (const SizeRange::Bounds& size : evidence_.domain.range.sizes)
        tile.push_back(tiling::dealt_extent(geometries[0], axis_of(size)));
    }
    return tiles;
  }

 private:
  /// A kernel changes with the sizes if its body asks for them, or holds an axis whole.
  struct Form {
    Form(const std::shared_ptr<const tiling::Program>& program, const DeviceInfo& device,
         const Sizes& sizes)
        : estimator(program, device, sizes) {}

    tiling::Estimator estimator;
    std::map<int, tiling::Estimator::Geometries> known;
  };

  /// Programs count as one if they have the same launches and spans, and their whole ones are held
  /// at the same extents.
  void find_form() {
    if (!program_ || program_->goes_by_sizes)
      program_ = model_.program_on(problem_, evidence_.device);
    const Sizes sizes = tiling::sizes_of_axes(*program_, model_.axis_sizes(problem_));
    std::vector<int> outline{int(program_->launches.size())};
    for (const tiling::SpanInfo& span : program_->spans) {
      outline.push_back(span.axis);
      if (span.extent.kind == tiling::ExtentRule::Kind::whole)
        outline.push_back(tiling::whole_extent(sizes[span.axis]));
    }
    form_ = &forms_.try_emplace(outline, program_, evidence_.device, sizes).first->second;
    form_->estimator.resize(sizes);
  }

  [[nodiscard]] int axis_of(const SizeRange::Bounds& size) const {
    const auto& axes = model_.tensors.axes;
    return int(std::ranges::find(axes, size.name, &tiling::AxisInfo::name) - axes.begin());
  }

  const tiling::Estimator::Geometries& geometries_of(Form& form, int config) const {
    if (!form.known.contains(config))
      form.known.emplace(config, form.estimator.geometries_of(evidence_.configs[config].settings));
    return form.known.at(config);
  }

  const Evidence& evidence_;
  const tiling::TileModel& model_;
  Settings problem_;
  std::shared_ptr<const tiling::Program> program_;
  std::map<std::vector<int>, Form> forms_;
  /// That of `problem_`.
  Form* form_ = nullptr;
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
