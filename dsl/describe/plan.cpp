#include "hone/dsl/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "dsl/emit/emit.hpp"
#include "dsl/ir/passes.hpp"
#include "dsl/ir/size_parts.hpp"
#include "dsl/trace/trace.hpp"
#include "hone/dsl/error.hpp"

namespace hone {

using detail::fail;

namespace {

/// Far above any device's limit. It only keeps the arithmetic on a block's size from overflowing.
constexpr int max_block_threads = 1 << 20;
constexpr std::int64_t max_stage_launches = 100'000;
constexpr std::int64_t max_buffer_count = std::int64_t{1} << 56;

void check_block(Block block, Location where) {
  if (std::min({block.x, block.y, block.z}) < 1 ||
      double(block.x) * block.y * block.z > max_block_threads) {
    fail(where,
         fmt::format("a block of {} x {} x {} threads is not possible", block.x, block.y, block.z));
  }
}

void check_cluster(int cluster, detail::Size blocks, const DeviceInfo& device, Location where) {
  constexpr int most_blocks = 8;
  if (cluster < 1 || cluster > most_blocks || (cluster > 1 && blocks % cluster != 0)) {
    fail(where, fmt::format("a cluster has 1 to {} blocks and divides the grid of {}, unlike {}",
                            most_blocks, for_now(blocks), cluster));
  }
  if (cluster > 1 && !device.features().clusters)
    throw DeviceError(
        fmt::format("{}:{}: {} has no clusters", where.file, where.line, device.name));
}

/// The most by which a kernel's sizes may grow while its indices stay narrow, or 0 if they are not.
int widest_slack(detail::Ir& ir) {
  constexpr std::array slacks{1, 2, 4, 8, 32, 256, 4096};
  const auto* end =
      std::ranges::partition_point(slacks, [&](int slack) { return narrow_indices(ir, slack); });
  // The last proof that held has marked what must wrap.
  return end == slacks.begin() ? 0 : *(end - 1);
}

}  // namespace

struct Plan::State {
  DeviceInfo device;
  detail::TraceOptions options;
  detail::PlanData data;
  std::uint32_t owner = detail::new_owner();
  std::string stage{detail::main_stage};
  /// For each pair that was offered in place, whether a launch has used its written buffer.
  std::map<std::array<int, 2>, bool> offers;

  void review_offers(const detail::Ir& ir) {
    const auto uses = [&](int slot) {
      return std::ranges::count(ir.regions, slot, &detail::Region::slot) > 0;
    };
    for (auto& [pair, is_written] : offers) {
      if (is_written && uses(pair[1])) std::erase(data.in_place, pair);
      is_written |= uses(pair[0]);
    }
  }

  detail::Ir trace(std::string_view name, const detail::Launch& launch, Block block, int cluster,
                   const std::function<void()>& kernel, Location where) {
    detail::Trace trace(device, options, data, owner, where);
    trace.ir.name = name;
    trace.ir.block = {block.x, block.y, block.z};
    trace.ir.grid = launch.grid;
    std::ranges::transform(launch.grid_formulas, trace.ir.has_symbolic_grid.begin(),
                           [](int formula) { return formula >= 0; });
    trace.ir.cluster = cluster;
    kernel();
    detail::Ir ir = std::move(detail::Trace::current(where).ir);
    if (options.simplify) {
      number_values(ir);
      drop_dead_code(ir);
      order_values(ir);
    }
    validate(ir);
    return ir;
  }

  /// Whether 32-bit indices will do. The widest range of sizes for which they do becomes a
  /// condition of the plan. So does, for a wide kernel, that some smaller sizes get a trace of
  /// their own.
  bool narrows(detail::Ir& ir, const detail::SizeGrid& grid) {
    if (options.wide_index) return false;
    if (data.formulas.steps.empty()) return narrow_indices(ir);
    std::vector<detail::Size> sizes{grid.x, grid.y, grid.z};
    const auto note = [&](int formula, std::int64_t value) {
      sizes.push_back(detail::SizeParts::known(data.formulas, formula, value));
    };
    for (const auto& argument : ir.arguments) note(argument.formula, std::int64_t(argument.bits));
    for (const auto& region : ir.regions) {
      if (region.is_symbolic) note(data.slots[region.slot].formula, region.count);
    }
    const int slack = widest_slack(ir);
    for (const detail::Size& size : sizes) {
      const std::int64_t now = for_now(size);
      if (slack == 0) {
        static_cast<void>(size < now / 2);
      } else if (formula_of(size) >= 0) {
        static_cast<void>(size < std::min<std::int64_t>(now, 1) ||
                          size > detail::Size(std::max<std::int64_t>(now, 1)) * slack);
      }
    }
    return slack > 0;
  }

