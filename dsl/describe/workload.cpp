#include "dsl/describe/workload.hpp"

#include <fmt/format.h>

#include "hone/dsl/error.hpp"
#include "support/reading.hpp"
#include "support/text.hpp"

namespace hone {
namespace {

/// Keeps a buffer's size in bytes, and sums of a few such sizes, within 64 bits.
constexpr std::int64_t max_argument_count = std::int64_t{1} << 56;

Settings overlay(const detail::WorkloadModel& model, const Settings& given,
                 const DeviceInfo& device) {
  const auto defaults = model.default_problem(device);
  Settings problem = defaults.value_or(Settings{});
  for (const auto& [name, value] : given) {
    if (const Setting* tag = model.tags.find(name)) {
      if (detail::lower(to_string(*tag)) == detail::lower(detail::trim(to_string(value)))) continue;
      throw UsageError(fmt::format("this is the workload for {}={}, not {}", name, to_string(*tag),
                                   to_string(value)));
    }
    if (std::ranges::find(model.fields, name, &detail::ProblemField::name) == model.fields.end()) {
      throw UsageError(fmt::format("the problem has no field '{}'; valid fields: {}", name,
                                   detail::join_names(model.fields)));
    }
    problem.set(name, value);
  }
  for (const detail::ProblemField& field : model.fields) {
    if (problem.find(field.name) != nullptr) continue;
    if (!std::holds_alternative<bool>(field.like)) {
      throw UsageError(fmt::format("the problem needs a value for '{}'", field.name));
    }
    problem.set(field.name, false);
  }
  return problem;
}

}  // namespace

Workload::Workload(const detail::WorkloadModel* model) : model_(model) {}

Settings Workload::problem(const Settings& given, const DeviceInfo& device) const {
  return detail::reading(name(), [&] {
    Settings problem = model_->tags;
    for (const auto& [name, value] : model_->normalize(overlay(*model_, given, device))) {
      problem.set(name, value);
    }
    detail::argument_slots(*this, problem);
    return problem;
  });
}

DynamicSpace Workload::space(const Settings& problem, const DeviceInfo& device) const {
  DynamicSpace result;
  detail::reading(name(), [&] { model_->space(result, problem, device); });
  return result;
}

std::string Workload::source(const Settings& problem, const Settings& config,
                             const DeviceInfo& device) const {
  const DynamicSpace configs = space(problem, device);
  const Settings whole = detail::reading(name(), [&] { return configs.complete(config); });
  return detail::join(
      detail::make_plan(*this, problem, whole, device).kernels,
      [](const detail::Kernel& kernel) { return kernel.source.text; }, "\n");
}

namespace detail {

WorkloadModel::WorkloadModel() = default;
WorkloadModel::~WorkloadModel() = default;

std::optional<Settings> WorkloadModel::default_problem(const DeviceInfo&) const { return {}; }
Settings WorkloadModel::normalize(const Settings& problem) const { return problem; }
std::optional<Work> WorkloadModel::work(const Settings&) const { return {}; }
std::optional<std::vector<double>> WorkloadModel::shape(const Settings&) const { return {}; }
void WorkloadModel::inputs(const Settings&, std::span<const HostView>) const {}
std::optional<Tolerance> WorkloadModel::reference(const Settings&,
                                                  std::span<const HostView>) const {
  return {};
}
void WorkloadModel::reference_plan(Plan&, const Settings&) const {}
std::optional<Tolerance> WorkloadModel::tolerance_of(std::size_t) const { return std::nullopt; }
const WorkloadModel* WorkloadModel::open(const Settings&, Settings&) const { return nullptr; }
bool WorkloadModel::run(const Settings&, Run&) const { return false; }
std::string WorkloadModel::reference_version() const { return ""; }
Judgement WorkloadModel::judge(const Settings&, std::span<const std::string>) const { return {}; }
std::string WorkloadModel::portable_launch(const Settings&, const DeviceInfo&) const { return ""; }
TypedProblem WorkloadModel::typed_problem(const Settings& problem) const {
  return {std::make_shared<Settings>(problem),
          [](const void* object) { return *static_cast<const Settings*>(object); }};
}
std::vector<SizeRange> WorkloadModel::ranges(const DeviceInfo&) const { return {}; }

void WorkloadModel::add_field(const char* field, const Setting& like,
                              const std::vector<std::string>* choices) {
  fields.push_back({field, like, choices != nullptr ? *choices : std::vector<std::string>{}});
}

void WorkloadModel::add_parameter(Type type, Role role) { signature.push_back({"", type, role}); }

std::vector<Slot> argument_slots(const Workload& workload, const Settings& problem) {
  std::vector<Slot> slots = workload.model().signature;
  const Arguments arguments = workload.model().arguments(problem);
  if (arguments.size() != slots.size()) {
    throw UsageError(fmt::format("arguments() lists {} arguments, but plan() takes {}",
                                 arguments.size(), slots.size()));
  }
  for (std::size_t i = 0; i < slots.size(); ++i) {
    if (arguments[i].count < 0 || arguments[i].count > max_argument_count) {
      throw UsageError(fmt::format("'{}' would have {} elements; the valid range is 0 to 2^56",
                                   arguments[i].name, arguments[i].count));
    }
    slots[i].name = arguments[i].name;
    slots[i].count = slots[i].role == Role::scalar ? 1 : arguments[i].count;
  }
  return slots;
}

PlanData make_plan(const Workload& workload, const Settings& problem, const Settings& config,
                   const DeviceInfo& device, const TraceOptions& options) {
  Plan plan(device, argument_slots(workload, problem), options);
  workload.model().plan(plan, problem, config);
  return std::move(plan).data();
}

PlanData make_reference_plan(const Workload& workload, const Settings& problem,
                             const DeviceInfo& device, const TraceOptions& options) {
  if (!workload.model().has_reference_plan) {
    const DynamicSpace space = workload.space(problem, device);
    return make_plan(workload, problem, space.config(space.default_point()), device, options);
  }
  Plan plan(device, argument_slots(workload, problem), options);
  workload.model().reference_plan(plan, problem);
  return std::move(plan).data();
}

Work work_of(const Workload& workload, const Settings& problem) {
  if (const auto own = workload.model().work(problem)) return *own;
  Work work;
  for (const Slot& slot : argument_slots(workload, problem)) {
    if (slot.role == Role::scalar) continue;
    work.bytes += static_cast<double>(slot.bytes()) * (slot.role == Role::in_out ? 2 : 1);
  }
  return work;
}

std::string describe(const Workload& workload, const Settings& problem) {
  return workload.name() + " " + to_string(problem);
}

}  // namespace detail
}  // namespace hone
