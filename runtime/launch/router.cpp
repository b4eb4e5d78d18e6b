#include "runtime/launch/router.hpp"

#include <algorithm>

#include "dsl/describe/coordinates.hpp"
#include "hone/dsl/error.hpp"
#include "runtime/launch/fronts.hpp"
#include "runtime/launch/neighbours.hpp"
#include "runtime/launch/tensor_checks.hpp"

namespace hone::detail {
namespace {

/// When there are more, all are forgotten. Each then costs a lookup again, but no trace.
constexpr std::size_t most_cells = 1 << 16;

std::uint64_t hash_of(std::span<const std::int64_t> words) {
  std::uint64_t hash = 0;
  for (const std::int64_t word : words) hash = (hash + std::uint64_t(word)) * mix_step;
  return hash;
}

std::span<const std::int64_t> symbols_in(const ProblemKey& key) {
  return {reinterpret_cast<const std::int64_t*>(key.words.data()), key.words.size()};
}

}  // namespace

/// One launch, and what has been found for it.
// NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): clearing `room` would slow every launch.
struct Router::Call {
  Call(Context& on, const ProblemKey& of, Recent& slot, RawArguments given)
      : context(on), key(of), recent(slot), arguments(given) {}

  [[nodiscard]] FormulaValues numbers() const {
    return {room.data(), traced->plan.formulas.steps.size()};
  }