  detail::Stage& stage_named(std::string_view name) {
    auto found = std::ranges::find(data.stages, name, &detail::Stage::name);
    return found != data.stages.end()
               ? *found
               : data.stages.emplace_back(detail::Stage{std::string(name), {}});
  }

  detail::Stage& current_stage() { return stage_named(stage); }
};

Plan::Plan(DeviceInfo device, std::vector<detail::Slot> arguments, detail::TraceOptions options)
    : state_(std::make_unique<State>()) {
  state_->device = std::move(device);
  state_->options = options;
  state_->data.slots = std::move(arguments);
  for (detail::Slot& slot : state_->data.slots) slot.alignment = size_of(slot.type);
  state_->current_stage();
}

Plan::~Plan() = default;

const DeviceInfo& Plan::device() const { return state_->device; }
const detail::TraceOptions& Plan::trace_options() const { return state_->options; }

void Plan::launch(std::string_view name, Grid grid, Block block,
                  const std::function<void()>& kernel, const KernelOptions& options,
                  Location where) {
  launch(name, detail::SizeGrid{grid.x, grid.y, grid.z}, block, kernel, options, where);
}

void Plan::launch(std::string_view name, detail::SizeGrid grid, Block block,
                  const std::function<void()>& kernel, const KernelOptions& options,
                  Location where) {
  check_block(block, where);
  check_cluster(options.cluster, grid.x, state_->device, where);
  const std::array blocks{grid.x, grid.y, grid.z};
  const auto limits = state_->device.features().max_grid;
  detail::Launch added;
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    if (blocks.at(i) < 0) fail(where, "a grid's size cannot be negative");
    // Sizes on the other side of the limit need their own trace, for `check_limits` to judge.
    if (limits.at(i) > 0) static_cast<void>(blocks.at(i) > limits.at(i));
    added.grid.at(i) = for_now(blocks.at(i));
    added.grid_formulas.at(i) = formula_of(blocks.at(i));
  }
  auto ir = std::make_shared<detail::Ir>(
      state_->trace(name, added, block, options.cluster, kernel, where));
  ir->min_blocks = options.min_blocks;
  state_->review_offers(*ir);
  if (const std::string refusal = fence_refusal(*ir, state_->device);
      !refusal.empty() && !state_->options.any_fence) {
    throw DeviceError(refusal);
  }
  const bool narrow = state_->narrows(*ir, grid);
  detail::Emitted emitted = emit(*ir, state_->device, narrow, options, state_->data.slots);
  emitted.kernel.ir = {std::move(ir)};
  added.kernel = add(std::move(emitted.kernel));
  added.arguments = std::move(emitted.arguments);
  add(std::move(added));
}

int Plan::add(detail::Kernel kernel) {
  auto& kernels = state_->data.kernels;
  auto found = std::ranges::find(kernels, kernel);
  if (found == kernels.end()) found = kernels.insert(found, std::move(kernel));
  return static_cast<int>(found - kernels.begin());
}

void Plan::add(detail::Launch launch, std::string_view stage) {
  state_->stage_named(stage.empty() ? state_->stage : stage).launches.push_back(std::move(launch));
}

