// Values and control flow. A body runs for a list of threads, which a jump shortens.

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "dsl/check/machine.hpp"
#include "dsl/hardware/backends.hpp"

namespace hone::checker {
namespace {

/// What starting on a node costs, in operations of one thread.
constexpr std::int64_t node_overhead = 8;

void copy_lanes(Register to, Register from, std::span<const Lane> lanes) {
  for (const Lane t : lanes) to[t] = from[t];
}

}  // namespace

void Machine::execute(const Body& body, Lanes& active, std::size_t depth) {
  for (const Id id : body) {
    if (active.empty()) return;
    const Node& node = program_->ir[id];
    operations_ += std::ssize(active) + node_overhead;
    switch (node.op) {
      case Op::read:
      case Op::declare: copy_lanes(at(id), at(node.operands[0]), active); break;
      case Op::assign: {
        const Register variable = at(node.operands[0]), value = at(node.operands[1]);
        changed_ = changed_ ||
                   std::ranges::any_of(active, [&](Lane t) { return variable[t] != value[t]; });
        copy_lanes(variable, value, active);
        break;
      }
      case Op::load: load(id, node, active); break;
      case Op::store: store(id, node, active); break;
      case Op::atomic: atomic(id, node, active); break;
      case Op::shuffle: shuffle(id, node, active); break;
      case Op::barrier:
        require_together(id, active, program_->threads);
        ordering_.barrier();
        break;
      case Op::fence:
        // A fence for one block adds nothing to that block's barriers.
        if (features_.device_fence) ordering_.fence(active);
        break;
      case Op::branch: branch(node, active, depth); break;
      case Op::counted_loop:
      case Op::endless_loop: loop(id, node, active, depth); break;
      case Op::continue_loop:
        continuing_->insert(continuing_->end(), active.begin(), active.end());
        return active.clear();
      case Op::exit_thread:
        for (const Lane t : active) exited_[t] = true;
        return active.clear();
      case Op::break_loop: return active.clear();
      default: compute(id, node, active);
    }
  }
}

void Machine::compute(Id id, const Node& node, std::span<const Lane> lanes) {
  const Register result = at(id);
  if (result.uniform()) lanes = lanes.first(1);
  switch (node.op) {
    case Op::thread_id:
      return copy_lanes(result, {thread_ids_.at(node.detail).data(), result.mask}, lanes);
    case Op::block_id: result[0] = block_id_.at(node.detail); return;
    case Op::block_count: result[0] = launched_.back().grid.at(node.detail); return;
    case Op::extract: {
      const Register whole = at(node.operands[0]);
      return copy_lanes(result, {whole.words + node.detail * program_->threads, whole.mask}, lanes);
    }

    default: break;
  }
  if (!operation(node.op).has_rules())
    throw InternalError(fmt::format("the checker cannot compute {}", operation(node.op).name));
  const auto& operands = node.operands;
  const Register b = at(operands[operands.size() / 2]);
  if ((node.op == Op::div || node.op == Op::rem) && detail::is_integer(node.type)) {
    const auto zero = std::ranges::find_if(lanes, [&](Lane t) { return b[t] == 0; });
    Finding* finding =
        zero != lanes.end() ? report(Finding::Kind::division_by_zero, stamp(id, *zero)) : nullptr;
    if (finding != nullptr) finding->message += " divides an integer by zero";
  }
  const detail::Types types{program_->ir[operands[0]].type, node.type,
                            detail::traits_of(device_.backend).shifts_wrap};
  evaluate(node.op, {types, lanes, result, at(operands[0]), b, at(operands.back())});
}

void Machine::branch(const Node& node, Lanes& active, std::size_t depth) {
  const Register condition = at(node.operands[0]);
  if (condition.uniform()) {
    return execute(condition[0] != 0 ? node.body : node.otherwise, active, depth + 1);
  }
  auto& [taken, others] = splits_[depth];
  taken.clear();
  others.clear();
  for (const Lane t : active) (condition[t] != 0 ? taken : others).push_back(t);
  execute(node.body, taken, depth + 1);
  execute(node.otherwise, others, depth + 1);
  if (taken.size() + others.size() == active.size()) return;
  active.resize(taken.size() + others.size());
  std::ranges::merge(taken, others, active.begin());
}

void Machine::loop(Id id, const Node& node, Lanes& active, std::size_t depth) {
  Lanes& inside = splits_[depth].first = active;
  Lanes& waiting = splits_[depth].second;
  waiting.clear();
  Lanes* const outer = std::exchange(continuing_, &waiting);
  const auto never_ends = [&](Lane t, std::string_view reason) {
    report(Finding::Kind::endless_loop, stamp(id, t))->message +=
        fmt::format(" never leaves this loop: {}", reason);
    throw Halt{};
  };

  const bool counted = node.op == Op::counted_loop;
  Register counter, end, step;
  bool down = false;
  const auto drop_finished = [&] {
    std::erase_if(inside, [&](Lane t) {
      const auto value = std::int64_t(counter[t]), bound = std::int64_t(end[t]);
      return down ? value <= bound : value >= bound;
    });
  };
  if (counted) {
    counter = at(id), end = at(node.operands[1]), step = at(node.operands[2]);
    down = program_->ir[node.operands[2]].op == Op::constant && std::int64_t(step[0]) < 0;
    copy_lanes(counter, at(node.operands[0]), inside);
    drop_finished();
  }

  bool ever_changed = changed_;
  while (!inside.empty()) {
    const std::size_t began = inside.size();
    changed_ = false;
    execute(node.body, inside, depth + 1);
    ever_changed |= changed_;
    if (!waiting.empty()) {
      inside.insert(inside.end(), waiting.begin(), waiting.end());
      std::ranges::sort(inside);
      waiting.clear();
    }
    count_operations(std::ssize(inside) + node_overhead);
    if (counted) {
      for (const Lane t : inside) {
        if (!down && std::int64_t(step[t]) <= 0) {
          never_ends(t, fmt::format("its step is {}", std::int64_t(step[t])));
        }
        counter[t] += step[t];
        if (counter.uniform()) break;
      }
      drop_finished();
    } else if (!changed_ && inside.size() == began) {
      never_ends(inside.front(),
                 "a round changes nothing. It may not wait for a later block or for another thread "
                 "of its own, which need not be running");
    }
  }
  changed_ = ever_changed;
  continuing_ = outer;
  std::erase_if(active, [&](Lane t) { return exited_[t]; });
}

/// Each group of consecutive threads must be there whole, or not at all.
void Machine::require_together(Id id, const Lanes& active, int group) {
  if (std::ssize(active) == program_->threads) return;
  for (auto next = active.begin(); next != active.end();) {
    const int first = *next / group * group;
    const int size = std::min(group, program_->threads - first);
    const auto end = std::lower_bound(next, active.end(), first + size);
    const int present = static_cast<int>(end - next);
    if (present < size) {
      int absent = first;
      for (; next != end && *next == absent; ++next) ++absent;
      report_divergence(stamp(id, static_cast<Lane>(absent)), present, size);
      throw Halt{};
    }
    next = end;
  }
}

void Machine::shuffle(Id id, const Node& node, const Lanes& active) {
  using detail::Shuffle;
  require_together(id, active, device_.subgroup);
  const Register result = at(id), value = at(node.operands[0]), operand = at(node.operands[1]);
  const auto kind = static_cast<Shuffle>(node.detail);
  for (const Lane t : active) {
    // As the hardware does it: the operand counts modulo the sub-group, a source past the group's
    // end gives the thread's own value, and only a butterfly reaches into an earlier group.
    const int first = t / node.width * node.width;
    const int given = static_cast<int>(operand[t] % device_.subgroup);
    const int source = kind == Shuffle::index       ? first + given % node.width
                       : kind == Shuffle::butterfly ? t ^ given
                       : kind == Shuffle::down      ? t + given
                       : t - given >= first         ? t - given
                                                    : t;
    result[t] = value[source < first + node.width ? static_cast<Lane>(source) : t];
  }
}

}  // namespace hone::checker
