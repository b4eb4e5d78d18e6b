#include "hone/dynamic/launcher.hpp"

#include <fmt/format.h>

#include "dsl/tiles/model/model.hpp"
#include "hone/dsl/error.hpp"
#include "runtime/dynamic/launcher_state.hpp"
#include "runtime/dynamic/source_model.hpp"
#include "support/text.hpp"

namespace hone {
namespace {

using TileArguments = boost::container::small_vector<detail::TileArgument, 8>;

TileArguments tile_arguments(dynamic::Values values, detail::RawArguments raw) {
  TileArguments all(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!raw.empty()) all[i].raw = raw[i];
    if (const auto* array = std::get_if<dynamic::Array>(&values[i]))
      all[i] = {all[i].raw, &array->shape, &array->strides};
  }
  return all;
}

std::uint64_t word_of_setting(const Setting& value) {
  return std::visit([](const auto& held) { return detail::key_word(held); }, value);
}

/// -1 for what is not an array.
std::int64_t size_of_value(const dynamic::Value& value) {
  const auto* array = std::get_if<dynamic::Array>(&value);
  return array != nullptr ? array->size() : -1;
}

}  // namespace

namespace detail {

UntypedKernel::UntypedKernel(const TileDefinition& defined, LaunchOptions options)
    : AnyKernel(defined) {
  configure(std::move(options));
}

void UntypedKernel::launch(const Stream& stream, dynamic::Values values, RawArguments raw) const {
  const TileArguments arguments = tile_arguments(values, raw);
  launch_untyped(stream, {arguments.data(), arguments.size()});
}

Settings UntypedKernel::problem(Device device, dynamic::Values values) const {
  const TileArguments arguments = tile_arguments(values, {});
  return problem_untyped(device, {arguments.data(), arguments.size()});
}

std::vector<std::int64_t> UntypedKernel::shape(std::size_t position, dynamic::Values values) const {
  const std::vector<tiles::Declaration>& declared = definition().arguments;
  const auto size_along = [&](const std::string& axis) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      const auto* array = std::get_if<dynamic::Array>(&values[i]);
      const std::vector<std::string>& axes = declared[i].axes;
      const auto found = std::ranges::find(axes, axis);
      if (array == nullptr || found == axes.end()) continue;
      if (array->shape.rank() == axes.size()) return array->shape[found - axes.begin()];
      throw UsageError(fmt::format("{}: '{}' has the axes ({}), but {} sizes are given",
                                   definition().name, declared[i].name, join(axes),
                                   array->shape.rank()));
    }
    throw UsageError(fmt::format("{}: '{}' must be given, since no other array has its axis '{}'",
                                 definition().name, declared[position].name, axis));
  };
  std::vector<std::int64_t> sizes;
  std::ranges::transform(declared.at(position).axes, std::back_inserter(sizes), size_along);
  return sizes;
}

}  // namespace detail

