#include "runtime/execute/executable.hpp"

#include <fmt/format.h>

#include <utility>

#include "dsl/hardware/backends.hpp"
#include "hone/dsl/error.hpp"
#include "runtime/source/signature.hpp"
#include "support/text.hpp"

namespace hone::detail {
namespace {

constexpr std::array standard_stages = {prepare_stage, main_stage, finish_stage};

/// A graph may be replayed at any time, so the memory that it uses is never freed.
void keep_for_good(const std::vector<std::shared_ptr<void>>& buffers) {
  static std::mutex mutex;
  static auto& kept = *new std::vector<std::shared_ptr<void>>;
  const std::scoped_lock lock(mutex);
  kept.insert(kept.end(), buffers.begin(), buffers.end());
}

}  // namespace

Executable::Executable(Context& context, PlanData plan, Functions functions,
                       std::int64_t guard_bytes)
    : context_(context),
      plan_(std::move(plan)),
      functions_(std::move(functions)),
      guard_bytes_(guard_bytes),
      has_buffers_(std::ranges::any_of(plan_.slots, [&](const Slot& slot) {
        return !slot.is_argument() && (slot.bytes() + guard_bytes > 0 || slot.formula >= 0);
      })) {
  for (const std::string_view name : standard_stages) {
    const auto found = std::ranges::find(plan_.stages, name, &Stage::name);
    if (found != plan_.stages.end()) call_stages_.push_back(&*found);
  }
  for (const Stage& stage : plan_.stages) {
    for (const Launch& launch : stage.launches) {
      if (plan_.kernels[launch.kernel].source.hand_written && launch.symbol.empty())
        check_signature(plan_, launch, *functions_[launch.kernel]);
      const auto maps = std::ranges::count(launch.arguments, LaunchArgument::Kind::tensor_map,
                                           &LaunchArgument::kind);
      if (std::cmp_greater(maps, max_tensor_maps)) {
        throw DeviceError(fmt::format("{}: {} tensor maps are above the limit of {}",
                                      plan_.kernels[launch.kernel].source.name, maps,
                                      max_tensor_maps));
      }
      if (launch.arguments.size() <= max_kernel_arguments) continue;
      throw DeviceError(fmt::format("{}: {} arguments are above the limit of {}",
                                    plan_.kernels[launch.kernel].source.name,
                                    launch.arguments.size(), max_kernel_arguments));
    }
  }
  // A bound plan lives long, and needs its source no more.
  for (Kernel& kernel : plan_.kernels) kernel.drop_source();
  if (has_buffers_) allocate(workspaces_.emplace_back(), {}, {});
}

void Executable::allocate(Workspace& own, const Buffers& tables, FormulaValues numbers) const {
  Buffers buffers(plan_.slots.size());
  std::vector<std::int64_t> room(buffers.size());
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    const Slot& slot = plan_.slots[i];
    if (slot.is_argument()) continue;
    room[i] = value_of(slot.formula, slot.count, numbers);
    if (slot.role == Role::table && !tables.empty()) {
      buffers[i] = tables[i];
      continue;
    }
    const std::int64_t bytes = room[i] * size_of(slot.type);
    buffers[i] = context_.allocate(std::max<std::int64_t>(bytes + guard_bytes_, 1));
    if (slot.role != Role::scratch) context_.initialize({buffers[i].get()}, slot.data, bytes);
  }
  own.buffers = std::move(buffers);
  own.room = std::move(room);
}

Executable::Workspace& Executable::workspace(void* stream) {
  const void* identity = context_.stream_identity(stream);
  for (Workspace& workspace : workspaces_) {
    if (workspace.claimed && workspace.stream != identity) continue;
    workspace.claimed = true;
    workspace.stream = identity;
    return workspace;
  }
  Workspace fresh{.stream = identity, .claimed = true};
  allocate(fresh, workspaces_[0].buffers, {});
  return workspaces_.emplace_back(std::move(fresh));
}

/// A graph may be replayed on any stream, beside other graphs and plain launches, so it keeps the
/// buffers that it was captured with and what follows gets new ones. A plan with several stages is
/// the exception: its scratch carries results from one call to the next.
void Executable::hand_over(Workspace& own, std::uint64_t capture, FormulaValues numbers) const {
  const bool has_stages = plan_.stages.size() > 1;
  if (own.capture != 0 && has_stages) return;
  if (own.capture != 0) allocate(own, own.buffers, numbers);
  if (capture != 0) keep_for_good(own.buffers);
  own.capture = capture;
}

void Executable::grow(Workspace& own, FormulaValues numbers) const {
  for (std::size_t i = 0; i < own.room.size(); ++i) {
    const Slot& slot = plan_.slots[i];
    const std::int64_t count = value_of(slot.formula, slot.count, numbers);
    if (slot.is_argument() || count <= own.room[i]) continue;
    // Sizes that creep up must not allocate at every call.
    const std::int64_t room = count + count / 4;
    own.buffers[i] = context_.allocate(room * size_of(slot.type));
    if (slot.role == Role::counters)
      context_.initialize({own.buffers[i].get()}, {}, room * size_of(slot.type));
    own.room[i] = room;
    if (own.capture != 0) keep_for_good({own.buffers[i]});
  }
}

Address Executable::scratch(void* stream, int slot) {
  const std::scoped_lock lock(mutex_);
  return {has_buffers_ ? workspace(stream).buffers[slot].get() : nullptr};
}

