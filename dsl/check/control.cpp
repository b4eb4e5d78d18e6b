// Branches and loops. Their state is in a strand's frames, so that it can be suspended anywhere.

#include <fmt/format.h>

#include <algorithm>

#include "dsl/check/cluster.hpp"

namespace hone::checker {
namespace {

/// What starting on a round costs, in operations of one thread.
constexpr std::int64_t round_overhead = 8;

}  // namespace

Frame& Machine::enter(Id owner) {
  Frame& frame = strand_->frames[strand_->depth++];
  frame.owner = owner;
  frame.first.clear();
  frame.second.clear();
  return frame;
}

void Machine::enter_branch(Id id, const Node& node, Lanes& active) {
  const Register condition = at(node.operands[0]);
  Frame& frame = enter(id);
  if (condition.uniform())
    return frame.start(condition[0] != 0 ? node.body : node.otherwise, active);
  for (const Lane t : active) (condition[t] != 0 ? frame.first : frame.second).push_back(t);
  frame.start(node.body, frame.first);
}

void Machine::enter_loop(Id id, const Node& node, const Lanes& active) {
  Frame& frame = enter(id);
  frame.first = active;
  if (node.op == Op::counted_loop) copy_lanes(at(id), at(node.operands[0]), active);
  start_round(frame, node);
}

void Machine::continue_loop(const Lanes& active) {
  std::size_t depth = strand_->depth - 1;
  while (!is_loop(program_->ir[strand_->frames[depth].owner].op)) --depth;
  Lanes& waiting = strand_->frames[depth].second;
  waiting.insert(waiting.end(), active.begin(), active.end());
}

void Machine::end_body(Frame& frame) {
  if (frame.owner < 0) {
    strand_->depth = 0;
    return;
  }
  const Node& owner = program_->ir[frame.owner];
  if (is_loop(owner.op)) return end_round(frame, owner);
  if (frame.active == &frame.first) return frame.start(owner.otherwise, frame.second);

  Lanes& outer = *strand_->frames[--strand_->depth - 1].active;
  const std::size_t left = frame.first.size() + frame.second.size();
  if (frame.active == &outer || left == outer.size()) return;
  outer.resize(left);
  std::ranges::merge(frame.first, frame.second, outer.begin());
}

bool Machine::counts_down(const Node& loop) {
  const Id step = loop.operands[2];
  return program_->ir[step].op == Op::constant && std::int64_t(at(step)[0]) < 0;
}

void Machine::start_round(Frame& frame, const Node& loop) {
  Lanes& inside = frame.first;
  if (loop.op == Op::counted_loop) {
    const Register counter = at(frame.owner), end = at(loop.operands[1]);
    std::erase_if(inside, [&, down = counts_down(loop)](Lane t) {
      const auto value = std::int64_t(counter[t]), bound = std::int64_t(end[t]);
      return down ? value <= bound : value >= bound;
    });
  } else {
    frame.began = inside.size();
    frame.changes = changes();
  }
  if (!inside.empty()) return frame.start(loop.body, inside);
  std::erase_if(*strand_->frames[--strand_->depth - 1].active,
                [&](Lane t) { return block_->exited[t]; });
}

void Machine::end_round(Frame& frame, const Node& loop) {
  Lanes &inside = frame.first, &waiting = frame.second;
  if (!waiting.empty()) {
    inside.insert(inside.end(), waiting.begin(), waiting.end());
    std::ranges::sort(inside);
    waiting.clear();
  }
  count_operations(std::ssize(inside) + round_overhead);
  if (loop.op == Op::counted_loop) {
    const Register counter = at(frame.owner), step = at(loop.operands[2]);
    const bool down = counts_down(loop);
    for (const Lane t : inside) {
      if (!down && std::int64_t(step[t]) <= 0)
        never_ends(stamp(frame.owner, t), fmt::format("its step is {}", std::int64_t(step[t])));
      counter[t] += step[t];
      if (counter.uniform()) break;
    }
  } else if (!inside.empty()) {
    const bool is_stuck = changes() == frame.changes && inside.size() == frame.began;
    const Stamp own = stamp(frame.owner, inside.front());
    if (cluster_) {
      cluster_->yield(own, is_stuck);
    } else if (is_stuck) {
      never_ends(own);
    }
  }
  start_round(frame, loop);
}

}  // namespace hone::checker
