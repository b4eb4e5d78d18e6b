// The turns of a cluster's warps, and what its operations share.

#include "dsl/check/cluster.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

namespace hone::checker {
namespace {

/// What a thread starts with in a kernel that sets `min_blocks`: its share, or the largest claim if
/// that is less.
int starting_registers(const Program& program) {
  constexpr int of_multiprocessor = 65536, most = 256, step = 8;
  const Ir& ir = program.ir;
  int claimed = 0;
  detail::walk(ir, ir.body, [&](Id id) {
    if (ir[id].op == Op::claim_registers) claimed = std::max(claimed, ir[id].detail);
  });
  const int share = of_multiprocessor / program.block_span / std::max(ir.min_blocks, 1);
  return std::min(share / step * step, claimed > 0 ? claimed : most);
}

}  // namespace

Cluster::Cluster(Machine& machine, const detail::Launch& launch, std::uint64_t seed)
    : machine_(machine),
      ordering_(machine.ordering_),
      program_(*machine.program_),
      ir_(program_.ir),
      seed_(seed),
      starting_registers_(starting_registers(program_)),
      first_barrier_(ir_.regions.size(), -1),
      holds_sums_(ir_.regions.size()) {
  for (const detail::LaunchArgument& argument : launch.arguments) {
    if (argument.kind == detail::LaunchArgument::Kind::tensor_map)
      recipes_.push_back(&argument.recipe);
  }
  int barriers = 0;
  detail::walk(ir_, ir_.body, [&](Id id) {
    const Node& node = ir_[id];
    if (node.op == Op::multiply_shared || node.op == Op::multiply_held)
      holds_sums_[ir_[node.operands[0]].region] = true;
    if (node.op != Op::phase_init) return;
    const int region = ir_[node.operands[0]].region;
    first_barrier_[region] = barriers;
    barriers += static_cast<int>(ir_.regions[region].count);
  });
  agents_ = {ir_.cluster * program_.block_span, ir_.cluster * barriers};
  if (4 * agents_.threads + agents_.barriers > std::numeric_limits<Lane>::max()) {
    throw UsageError(
        fmt::format("{}: a cluster with {} threads and {} barriers is more than the checker takes",
                    ir_.name, ir_.cluster * program_.threads, agents_.barriers));
  }
}

void Cluster::start() {
  ordering_.start_cluster(agents_);
  warps_.clear();
  for (Strand& strand : machine_.strands_) warps_.push_back({&strand, strand.frames.front().first});
  for (Warp& warp : warps_) ready_.push_back(&warp);

  Group group{.registers = starting_registers_};
  for (std::size_t i = 0; i < holds_sums_.size(); ++i)
    group.sums.emplace_back(holds_sums_[i] ? ir_.regions[i].count : 0);
  OfBlock block;
  block.barriers.resize(agents_.barriers / ir_.cluster);
  block.groups.assign(program_.block_span / detail::warpgroup_threads, group);
  blocks_.assign(ir_.cluster, block);
  meeting_ = {};
  has_met_ = false;
  due_.clear();
  groups_.assign(agents_.count(), {});
  proxy_fences_.assign(agents_.threads, {});
}

void Cluster::run() {
  start();
  while (find_work()) {
    std::swap(ready_[draw(ready_.size())], ready_.back());
    warp_ = ready_.back();
    ready_.pop_back();
    machine_.resume(*warp_->strand);
  }
  if (std::ranges::any_of(warps_, [](const Warp& warp) {
        return warp.strand->depth > 0 || warp.strand->suspended;
      }))
    report_standstill();
  for (int rank = 0; rank < ir_.cluster; ++rank) {
    Clock at_end;
    for (const Warp& warp : warps_of_block(rank))
      ordering_.release(at_end, warp.lanes, warp.strand->block->first);
    require_guests_gone(rank, 0, at_end);
  }
}

/// Boxes land as late as they can, so that a phase has been paid all that it ever will be.
bool Cluster::find_work() {
  while (ready_.empty()) {
    const bool has_landed = land_boxes();
    std::erase_if(yielded_, [&](Warp* warp) {
      const bool goes_on = warp->stuck_at != machine_.changes();
      if (goes_on) ready_.push_back(warp);
      return goes_on;
    });
    if (!has_landed) break;
  }
  return !ready_.empty();
}

void Cluster::suspend(Stamp at, Meeting* meeting, Phases* phases) {
  warp_->strand->suspended = true;
  warp_->stop = at;
  warp_->meeting = meeting;
  warp_->phases = phases;
}

void Cluster::wake(std::vector<Warp*>& warps) {
  for (Warp* warp : warps) warp->meeting = nullptr;
  ready_.insert(ready_.end(), warps.begin(), warps.end());
  warps.clear();
}

void Cluster::yield(Stamp own, bool is_stuck) {
  suspend(own);
  warp_->stuck_at = is_stuck ? machine_.changes() : -1;
  yielded_.push_back(warp_);
}

void Cluster::execute(Id id, const Node& node, const Lanes& active) {
  using Together = detail::Operation::Together;
  const Together together = operation(node.op).together;
  const Lane first = machine_.block_->first;
  // A loop with one of these may be what another warp waits for.
  machine_.changed_ |= node.op != Op::warp_barrier;
  if (together != Together::thread) {
    machine_.require_together(id, active, detail::warp_threads, "warp");
    const int needed = together == Together::warpgroup ? detail::warpgroup_threads
                       : together == Together::warp    ? detail::warp_threads
                                                       : 1;
    if (active.front() / needed * needed + needed > program_.threads) {
      halt(Finding::Kind::divergence, machine_.stamp(id, active.front()),
           fmt::format(" calls {}, which takes {} threads, and the block ends among them",
                       name_in_messages(node.op), needed));
    }
  }
  if (together == Together::warpgroup) return execute_in_group(id, node);
  switch (node.op) {
    case Op::barrier:
    case Op::cluster_barrier: return barrier(id, node);
    case Op::named_barrier:
    case Op::named_arrive: return named_barrier(id, node);
    case Op::warp_barrier: return warp_barrier();
    case Op::load_remote:
    case Op::store_remote: return access_remote(id, node, active);
    case Op::send_remote: return send(id, node, active);
    case Op::phase_init: return init_phases(id, node, active);
    case Op::phase_arrive:
    case Op::phase_expect: return arrive(id, node, active);
    case Op::phase_wait: return wait_for_phase(id, node, active);
    case Op::copy_async: return copy_async(id, node, active);
    case Op::fence_async: return fence_async(active);
    case Op::load_matrices:
    case Op::store_matrices: return move_matrices(id, node);
    case Op::multiply: return multiply(id, node);
    case Op::prefetch_map: return;
    default: break;
  }
  for (const Lane t : active) {
    switch (node.op) {
      case Op::commit_copies: commit(agents_.copies(first + t)); break;
      case Op::commit_stores: commit(agents_.stores(first + t)); break;
      case Op::wait_for_copies: wait_for(agents_.copies(first + t), node.detail); break;
      case Op::wait_for_stores: wait_for(agents_.stores(first + t), node.detail); break;
      case Op::store_box: store_box(id, node, t); break;
      case Op::load_box:
        for (int rank = 0; rank < ir_.cluster; ++rank) {
          if (node.bits == 0 ? rank == own_rank() : (node.bits >> rank & 1U) != 0)
            load_box(id, node, t, rank);
        }
        break;
      default:
        throw InternalError(fmt::format("the checker cannot run {}", operation(node.op).name));
    }
  }
}

/// The last of the four warps to come acts for all.
void Cluster::execute_in_group(Id id, const Node& node) {
  if (!gather_group(id)) return;
  switch (node.op) {
    case Op::release_registers:
    case Op::claim_registers: return set_registers(node);
    case Op::begin_products:
      ++own_group().begins;
      own_group().has_held_since_begin = false;
      break;
    case Op::commit_products: commit(agents_.products(warp_->first())); break;
    case Op::wait_for_products: wait_for_products(node); break;
    default: multiply_async(id, node);
  }
  wake(own_group().meeting.waiting);
}

/// The arrays of that lifetime end, with what the clock knows. With 0 the block does.
void Cluster::require_guests_gone(int rank, int lifetime, const Clock& clock) {
  for (std::size_t i = 0; i < ir_.regions.size(); ++i) {
    if (lifetime != 0 && ir_.regions[i].lifetime != lifetime) continue;
    for (const auto& [agent, guest] : std::exchange(machine_.blocks_[rank].arrays[i].guests, {})) {
      const Op op = ir_[guest.node].op;
      // A thread's own copies end with it.
      if (guest.moment < clock.known[agent] || (lifetime == 0 && op == Op::copy_async)) continue;
      Finding* finding = machine_.report(Finding::Kind::in_flight, guest);
      if (finding == nullptr) continue;
      finding->memory = ir_.regions[i].name;
      const bool is_own = rank_of(guest.thread) == rank;
      finding->message += fmt::format(" uses {}{}, and {} with no wait for that{}", finding->memory,
                                      is_own ? "" : fmt::format(" in the block of rank {}", rank),
                                      lifetime != 0 ? "its with_own_shared() ends"
                                      : is_own      ? "its block ends"
                                                    : "that block ends",
                                      is_own ? "" : "; put a cluster_barrier() before the end");
    }
  }
}

void Cluster::halt(Finding::Kind kind, Stamp own, const std::string& message, const View* view,
                   std::int64_t index) {
  if (Finding* finding = machine_.report(kind, own, view, index)) finding->message += message;
  throw Halt{};
}

void Cluster::require_inside(const View& view, Stamp own, std::int64_t index, std::int64_t elements,
                             int alignment) {
  if (index < 0 || index > view.count - elements) {
    halt(Finding::Kind::out_of_bounds, own,
         fmt::format("{}, and {} has {} elements",
                     elements > 1 ? fmt::format(" and the next {}", elements - 1) : "", *view.name,
                     view.count),
         &view, index);
  }
  if (index % alignment != 0) {
    halt(Finding::Kind::misaligned, own,
         fmt::format(", and must start at a multiple of {}", alignment), &view, index);
  }
}

std::int64_t Cluster::index_of(Id id, std::size_t operand, Lane thread, std::int64_t elements) {
  const Node& node = ir_[id];
  const std::int64_t index = number(node, operand, thread);
  require_inside(view_of(node, operand), machine_.stamp(id, thread), index, elements,
                 ir_[node.operands[operand]].width);
  return index;
}

std::int64_t Cluster::number(const Node& node, std::size_t operand, Lane thread) const {
  return static_cast<std::int64_t>(machine_.at(node.operands[operand])[thread]);
}

const View& Cluster::view_of(const Node& node, std::size_t operand) const {
  return machine_.block_->views[ir_[node.operands[operand]].region];
}

const View& Cluster::view_of(const Node& node, std::size_t operand, int rank) const {
  return machine_.blocks_[rank].views[ir_[node.operands[operand]].region];
}

Cluster::Group& Cluster::own_group() {
  return blocks_[own_rank()].groups[warp_->lanes.front() / detail::warpgroup_threads];
}

std::span<Cluster::Warp> Cluster::warps_of_block(int rank) {
  const std::size_t count = warps_.size() / ir_.cluster;
  return std::span(warps_).subspan(rank * count, count);
}

std::span<Cluster::Warp> Cluster::warps_of_group(const Warp& warp) {
  constexpr int count = detail::warpgroup_threads / detail::warp_threads;
  return warps_of_block(rank_of(warp.first()))
      .subspan(warp.lanes.front() / detail::warpgroup_threads * count, count);
}

}  // namespace hone::checker
