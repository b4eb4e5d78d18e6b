// Values and statements. A body runs for a list of threads, which a jump shortens.

#include <fmt/format.h>

#include <algorithm>

#include "dsl/check/cluster.hpp"
#include "dsl/hardware/backends.hpp"

namespace hone::checker {
namespace {

/// What starting on a node costs, in operations of one thread.
constexpr std::int64_t node_overhead = 8;

}  // namespace

void Machine::resume(Strand& strand) {
  strand_ = &strand;
  block_ = strand.block;
  first_thread_ = block_->first;
  words_ = strand.words.data();
  strand.suspended = false;
  while (strand.depth > 0 && !strand.suspended) execute(strand.frames[strand.depth - 1]);
}

/// Returns when another frame is to run, or none.
void Machine::execute(Frame& frame) {
  Lanes& active = *frame.active;
  while (frame.next != frame.end && !active.empty()) {
    const Id id = *frame.next++;
    const Node& node = program_->ir[id];
    operations_ += std::ssize(active) + node_overhead;
    switch (node.op) {
      case Op::read:
      case Op::address:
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
      case Op::ballot: ballot(id, node, active); break;
      case Op::barrier:
        if (cluster_) return cluster_->execute(id, node, active);
        barrier(id, node, active);
        break;
      case Op::fence:
        // A fence for one block adds nothing to that block's barriers.
        if (features_.device_fence) ordering_.fence(active, block_->first);
        break;
      case Op::branch: return enter_branch(id, node, active);
      case Op::counted_loop:
      case Op::endless_loop: return enter_loop(id, node, active);
      case Op::continue_loop:
        continue_loop(active);
        active.clear();
        break;
      case Op::exit_thread:
        for (const Lane t : active) block_->exited[t] = true;
        active.clear();
        break;
      case Op::break_loop: active.clear(); break;
      default:
        if (cluster_ && operation(node.op).needs != nullptr)
          return cluster_->execute(id, node, active);
        compute(id, node, active);
    }
  }
  end_body(frame);
}

void Machine::compute(Id id, const Node& node, std::span<const Lane> lanes) {
  const Register result = at(id);
  if (result.uniform()) lanes = lanes.first(1);
  switch (node.op) {
    case Op::thread_id:
      return copy_lanes(result, {thread_ids_.at(node.detail).data(), every_lane}, lanes);
    case Op::block_id: result[0] = block_->id.at(node.detail); return;
    case Op::block_count: result[0] = launched_.back().grid.at(node.detail); return;
    case Op::extract: {
      const Register whole = at(node.operands[0]);
      return copy_lanes(result, {whole.words + node.detail * program_->lanes, whole.mask}, lanes);
    }
    case Op::assume: return assume(id, node, lanes);
    case Op::effect:
      throw UsageError(
          fmt::format("{}: the checker cannot see into the spelling of an effect; it runs the "
                      "portable body, in a plan that is traced for it",
                      place_of(id)));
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

void Machine::assume(Id id, const Node& node, std::span<const Lane> lanes) {
  const Register given = at(node.operands[0]);
  const Register lows = at(node.operands[1]), highs = at(node.operands[2]);
  for (const Lane t : lanes) {
    const auto value = std::int64_t(given[t]), low = std::int64_t(lows[t]),
               high = std::int64_t(highs[t]);
    if (value >= low && value <= high) continue;
    if (Finding* finding = report(Finding::Kind::false_assumption, stamp(id, t)))
      finding->message += fmt::format(" assumes that {} is from {} to {}", value, low, high);
  }
  copy_lanes(at(id), given, lanes);
}

void Machine::barrier(Id id, const Node& node, const Lanes& active) {
  require_together(id, active, program_->threads, "block");
  ordering_.barrier();
  if (node.detail != 0) end_lifetime(node.detail);
}

/// Later arrays take the room, so a loop's next round finds nothing in these.
void Machine::end_lifetime(int lifetime) {
  for (std::size_t i = 0; i < block_->arrays.size(); ++i) {
    if (program_->ir.regions[i].lifetime == lifetime)
      std::ranges::fill(block_->arrays[i].defined, 0);
  }
}

void Machine::ballot(Id id, const Node& node, const Lanes& active) {
  require_together(id, active, detail::warp_threads, "warp");
  const Register result = at(id), vote = at(node.operands[0]);
  for (std::size_t first = 0; first < active.size(); first += detail::warp_threads) {
    const auto warp = std::span(active).subspan(
        first, std::min<std::size_t>(detail::warp_threads, active.size() - first));
    Word votes = 0;
    for (const Lane t : warp) votes |= vote[t] << (t % detail::warp_threads);
    copy_lanes(result, {&votes}, warp);
  }
}

/// Each group of consecutive threads must be there whole, or not at all.
void Machine::require_together(Id id, const Lanes& active, int group, std::string_view name) {
  if (std::ssize(active) == program_->threads) return;
  for (auto next = active.begin(); next != active.end();) {
    const int first = *next / group * group;
    const int size = std::min(group, program_->threads - first);
    const auto end = std::lower_bound(next, active.end(), first + size);
    const int present = static_cast<int>(end - next);
    if (present < size) {
      int absent = first;
      for (; next != end && *next == absent; ++next) ++absent;
      report_divergence(stamp(id, static_cast<Lane>(absent)), present, size, name);
      throw Halt{};
    }
    next = end;
  }
}

void Machine::shuffle(Id id, const Node& node, const Lanes& active) {
  using detail::Shuffle;
  require_together(id, active, device_.subgroup, "warp");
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
