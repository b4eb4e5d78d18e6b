// The barriers of warps, blocks and clusters, budgets of registers, and other blocks' arrays.

#include <fmt/format.h>

#include "dsl/check/cluster.hpp"

namespace hone::checker {

/// Returns whether the running warp was the last to come. The clock then stays with the threads.
bool Cluster::meet(Id id, Meeting& meeting, int threads, bool waits, bool orders) {
  const Stamp own = machine_.stamp(id, warp_->lanes.front());
  if (meeting.arrived == 0) {
    meeting.expected = threads;
    meeting.opened_at = id;
  } else if (meeting.expected != threads) {
    halt(Finding::Kind::wrong_count, own,
         fmt::format(" counts on {} threads at this barrier, and the call at {} on {}", threads,
                     machine_.place_of(meeting.opened_at), meeting.expected));
  }
  if (orders) ordering_.release(meeting.clock, warp_->lanes, machine_.block_->first);
  if (waits) {
    suspend(own, &meeting);
    meeting.waiting.push_back(warp_);
  }
  meeting.arrived += static_cast<int>(warp_->lanes.size());
  if (meeting.arrived < threads) return false;
  const auto clock = std::make_shared<const Clock>(std::exchange(meeting.clock, {}));
  for (const Warp* warp : meeting.waiting) {
    if (orders) ordering_.acquire(clock, warp->lanes, warp->strand->block->first);
  }
  meeting.arrived = 0;
  wake(meeting.waiting);
  return true;
}

void Cluster::barrier(Id id, const Node& node) {
  if (node.op == Op::cluster_barrier) {
    if (!meet(id, meeting_, ir_.cluster * program_.threads, true, node.detail == 0)) return;
    has_met_ = true;
    for (OfBlock& block : blocks_) {
      for (Phases& phases : block.barriers) phases.is_announced |= node.detail != 0;
    }
    return;
  }
  Meeting& meeting = blocks_[own_rank()].meetings.front();
  if (meeting.arrived > 0 && meeting.opened_at != id) {
    machine_.report_divergence(machine_.stamp(meeting.opened_at, warp_->lanes.front()),
                               meeting.arrived, program_.threads, "block");
    throw Halt{};
  }
  if (!meet(id, meeting, program_.threads, true) || node.detail == 0) return;
  require_guests_gone(own_rank(), node.detail, *ordering_.clock(warp_->first()));
  machine_.end_lifetime(node.detail);
}

void Cluster::named_barrier(Id id, const Node& node) {
  auto& meetings = blocks_[own_rank()].meetings;
  const std::int64_t chosen = number(node, 0, warp_->lanes.front());
  for (const Lane t : warp_->lanes) {
    const std::int64_t own = number(node, 0, t);
    if (own < 1 || own >= std::ssize(meetings)) {
      halt(Finding::Kind::out_of_bounds, machine_.stamp(id, t),
           fmt::format(" names the barrier {}, and the numbers are from 1 to {}", own,
                       meetings.size() - 1));
    }
    if (own == chosen) continue;
    halt(Finding::Kind::divergence, machine_.stamp(id, t),
         fmt::format(" names the barrier {}, and the first thread of its warp names {}", own,
                     chosen));
  }
  meet(id, meetings.at(chosen), node.width, node.op == Op::named_barrier);
}

void Cluster::warp_barrier() {
  Clock clock;
  ordering_.release(clock, warp_->lanes, machine_.block_->first);
  ordering_.acquire(std::make_shared<const Clock>(std::move(clock)), warp_->lanes,
                    machine_.block_->first);
}

/// Suspends the warp, and returns whether it is the last of its warpgroup. It orders no memory.
bool Cluster::gather_group(Id id) {
  Meeting& meeting = own_group().meeting;
  if (meeting.arrived > 0 && meeting.opened_at != id) {
    machine_.report_divergence(machine_.stamp(meeting.opened_at, warp_->lanes.front()),
                               meeting.arrived, detail::warpgroup_threads, "warpgroup");
    throw Halt{};
  }
  meeting.opened_at = id;
  meeting.expected = detail::warpgroup_threads;
  suspend(machine_.stamp(id, warp_->lanes.front()), &meeting);
  meeting.waiting.push_back(warp_);
  meeting.arrived = (meeting.arrived + detail::warp_threads) % detail::warpgroup_threads;
  return meeting.arrived == 0;
}

void Cluster::set_registers(const Node& node) {
  Group& group = own_group();
  int& spare = blocks_[own_rank()].spare_registers;
  // Without `min_blocks` the compiler drops the instruction.
  const int more = ir_.min_blocks > 0 ? node.detail - group.registers : 0;
  if (node.op == Op::claim_registers ? more < 0 : more > 0) {
    halt(Finding::Kind::wrong_count, warp_->stop,
         fmt::format(" calls {} for {} registers, and has {}", operation(node.op).name, node.detail,
                     group.registers));
  }
  if (more <= spare) {
    spare -= more;
    group.registers += more;
    wake(group.meeting.waiting);
    if (more < 0) wake(claiming_);
    return;
  }
  for (Warp* warp : std::exchange(group.meeting.waiting, {})) {
    // It tries again after the next release.
    --warp->strand->frames[warp->strand->depth - 1].next;
    warp->meeting = nullptr;
    claiming_.push_back(warp);
  }
}

int Cluster::require_rank(Stamp own, std::int64_t rank) {
  if (rank < 0 || rank >= ir_.cluster) {
    halt(Finding::Kind::out_of_bounds, own,
         fmt::format(" names the block of rank {}, in a cluster of {}", rank, ir_.cluster));
  }
  if (rank != own_rank() && !has_met_) {
    halt(Finding::Kind::race, own,
         fmt::format(" reaches into the block of rank {}, which need not have started before the "
                     "first cluster_barrier()",
                     rank));
  }
  return static_cast<int>(rank);
}

void Cluster::access_remote(Id id, const Node& node, const Lanes& active) {
  const detail::Wrapping cut(node.type);
  for (const Lane t : active) {
    const Stamp own = machine_.stamp(id, t);
    const View& view = view_of(node, 0, require_rank(own, number(node, 1, t)));
    const std::int64_t index = index_of(id, 0, t, 1);
    view.store->guests[own.agent] = own;
    if (node.op == Op::store_remote) {
      machine_.write(view, own, index, 1, &machine_.at(node.operands[2])[t]);
      continue;
    }
    Word word = 0;
    machine_.read(view, own, index, 1, &word);
    machine_.at(id)[t] = cut(word);
  }
}

}  // namespace hone::checker
