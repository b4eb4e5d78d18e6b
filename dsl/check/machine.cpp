// Buffers, launches and blocks.

#include "dsl/check/machine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <numeric>

#include "dsl/check/cluster.hpp"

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

Machine::Machine(const detail::PlanData& plan, DeviceInfo device, std::int64_t max_operations,
                 Schedule schedule)
    : plan_(plan),
      device_(std::move(device)),
      max_operations_(max_operations),
      schedule_(schedule) {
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

Machine::~Machine() = default;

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
  const int cluster = program_->ir.cluster;
  blocks_.resize(cluster);
  strands_.resize(cluster * ceil_div(program_->threads, program_->lanes));
  bind_regions(launch);
  bind_numbers(launch);
  for (auto& ids : thread_ids_) ids.resize(program_->threads);
  for (int t = 0; t < program_->threads; ++t) {
    const auto id = unflatten(t, program_->ir.block);
    for (int d = 0; d < 3; ++d) thread_ids_.at(d)[t] = id.at(d);
  }
  const std::int64_t clusters = grid[0] * grid[1] * grid[2] / cluster;
  const std::uint64_t seed = random_bits(schedule_.seed, launched_.size());
  const BlockOrder order = schedule_.shuffle_blocks || program_->by_warps
                               ? BlockOrder(clusters, seed)
                               : BlockOrder(clusters);
  launched_.push_back({&program_->ir, grid, ordering_.blocks(), order, program_->block_span});
  ordering_.start_launch();
  cluster_ = program_->by_warps ? std::make_unique<Cluster>(*this, launch, seed) : nullptr;
  for (std::int64_t turn = 0; turn < clusters; ++turn) {
    start_blocks(order.at(turn));
    if (cluster_) {
      cluster_->run();
    } else {
      ordering_.start_block(program_->threads);
      resume(strands_.front());
    }
    count_operations(cluster * program_->threads);
  }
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
  strands_.front().words.resize(program_->words());
  words_ = strands_.front().words.data();
  for (const Id id : program_->floating) {
    const Node& node = ir[id];
    at(id)[0] = detail::wrap(node.type, node.op == Op::constant ? node.bits : numbers[node.detail]);
  }
  for (std::size_t i = 1; i < strands_.size(); ++i) strands_[i].words = strands_.front().words;
}

void Machine::bind_regions(const detail::Launch& launch) {
  std::vector<View> views(program_->ir.regions.size());
  for (Store& buffer : buffers_) buffer.contested = false;

  auto next = program_->buffers.begin();
  for (const detail::LaunchArgument& argument : launch.arguments) {
    if (argument.kind != detail::LaunchArgument::Kind::buffer) continue;
    const detail::Slot& slot = plan_.slots[argument.slot];
    views[*next++] = {&buffers_[homes_[argument.slot]], &slot.name, slot.count, size_of(slot.type)};
  }
  std::int64_t words = program_->words() * std::ssize(strands_);
  for (RunningBlock& block : blocks_) {
    block.views = views;
    bind_arrays(block, words);
  }
}

void Machine::bind_arrays(RunningBlock& block, std::int64_t& words) {
  using detail::Storage;
  const auto& regions = program_->ir.regions;
  auto& arrays = block.arrays;
  auto& views = block.views;
  arrays.assign(regions.size(), {});
  for (std::size_t i = 0; i < regions.size(); ++i) {
    const detail::Region& region = regions[i];
    if (!program_->usage.regions[i].used) continue;
    const std::int64_t count =
        region.count * (region.storage == Storage::thread ? program_->threads : 1);
    if (region.storage != Storage::global) {
      words += count;
      if (words > max_block_words) break;
      const int bytes = size_of(region.type);
      views[i] = {&arrays[i], &region.name, region.count, bytes, region.storage};
      arrays[i].bytes.resize(count * bytes);
      if (region.storage != Storage::constant) arrays[i].defined.resize(count);
      for (std::size_t j = 0; j < region.values.size(); ++j) {
        std::memcpy(&arrays[i].bytes[j * bytes], &region.values[j], bytes);
      }
    }
    if (program_->usage.regions[i].written && region.storage != Storage::thread) {
      views[i].store->contested = true;
      views[i].store->history.resize(views[i].count);
    }
  }
  if (words > max_block_words) {
    throw TooLarge(fmt::format("a block of the kernel '{}' holds more than the limit of {} values",
                               program_->ir.name, max_block_words));
  }
}

void Machine::start_blocks(std::int64_t cluster) {
  const int threads = program_->threads;
  auto strand = strands_.begin();
  for (int rank = 0; rank < std::ssize(blocks_); ++rank) {
    RunningBlock& block = blocks_[rank];
    block.id = unflatten(cluster * std::ssize(blocks_) + rank, launched_.back().grid);
    block.first = static_cast<Lane>(rank * program_->block_span);
    block.exited.assign(threads, false);
    for (Store& array : block.arrays) std::ranges::fill(array.defined, 0);
    for (int first = 0; first < threads; first += program_->lanes, ++strand) {
      strand->block = &block;
      strand->depth = 1;
      Frame& frame = strand->frames.front();
      frame.first.resize(std::min(program_->lanes, threads - first));
      std::iota(frame.first.begin(), frame.first.end(), static_cast<Lane>(first));
      frame.start(program_->ir.body, frame.first);
    }
  }
}

}  // namespace hone::checker