  Context& context;
  const ProblemKey& key;
  Recent& recent;
  RawArguments arguments;
  std::shared_ptr<TracedPlan> traced;
  Chooser::Counter* counter = nullptr;
  /// Whether no earlier config was passed over for these arguments.
  bool suits_any_arguments = true;
  FormulaRoom room;
};

Router::Router(std::shared_ptr<Chooser> chooser)
    : chooser_(std::move(chooser)),
      model_(chooser_->workload.model()),
      tiles_(dynamic_cast<const tiling::TileModel*>(&model_)) {}

bool Router::launch(const Stream& stream, const ProblemKey& key, std::uint64_t hash,
                    RawArguments arguments) {
  Call call(stream.device().context(), key, recent_[mix_bits(hash) % recent_.size()], arguments);
  if (!recall(call) || !suits_arguments(call)) {
    if (!chooser_->may_reuse_plans(call.context.info)) return false;
    Coordinates place;
    try {
      model_.locate(key.problem, place);
    } catch (const UsageError&) {
      return false;  // The binding's message names the workload.
    }
    if (tiles_ != nullptr) refuse_repeats(*tiles_, symbols_in(key));
    if (!follow(call, place) && !learn(call, place)) return false;
    if (!chooser_->options.record.empty() && !chooser_->options.pinned)
      call.counter = chooser_->counter(problem_of(chooser_->workload, key, call.context.info));
    if (call.suits_any_arguments) remember(call);
  }
  if (call.counter != nullptr) call.counter->fetch_add(1, std::memory_order_relaxed);
  call.traced->executable().call(stream.native(), arguments, call.numbers());
  return true;
}

bool Router::recall(Call& call) {
  const std::scoped_lock lock(mutex_);
  const Recent& recent = call.recent;
  if (recent.context != &call.context || !std::ranges::equal(recent.words, call.key.words))
    return false;
  call.traced = recent.traced;
  call.counter = recent.counter;
  std::ranges::copy(recent.numbers, call.room.begin());
  return true;
}

void Router::remember(const Call& call) {
  std::shared_ptr<TracedPlan> traced = call.traced;
  const std::scoped_lock lock(mutex_);
  Recent& recent = call.recent;
  recent.context = &call.context;
  recent.words.assign(call.key.words.begin(), call.key.words.end());
  recent.traced.swap(traced);
  recent.numbers.assign(call.numbers().begin(), call.numbers().end());
  recent.counter = call.counter;
}

bool Router::suits_arguments(const Call& call) const {
  if (call.traced->quick_check.passes(call.arguments, call.numbers())) return true;
  const PlanData outline = call.traced->outline(call.numbers());
  check_arguments(model_.name, outline.slots, call.context, call.arguments);
  if (tiles_ == nullptr) return meets_assumptions(outline, call.arguments);
  refuse_overlaps(*tiles_, symbols_in(call.key), outline.slots, call.arguments);
  return true;
}

/// Takes the first config of the route that applies, as the lookup would. False if that needs a
/// trace, or lies past the route's end.
bool Router::follow(Call& call, const Coordinates& place) {
  const std::span symbols(place.symbols.data(), place.symbol_count);
  call.suits_any_arguments = true;
  const std::scoped_lock lock(mutex_);
  const Route* route = route_of(on_device(call.context), place);
  if (route == nullptr) return false;
  for (const Stop& stop : *route) {
    if (!model_.admits(call.key.problem, stop.config.get(), call.context.info)) continue;
    call.traced = stop.plans->serving(symbols, call.room);
    if (!call.traced) return false;
    if (!call.traced->can_load) continue;
    if (suits_arguments(call)) return true;
    call.suits_any_arguments = false;
  }
  return false;
}

bool Router::learn(Call& call, const Coordinates& place) {
  const auto with_route = [&](const auto& use) {
    const std::scoped_lock lock(mutex_);
    OnDevice& device = on_device(call.context);
    Route* route = route_of(device, place);
    if (route != nullptr) use(device, *route);
    return route != nullptr;
  };
  if (!with_route([](OnDevice&, Route&) {})) return false;
  const Settings problem = problem_of(chooser_->workload, call.key, call.context.info);
  // Without the arguments first, so that one that is null or too small is named as such.
  for (const RawArguments given : {RawArguments{}, call.arguments}) {
    const Found found =
        chooser_->find(call.context, problem, tiles_ != nullptr ? RawArguments{} : given,
                       {place.symbols.data(), place.symbol_count});
    if (found.route.empty() || found.plan.baked) return false;
    Route learnt;
    try {
      for (const Settings& config : found.route)
        learnt.push_back({model_.typed_config(config), &chooser_->plans_of(call.context, config)});
    } catch (const UsageError&) {
      return false;  // A stored config is from a time when the workload had other parameters.
    }
    with_route([&](OnDevice& device, Route& route) {
      route = std::move(learnt);
      const Match match = found.choice.match;
      const bool has_read_others =
          match != Match::pinned && match != Match::range && match != Match::nearest;
      if (has_read_others && !std::exchange(device.has_other_devices_entries, true))
        add_entries(device, similar_devices(call.context.info, chooser_->catalog.all()));
    });
    chooser_->announce(problem, found);
    if (follow(call, place)) return true;
  }
  return false;
}

Router::OnDevice& Router::on_device(Context& context) {
  const auto found = std::ranges::find(devices_, &context, &OnDevice::context);
  if (found != devices_.end()) return *found;
  OnDevice device{&context};
  if (!chooser_->options.pinned) {
    const Catalog::Files files = chooser_->catalog.of_device(context.info);
    add_entries(device, files);
    device.ranges = stored_ranges(chooser_->workload, files);
  }
  for (const StoredRange& range : device.ranges)
    device.leaves.emplace_back(range.tuned->selector.nodes.size());
  return devices_.emplace_back(std::move(device));
}

void Router::add_entries(OnDevice& device, const Catalog::Files& files) const {
  const auto add = [&](const Settings& problem) {
    const auto has = [&](const Settings::Item& tag) {
      const Setting* own = problem.find(tag.name);
      return own != nullptr && same_value(*own, tag.value);
    };
    if (!std::ranges::all_of(model_.tags, has)) return;
    try {
      const Coordinates place = model_.coordinates(problem);
      device.entries.insert(hash_of({place.fields.data(), model_.fields.size()}));
    } catch (const UsageError&) {
      return;  // No launch has that problem.
    }
  };
  for (const auto& file : files) {
    for (const TunedEntry& entry : file->entries) add(entry.problem);
    for (const TunedEntry& entry : picks_from(*file, chooser_->options)) add(entry.problem);
  }
}

Router::Route* Router::route_of(OnDevice& device, const Coordinates& place) const {
  const std::size_t count = model_.fields.size();
  if (device.entries.contains(hash_of({place.fields.data(), count}))) return nullptr;
  for (std::size_t i = 0; i < device.ranges.size(); ++i) {
    const auto& [file, tuned, placed] = device.ranges[i];
    if (placed.contains(place)) return &device.leaves[i][placed.select(tuned->selector, place)];
  }
  std::array<std::int64_t, most_range_fields> words;
  for (std::size_t i = 0; i < count; ++i)
    words[i] = model_.fields[i].is_size() ? coarse(place.fields[i]) : place.fields[i];
  const std::span fields(words.data(), count);
  if (device.cells.size() > most_cells) device.cells.clear();
  Cell& cell = device.cells[hash_of(fields)];
  if (!std::ranges::equal(cell.fields, fields)) cell = {{fields.begin(), fields.end()}, {}};
  return &cell.route;
}

Settings problem_of(const Workload& workload, const ProblemKey& key, const DeviceInfo& device) {
  if (key.settings != nullptr) return workload.problem(key.settings(key.problem), device);
  const auto& tiles = dynamic_cast<const tiling::TileModel&>(workload.model());
  return workload.problem(tiles.problem_of(symbols_in(key)), device);
}

}  // namespace hone::detail