Resources Executable::resources() const {
  Resources all;
  const auto keep_most = [](std::optional<std::int64_t>& most, std::optional<std::int64_t> own) {
    most = std::max(most, own);
  };
  for (const Launch& each : std::ranges::find(plan_.stages, main_stage, &Stage::name)->launches) {
    const Resources own = functions_[each.kernel]->resources();
    keep_most(all.registers, own.registers);
    keep_most(all.shared_bytes, own.shared_bytes);
    keep_most(all.spill_bytes, own.spill_bytes);
    if (own.occupancy) all.occupancy = std::min(all.occupancy.value_or(1), *own.occupancy);
  }
  return all;
}

void Executable::fill_symbol(void* stream, const Launch& launch, Address from) const {
  const Slot& slot = plan_.slots[launch.arguments[0].slot];
  const auto variable = functions_[launch.kernel]->variable(launch.symbol);
  if (!variable)
    throw DeviceError(
        fmt::format("the source has no __constant__ or __device__ variable '{}'", launch.symbol));
  // A buffer may be sized for the largest config, and this one's variable be smaller.
  context_.copy(stream, variable->first, from, std::min(slot.bytes(), variable->second));
}

void Executable::launch(const Call& call, const Launch& launch, const Buffers* buffers) const {
  const auto& [stream, arguments, numbers, stopwatch, around_main] = call;
  const auto blocks = [&](int i) {
    return value_of(launch.grid_formulas[i], launch.grid[i], call.numbers);
  };
  const std::array grid{blocks(0), blocks(1), blocks(2)};
  if (grid[0] == 0 || grid[1] == 0 || grid[2] == 0) return;
  const bool offsets_apart = !traits_of(context_.info.backend).has_pointers;
  std::array<std::uint64_t, max_kernel_arguments> values;
  std::array<EncodedTensorMap, max_tensor_maps> maps;
  std::uint64_t* value = values.data();
  EncodedTensorMap* map = maps.data();
  for (const LaunchArgument& argument : launch.arguments) {
    if (argument.slot < 0 || argument.kind == LaunchArgument::Kind::constant) {
      *value++ = argument.bytes > 8
                     ? reinterpret_cast<std::uintptr_t>(argument.wide.data())
                     : value_of(argument.formula, std::int64_t(argument.bits), numbers);
      continue;
    }
    const auto slot = static_cast<std::size_t>(argument.slot);
    const Address address = slot < arguments.size()
                                ? arguments[slot].address
                                : Address{buffers != nullptr ? (*buffers)[slot].get() : nullptr};
    if (argument.kind == LaunchArgument::Kind::buffer) {
      if (!launch.symbol.empty()) return fill_symbol(stream, launch, address);
      if (offsets_apart && address.offset != 0 &&
          plan_.kernels[launch.kernel].source.hand_written) {
        throw UsageError(fmt::format(
            "'{}' starts inside its buffer, which a hand-written {} kernel cannot be told",
            plan_.slots[slot].name, traits_of(context_.info.backend).title));
      }
      *value++ =
          reinterpret_cast<std::uintptr_t>(address.memory) + (offsets_apart ? 0 : address.offset);
    } else if (argument.kind == LaunchArgument::Kind::offset) {
      *value++ = address.offset / size_of(plan_.slots[slot].type);
    } else if (argument.kind == LaunchArgument::Kind::tensor_map) {
      context_.encode(*map, argument.recipe, plan_.slots[slot].type, address, numbers);
      *value++ = reinterpret_cast<std::uintptr_t>(map++);
    } else {
      *value++ = address.offset;
    }
  }
  functions_[launch.kernel]->launch(stream, grid, launch.arguments, values.data(), stopwatch);
}

void Executable::launch_as_lap(Call call, const Stage& stage, const Buffers* buffers) const {
  call.stopwatch = call.around_main;
  call.stopwatch->start(call.stream);
  for (const Launch& each : stage.launches) launch(call, each, buffers);
  call.stopwatch->stop(call.stream);
}

void Executable::queue(const Call& call, std::span<const Stage* const> stages,
                       std::int64_t repeats) {
  // Held to the end: two threads on one stream share its scratch, so they must not interleave.
  std::unique_lock lock(mutex_, std::defer_lock);
  const Buffers* buffers = nullptr;
  if (has_buffers_) {
    lock.lock();
    Workspace& own = workspace(call.stream);
    if (const std::uint64_t capture = context_.capture(call.stream); capture != own.capture)
      hand_over(own, capture, call.numbers);
    grow(own, call.numbers);
    buffers = &own.buffers;
  }
  for (std::int64_t repeat = 0; repeat < repeats; ++repeat) {
    for (const Stage* stage : stages) {
      if (call.around_main != nullptr && stage->name == main_stage) [[unlikely]] {
        launch_as_lap(call, *stage, buffers);
        continue;
      }
      for (const Launch& each : stage->launches) launch(call, each, buffers);
    }
  }
}

void Executable::call(void* stream, RawArguments arguments, FormulaValues numbers) {
  queue({stream, arguments, numbers}, call_stages_, 1);
}

void Executable::call_timed(void* stream, RawArguments arguments, Stopwatch& stopwatch) {
  queue({stream, arguments, {}, nullptr, &stopwatch}, call_stages_, 1);
}

void Executable::run(void* stream, std::string_view stage, RawArguments arguments,
                     std::int64_t repeats, Stopwatch* stopwatch) {
  const auto found = std::ranges::find(plan_.stages, stage, &Stage::name);
  if (found != plan_.stages.end()) {
    return queue({stream, arguments, {}, stopwatch}, std::array<const Stage*, 1>{&*found}, repeats);
  }
  if (std::ranges::find(standard_stages, stage) != standard_stages.end()) return;
  throw UsageError(
      fmt::format("the plan has no stage '{}'; valid stages: {}", stage, join_names(plan_.stages)));
}

}  // namespace hone::detail