void Plan::include(std::string_view stage, int times, Location where) {
  const auto found = std::ranges::find(state_->data.stages, stage, &detail::Stage::name);
  if (found == state_->data.stages.end())
    fail(where, fmt::format("there is no stage '{}' yet", stage));
  const std::vector<detail::Launch> launches = found->launches;
  for (const auto& [pair, is_written] : state_->offers) {
    if (is_written && times > 0) std::erase(state_->data.in_place, pair);
  }
  auto& own = state_->current_stage().launches;
  if (times < 0 || std::ssize(own) + times * std::ssize(launches) > max_stage_launches) {
    fail(where, fmt::format("'{}' cannot be included {} times: a stage holds up to {} launches",
                            stage, times, max_stage_launches));
  }
  for (int i = 0; i < times; ++i) own.insert(own.end(), launches.begin(), launches.end());
}

detail::Slot& Plan::slot(detail::MemoryHandle handle, Location where) {
  if (handle.owner != state_->owner) fail(where, "this buffer or scalar belongs to another plan");
  return state_->data.slots.at(handle.index);
}

void Plan::set_baked() { state_->data.baked = true; }

void Plan::launch(std::string_view name, Threads threads, Block block,
                  const std::function<void()>& kernel, const KernelOptions& options,
                  Location where) {
  launch(name, detail::SizeThreads{threads.x, threads.y, threads.z}, block, kernel, options, where);
}

void Plan::launch(std::string_view name, detail::SizeThreads threads, Block block,
                  const std::function<void()>& kernel, const KernelOptions& options,
                  Location where) {
  check_block(block, where);
  if (threads.x < 0 || threads.y < 0 || threads.z < 0)
    fail(where, "a number of threads cannot be negative");
  const detail::SizeGrid grid{ceil_div(threads.x, block.x), ceil_div(threads.y, block.y),
                              ceil_div(threads.z, block.z)};
  launch(name, grid, block, kernel, options, where);
}

void Plan::stage(std::string_view name, const std::function<void()>& body, Location where) {
  if (state_->stage != detail::main_stage) fail(where, "stages cannot be nested");
  state_->stage = name;
  state_->current_stage();
  body();
  state_->stage = detail::main_stage;
}

detail::MemoryHandle Plan::handle(int position) const { return {state_->owner, position}; }

detail::MemoryHandle Plan::add_buffer(detail::Slot slot, detail::Size count, Location where) {
  slot.count = for_now(count);
  slot.formula = formula_of(count);
  if (count < 0 || count > max_buffer_count) {
    fail(where, fmt::format("the buffer '{}' cannot have {} elements", slot.name, slot.count));
  }
  slot.alignment = size_of(slot.type);
  state_->data.slots.push_back(std::move(slot));
  return handle(static_cast<int>(state_->data.slots.size() - 1));
}

void Plan::allow_in_place(detail::MemoryHandle written, detail::MemoryHandle read, Location where) {
  if (!state_->data.kernels.empty()) fail(where, "allow_in_place() comes before the first launch");
  if (written.owner != state_->owner || read.owner != state_->owner) {
    fail(where, "allow_in_place() takes two buffers of this plan");
  }
  state_->data.in_place.push_back({written.index, read.index});
}

void Plan::offer_in_place(detail::MemoryHandle written, detail::MemoryHandle read) {
  const auto is_argument = [&](detail::MemoryHandle handle) {
    const detail::Role role = slot(handle, {}).role;
    return role == detail::Role::input || role == detail::Role::output ||
           role == detail::Role::in_out;
  };
  const std::array pair{written.index, read.index};
  if (!state_->data.kernels.empty() || !is_argument(written) || !is_argument(read) ||
      std::ranges::count(state_->data.in_place, pair) > 0)
    return;
  state_->data.in_place.push_back(pair);
  state_->offers[pair] = false;
}

detail::Size Plan::symbol(int position, std::int64_t value) {
  return detail::SizeParts::symbol(state_->data.formulas, position, value);
}

void Plan::set_count(int argument, detail::Size count) {
  state_->data.slots.at(argument).count = for_now(count);
  state_->data.slots.at(argument).formula = formula_of(count);
}

detail::MemoryHandle Plan::scratch(std::string_view name, Type type, detail::Size count) {
  return add_buffer({std::string(name), type, detail::Role::scratch}, count, {});
}

detail::PlanData Plan::data() && { return std::move(state_->data); }

}  // namespace hone