namespace dynamic {

Launcher::State::State(const Workload& launched, LaunchOptions options) : workload(launched) {
  const auto portable = detail::portable_arguments(workload);
  for (const detail::Slot& slot : workload.model().signature) {
    parameters.push_back(
        {slot.type, slot.role != detail::Role::scalar, slot.is_read(), slot.is_written(),
         portable.empty() ? slot.is_written() : portable[parameters.size()].is_output});
  }
  const auto* model = dynamic_cast<const tiling::TileModel*>(&workload.model());
  if (model == nullptr) {
    own_binder.emplace(workload, std::move(options));
    return;
  }
  tiles.emplace(*model->definition, std::move(options));
  for (std::size_t i = 0; i < parameters.size(); ++i)
    tensors.push_back({model->definition->arguments[i].name, parameters[i]});
}

void Launcher::State::check_counts(Values values, const Settings& fields) const {
  if (values.size() != parameters.size()) {
    throw UsageError(fmt::format(
        "{} takes {}{}, not {}", workload.name(), detail::counted(parameters.size(), "argument"),
        tiles ? " (" + detail::join_names(tensors) + ")" : "", values.size()));
  }
  if (tiles && !fields.empty()) {
    throw UsageError(fmt::format("{}: its problem follows from its arrays, so it takes no '{}'",
                                 workload.name(), fields.begin()->name));
  }
}

Settings Launcher::State::whole_problem(Device device, Values values,
                                        const Settings& fields) const {
  const auto& all = workload.model().fields;
  const auto is_open = [&](const detail::ProblemField& field) {
    return field.is_size() && fields.find(field.name) == nullptr;
  };
  const auto size = std::ranges::find_if(all, &detail::ProblemField::is_size);
  if (std::ranges::count_if(all, is_open) != 1 || !is_open(*size))
    return workload.problem(fields, device.info());

  // The size is that of some array. If none suits them all, the best one gives the clearest error.
  std::optional<Settings> best;
  std::size_t most = 0;
  std::exception_ptr refusal;
  for (const Value& value : values) {
    if (size_of_value(value) < 0) continue;
    Settings guess = fields;
    guess.set(size->name, size_of_value(value));
    try {
      guess = workload.problem(guess, device.info());
    } catch (const UsageError&) {
      refusal = std::current_exception();
      continue;
    }
    const Arguments arguments = workload.model().arguments(guess);
    std::size_t suited = 0;
    for (std::size_t i = 0; i < values.size(); ++i)
      suited += arguments[i].count == size_of_value(values[i]) ? 1 : 0;
    if (best && suited <= most) continue;
    best = std::move(guess);
    most = suited;
  }
  if (!best && refusal) std::rethrow_exception(refusal);
  return best ? *best : workload.problem(fields, device.info());
}

std::shared_ptr<const detail::ResolvedProblem> Launcher::State::resolve(Device device,
                                                                        Values values,
                                                                        const Settings& fields) {
  std::uint64_t sizes = 0;
  for (const Value& value : values) sizes = random_bits(sizes, size_of_value(value));
  std::uint64_t hash = sizes;
  for (const auto& field : fields) hash = random_bits(hash, word_of_setting(field.value));
  auto& place = recent_[hash % recent_.size()];
  {
    const std::scoped_lock lock(mutex_);
    if (place && place->sizes_hash == sizes && place->device == device && place->fields == fields)
      return place;
  }

  const detail::WorkloadModel& model = workload.model();
  detail::ResolvedProblem made{device, fields, sizes, whole_problem(device, values, fields)};
  made.typed = model.typed_problem(made.whole);
  for (const auto& field : made.whole) made.words.push_back(word_of_setting(field.value));
  const auto portable = detail::portable_arguments(workload);
  for (Argument& argument : model.arguments(made.whole)) {
    const std::size_t i = made.wanted.size();
    detail::Wanted& wanted = made.wanted.emplace_back(
        detail::Wanted{std::move(argument.name), parameters.at(i), argument.count});
    if (!portable.empty()) {
      wanted.shape = portable[i].shape;
      wanted.is_column_major = portable[i].is_column_major;
      wanted.most = portable[i].value;
    }
  }
  const std::scoped_lock lock(mutex_);
  return place = std::make_shared<const detail::ResolvedProblem>(std::move(made));
}

Launcher::Launcher(const Workload& workload, LaunchOptions options)
    : state_(std::make_shared<State>(workload, std::move(options))) {}

const std::string& Launcher::name() const { return state_->workload.name(); }
const Settings& Launcher::tags() const { return state_->workload.model().tags; }
const std::vector<Launcher::Parameter>& Launcher::parameters() const { return state_->parameters; }
LaunchOptions Launcher::options() const { return state_->binder().options(); }
void Launcher::configure(LaunchOptions options) const {
  state_->binder().configure(std::move(options));
}

void Launcher::operator()(const Stream& stream, Values arguments, const Settings& fields) const {
  state_->check_counts(arguments, fields);
  if (const auto& tiles = state_->tiles) {
    const detail::DeviceArguments placed(name(), stream, state_->tensors, arguments);
    tiles->launch(stream, arguments, placed.raw());
    return placed.copy_back();
  }
  const auto resolved = state_->resolve(stream.device(), arguments, fields);
  const detail::DeviceArguments placed(name(), stream, resolved->wanted, arguments);
  state_->binder().launch(stream,
                          {resolved->words, resolved->typed.object.get(), resolved->typed.settings},
                          placed.raw());
  placed.copy_back();
}

Settings Launcher::problem(Device device, Values arguments, const Settings& fields) const {
  state_->check_counts(arguments, fields);
  if (const auto& tiles = state_->tiles) {
    detail::check_values(name(), state_->tensors, arguments);
    return tiles->problem(device, arguments);
  }
  const auto resolved = state_->resolve(device, arguments, fields);
  detail::check_values(name(), resolved->wanted, arguments, true);
  return resolved->whole;
}

std::vector<std::int64_t> Launcher::shape(std::size_t position, Device device, Values arguments,
                                          const Settings& fields) const {
  state_->check_counts(arguments, fields);
  if (const auto& tiles = state_->tiles) {
    detail::check_values(name(), state_->tensors, arguments, true);
    return tiles->shape(position, arguments);
  }
  return {
      state_->workload.model().arguments(problem(device, arguments, fields)).at(position).count};
}

Choice Launcher::look_up(Device device, const Settings& problem) const {
  return state_->binder().look_up(device, state_->workload.problem(problem, device.info()));
}

}  // namespace dynamic
}  // namespace hone
