// Buffers, launches and blocks.

#include "dsl/check/machine.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <numeric>

namespace hone::checker {
namespace {

/// The registers and private arrays of one block.
constexpr std::int64_t max_block_words = 1 << 26;

}  // namespace

UsageError hand_written(std::string_view kernel) {
  return UsageError{fmt::format(
      "the kernel '{}' is hand-written, and the checker interprets only kernels that are written "
      "in the DSL; run it under compute-sanitizer or Oclgrind",
      kernel)};
}

void check_size(const std::vector<detail::Slot>& slots) {
  double elements = 0;
  for (const detail::Slot& slot : slots) elements += static_cast<double>(slot.count);
  if (elements <= max_elements) return;
  throw TooLarge(fmt::format("its buffers hold {:.0f} elements, above the limit of {}", elements,
                             max_elements));
}

Machine::Machine(const detail::PlanData& plan, DeviceInfo device, std::int64_t max_operations)
    : plan_(plan),
      device_(std::move(device)),
      max_operations_(max_operations),
      splits_(detail::max_nesting + 1) {
  for (const detail::Kernel& kernel : plan.kernels) {
    if (!kernel.ir) throw hand_written(kernel.source.name);
    if (programs_.emplace_back(*kernel.ir).threads > std::numeric_limits<Lane>::max()) {
      throw UsageError(fmt::format("{}: the checker takes blocks of up to {} threads",
                                   kernel.source.name, std::numeric_limits<Lane>::max()));
    }
  }
  check_size(plan.slots);
  for (const detail::Slot& slot : plan.slots) {
    homes_.push_back(static_cast<int>(buffers_.size()));
    Store& buffer = buffers_.emplace_back(Store{slot.data});
    buffer.bytes.resize(slot.bytes());
    if (slot.role == detail::Role::output || slot.role == detail::Role::scratch) {
      buffer.defined.resize(slot.count);
    }
  }
}

void Machine::set(int slot, std::span<const std::byte> bytes) {
  buffers_[slot].bytes.assign(bytes.begin(), bytes.end());
}

std::span<const std::byte> Machine::contents(int slot) const {
  return buffers_[homes_[slot]].bytes;
}

std::int64_t Machine::first_undefined(int slot) const {
  const auto& defined = buffers_[homes_[slot]].defined;
  const auto found = std::ranges::find(defined, 0);
  return found == defined.end() ? -1 : found - defined.begin();
}

void Machine::run(std::string_view stage) {
  const auto found = std::ranges::find(plan_.stages, stage, &detail::Stage::name);
  if (found == plan_.stages.end()) return;
  for (const detail::Launch& each : found->launches) {
    if (!findings.empty()) return;
    try {
      launch(each);
    } catch (const Halt&) {
      return;
    }
  }
}

void Machine::count_operations(std::int64_t more) {
  operations_ += more;
  const bool has_moments = ordering_.now() < std::numeric_limits<Moment>::max() / 2;
  if (operations_ <= max_operations_ && has_moments) return;
  // A bug can give a loop any length.
  if (!findings.empty()) throw Halt{};
  throw TooLarge(fmt::format("the kernel '{}' goes past the limit of {} operations",
                             program_->ir.name, has_moments ? max_operations_ : operations_));
}

void Machine::launch(const detail::Launch& launch) {
  const auto& grid = launch.grid;
  if (std::ranges::min(grid) == 0) return;
  program_ = &programs_[launch.kernel];
  // A grid that cannot fit is refused before any of it runs.
  const double threads = double(grid[0]) * double(grid[1]) * double(grid[2]) * program_->threads;
  if (threads > static_cast<double>(max_operations_)) {
    throw TooLarge(fmt::format("the kernel '{}' has {:.0f} threads, above the limit of {}",
                               program_->ir.name, threads, max_operations_));
  }
  bind_regions(launch);
  bind_numbers(launch);
  for (auto& ids : thread_ids_) ids.resize(program_->threads);
  for (int t = 0; t < program_->threads; ++t) {
    const auto id = unflatten(t, program_->ir.block);
    for (int d = 0; d < 3; ++d) thread_ids_.at(d)[t] = id.at(d);
  }
  launched_.push_back({&program_->ir, grid, ordering_.blocks()});
  ordering_.start_launch();
  for (std::int64_t block = 0; block < grid[0] * grid[1] * grid[2]; ++block) run_block(block);
}

void Machine::bind_numbers(const detail::Launch& launch) {
  using Given = detail::LaunchArgument::Kind;
  const Ir& ir = program_->ir;
  std::vector<Word> numbers(ir.arguments.size());
  auto next = program_->numbers.begin();
  for (const detail::LaunchArgument& argument : launch.arguments) {
    if (argument.kind == Given::constant) numbers[*next++] = argument.bits;
    if (argument.kind != Given::scalar) continue;
    std::memcpy(&numbers[*next++], contents(argument.slot).data(), contents(argument.slot).size());
  }
  words_.resize(program_->words());
  for (const Id id : program_->floating) {
    const Node& node = ir[id];
    at(id)[0] = detail::wrap(node.type, node.op == Op::constant ? node.bits : numbers[node.detail]);
  }
}

void Machine::bind_regions(const detail::Launch& launch) {
  using detail::Storage;
  const auto& regions = program_->ir.regions;
  arrays_.assign(regions.size(), {});
  views_.assign(regions.size(), {});
  for (Store& buffer : buffers_) buffer.contested = false;

  auto next = program_->buffers.begin();
  for (const detail::LaunchArgument& argument : launch.arguments) {
    if (argument.kind != detail::LaunchArgument::Kind::buffer) continue;
    const detail::Slot& slot = plan_.slots[argument.slot];
    views_[*next++] = {&buffers_[homes_[argument.slot]], &slot.name, slot.count,
                       size_of(slot.type)};
  }
  std::int64_t words = program_->words();
  for (std::size_t i = 0; i < regions.size(); ++i) {
    const detail::Region& region = regions[i];
    if (!program_->usage.regions[i].used) continue;
    const std::int64_t count =
        region.count * (region.storage == Storage::thread ? program_->threads : 1);
    if (region.storage != Storage::global) {
      words += count;
      if (words > max_block_words) break;
      const int bytes = size_of(region.type);
      views_[i] = {&arrays_[i], &region.name, region.count, bytes, region.storage};
      arrays_[i].bytes.resize(count * bytes);
      if (region.storage != Storage::constant) arrays_[i].defined.resize(count);
      for (std::size_t j = 0; j < region.values.size(); ++j) {
        std::memcpy(&arrays_[i].bytes[j * bytes], &region.values[j], bytes);
      }
    }
    if (program_->usage.regions[i].written && region.storage != Storage::thread) {
      views_[i].store->contested = true;
      views_[i].store->history.resize(views_[i].count);
    }
  }
  if (words > max_block_words) {
    throw TooLarge(fmt::format("a block of the kernel '{}' holds more than the limit of {} values",
                               program_->ir.name, max_block_words));
  }
}

void Machine::run_block(std::int64_t block) {
  block_id_ = unflatten(block, launched_.back().grid);
  ordering_.start_block(program_->threads);
  exited_.assign(program_->threads, false);
  for (Store& array : arrays_) std::ranges::fill(array.defined, 0);
  Lanes active(program_->threads);
  std::iota(active.begin(), active.end(), Lane{0});
  execute(program_->ir.body, active, 0);
  count_operations(program_->threads);
}

}  // namespace hone::checker
