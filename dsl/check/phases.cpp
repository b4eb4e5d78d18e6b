// Barriers in shared memory.

#include <fmt/format.h>

#include <algorithm>

#include "dsl/check/cluster.hpp"

namespace hone::checker {

void Cluster::init_phases(Id id, const Node& node, const Lanes& active) {
  const View& view = view_of(node, 0);
  auto& barriers = blocks_[own_rank()].barriers;
  for (const Lane t : active) {
    const std::int64_t index = index_of(id, 0, t, 1);
    const Word unused = 0;
    machine_.write(view, machine_.stamp(id, t), index, 1, &unused);
    const int position = first_barrier_[ir_[node.operands[0]].region] + static_cast<int>(index);
    std::erase(due_, &barriers[position]);
    barriers[position] = {.view = &view,
                          .index = index,
                          .agent = agents_.boxes(own_rank() * int(barriers.size()) + position),
                          .arrivals = node.detail,
                          .missing = node.detail};
  }
}

/// Any use of a barrier counts as a read of it, so that it must come after the barrier was made.
Cluster::Phases& Cluster::phases_at(Id id, std::size_t operand, Lane thread, int rank) {
  const Node& node = ir_[id];
  const Stamp own = machine_.stamp(id, thread);
  const View& view = view_of(node, operand, require_rank(own, rank));
  const std::int64_t index = index_of(id, operand, thread, 1);
  if (view.store->defined[index] == 0) {
    halt(Finding::Kind::race, own, ", and no barrier lies between its making and this use", &view,
         index);
  }
  Phases& phases =
      blocks_[rank].barriers[first_barrier_[ir_[node.operands[operand]].region] + index];
  if (!phases.is_announced) machine_.watch_read(view, own, index, false);
  return phases;
}

void Cluster::send(Id id, const Node& node, const Lanes& active) {
  for (const Lane t : active) {
    Stamp own = machine_.stamp(id, t);
    const int rank = require_rank(own, number(node, 1, t));
    Phases& phases = phases_at(id, 3, t, rank);
    const View& view = view_of(node, 0, rank);
    const std::int64_t index = index_of(id, 0, t, 1);
    own.agent = phases.agent;
    machine_.write(view, own, index, 1, &machine_.at(node.operands[2])[t]);
    view.store->history[index].reads = {};
    view.store->guests[own.agent] = own;
    phases.paid += view.element_bytes;
    if (phases.bytes_from.moment == 0) phases.bytes_from = own;
  }
}

void Cluster::arrive(Id id, const Node& node, const Lanes& active) {
  const bool is_remote = node.op == Op::phase_arrive && node.operands.size() > 1;
  for (const Lane t : active) {
    const Stamp own = machine_.stamp(id, t);
    const int rank = is_remote ? require_rank(own, number(node, 1, t)) : own_rank();
    Phases& phases = phases_at(id, 0, t, rank);
    if (rank != own_rank()) phases.view->store->guests[own.agent] = own;
    if (phases.missing == 0) {
      halt(Finding::Kind::wrong_phase, own,
           fmt::format(" to arrive, while its last phase may still wait for the bytes from {}{}",
                       machine_.place_of(phases.bytes_from.node), idle_wait(own)),
           phases.view, phases.index);
    }
    if (node.op == Op::phase_expect) {
      phases.expected += number(node, 1, t);
      phases.bytes_from = own;
    }
    ordering_.release(phases.clock, {&t, 1}, machine_.block_->first);
    if (--phases.missing > 0) continue;
    if (phases.expected == 0 && phases.paid == 0) {
      end_phase(phases);
    } else {
      due_.push_back(&phases);
    }
  }
}

/// A wait that came after the next phase's end would never return. A warpgroup's product starts
/// only once all its warps have come to it, but its other calls do not hold them together.
void Cluster::require_waits_over(Phases& phases) {
  for (const auto& [warp, wait] : std::exchange(phases.waits, {})) {
    const auto is_past = [&, moment = wait.moment](Lane agent) {
      return phases.clock.known[agent] > moment;
    };
    const auto has_gone_on = [&, first = warp->strand->block->first](Lane lane) {
      return is_past(first + lane);
    };
    if (is_past(agents_.products(wait.thread)) || std::ranges::any_of(warp->lanes, has_gone_on))
      continue;
    halt(Finding::Kind::wrong_phase, wait,
         fmt::format(" to wait for phase {}, but nothing keeps it from coming after phase {} has "
                     "ended, when this wait never returns",
                     phases.ended - 1, phases.ended),
         phases.view, phases.index);
  }
}

void Cluster::end_phase(Phases& phases) {
  require_waits_over(phases);
  phases.end_before_last = phases.last ? phases.last->known[phases.agent] : 0;
  phases.clock.known[phases.agent] = ordering_.tick();
  phases.last = std::make_shared<const Clock>(std::exchange(phases.clock, {}));
  ++phases.ended;
  phases.missing = phases.arrivals;
  phases.expected = phases.paid = 0;
  phases.bytes_from = {};
  wake(phases.waiting);
}

/// Ends one of the phases that have all their bytes. Returns whether there was one.
bool Cluster::land_boxes() {
  const auto unpaid =
      std::ranges::partition(due_, [](const Phases* due) { return due->paid >= due->expected; });
  if (unpaid.begin() == due_.begin()) return false;
  Phases& phases = *due_[draw(unpaid.begin() - due_.begin())];
  if (phases.paid > phases.expected) {
    halt(Finding::Kind::wrong_count, phases.bytes_from,
         fmt::format(
             " takes part in a phase of {}[{}] that expects {} bytes, and its boxes bring {}",
             *phases.view->name, phases.index, phases.expected, phases.paid));
  }
  std::erase(due_, &phases);
  end_phase(phases);
  return true;
}

void Cluster::wait_for_phase(Id id, const Node& node, const Lanes& active) {
  for (const Lane t : active) {
    const Stamp own = machine_.stamp(id, t);
    Phases& phases = phases_at(id, 0, t, own_rank());
    const std::int64_t parity = number(node, 1, t);
    if (parity != 0 && parity != 1) {
      halt(Finding::Kind::wrong_phase, own,
           fmt::format(" to wait for the parity {}, which is neither 0 nor 1", parity), phases.view,
           phases.index);
    }
    if (phases.ended % 2 != parity) continue;
    suspend(own, nullptr, &phases);
    phases.waiting.push_back(warp_);
    // It tries again when the phase ends.
    --warp_->strand->frames[warp_->strand->depth - 1].next;
    return;
  }
  for (const Lane t : active) {
    Phases& phases = phases_at(id, 0, t, own_rank());
    const Stamp own = phases.waits[warp_] = machine_.stamp(id, t);
    const Moment seen = ordering_.clock(own.thread)->known[phases.agent];
    if (seen < phases.end_before_last) {
      halt(Finding::Kind::wrong_phase, own,
           fmt::format(" to wait for phase {}, but nothing keeps it from coming before phase {} "
                       "has ended, when this wait returns at once",
                       phases.ended - 1, phases.ended - 2),
           phases.view, phases.index);
    }
    const bool is_idle = !phases.last || seen >= phases.last->known[phases.agent];
    warp_->idle_wait = is_idle ? id : -1;
    warp_->idle_at = &phases;
    if (!is_idle) ordering_.acquire(phases.last, {&t, 1}, machine_.block_->first);
  }
}

std::string Cluster::idle_wait(Stamp access) const {
  const Phases* phases = warp_->idle_at;
  if (warp_->idle_wait < 0) return "";
  if (access.agent > agents_.unawaited() && access.agent != phases->agent) return "";
  return fmt::format(
      ". Its warp's last wait, for {}[{}] at {}, returned with no new phase; check its parity",
      *phases->view->name, phases->index, machine_.place_of(warp_->idle_wait));
}

}  // namespace hone::checker
