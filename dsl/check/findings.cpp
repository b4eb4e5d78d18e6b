// Puts bugs into words.

#include <fmt/format.h>

#include <algorithm>

#include "dsl/check/cluster.hpp"
#include "dsl/hardware/backends.hpp"
#include "support/text.hpp"

namespace hone {
namespace checker {
namespace {

using Kind = Finding::Kind;

/// "5", or "(5, 2)" if there is a second dimension.
template <class Size>
std::string position_text(const std::array<std::int64_t, 3>& id, const std::array<Size, 3>& sizes) {
  if (sizes[2] > 1) return fmt::format("({}, {}, {})", id[0], id[1], id[2]);
  return sizes[1] > 1 ? fmt::format("({}, {})", id[0], id[1]) : std::to_string(id[0]);
}

std::string_view verb_of(const Ir& ir, const Node& access, const View& view) {
  for (std::size_t i = 0; i < access.operands.size(); ++i) {
    const Node& operand = ir[access.operands[i]];
    if (operand.op != Op::address || &ir.regions[operand.region].name != view.name) continue;
    const char use = operation(access.op).takes.at(i);
    return use == 'r' ? "reads" : use == 'w' ? "writes" : use == 'x' ? "adds to" : "uses";
  }
  if (!writes(access.op, detail::state::memory)) return "reads";
  return reads(access.op, detail::state::memory) ? "atomically updates" : "writes";
}

/// What would end an asynchronous access.
const char* missing_wait(Op op, const View& view) {
  using enum detail::Operation::Ending;
  switch (operation(op).ends_at) {
    case phase: return "no wait for that phase of its barrier lies between them";
    case copies:
      return "no wait_for_copies lies between them, with a barrier after it for another thread's "
             "copy";
    case products:
      return "no wait_for_products lies between them, with a barrier after it for another "
             "warpgroup's product";
    default:
      return view.storage == detail::Storage::global
                 ? "what a tensor map writes is certain only after the launch"
                 : "no wait_for_stores lies between them, with a barrier after it for another "
                   "thread's store";
  }
}

}  // namespace

/// The message is "thread 5 of block 2".
Finding Machine::locate(Stamp stamp) const {
  const std::int64_t block = ordering_.block_of(stamp);
  const Launched& launch =
      *--std::ranges::upper_bound(launched_, block, {}, &Launched::first_block);
  const std::int64_t in_grid = launch.order.at(block - launch.first_block) * launch.ir->cluster +
                               stamp.thread / launch.block_span;
  const Location where = (*launch.ir)[stamp.node].where;
  Finding finding{.file = where.file,
                  .line = where.line,
                  .kernel = launch.ir->name,
                  .block = unflatten(in_grid, launch.grid),
                  .thread = unflatten(stamp.thread % launch.block_span, launch.ir->block)};
  finding.message =
      fmt::format("thread {} of block {}", position_text(finding.thread, launch.ir->block),
                  position_text(finding.block, launch.grid));
  return finding;
}

Finding* Machine::report(Kind kind, Stamp own, const View* view, std::int64_t index) {
  if (!reported_.insert({kind, own.node}).second) return nullptr;
  Finding& finding = findings.emplace_back(locate(own));
  finding.kind = kind;
  if (view != nullptr) {
    finding.memory = *view->name;
    finding.index = index;
    finding.message += fmt::format(
        " {} {}[{}]", verb_of(program_->ir, program_->ir[own.node], *view), finding.memory, index);
  }
  return &finding;
}

void Machine::report_address(const View& view, Stamp own, std::int64_t index, int elements) {
  const bool outside = index < 0 || index > view.count - elements;
  Finding* finding = report(outside ? Kind::out_of_bounds : Kind::misaligned, own, &view, index);
  if (finding == nullptr) return;
  if (elements > 1) finding->message += fmt::format(" as a vector of {}", elements);
  finding->message += outside ? fmt::format(", and {} has {} elements", *view.name, view.count)
                              : fmt::format(", which must start at a multiple of {}", elements);
}

void Machine::report_undefined(const View& view, Stamp own, std::int64_t index) {
  if (Finding* finding = report(Kind::uninitialized, own, &view, index)) {
    finding->message += ", which was never written";
    if (cluster_ && view.storage == detail::Storage::shared)
      finding->message += cluster_->idle_wait(own);
  }
}

void Machine::report_race(const View& view, Stamp own, std::int64_t index, Stamp other) {
  const bool in_flight = other.agent != other.thread && !ordering_.foreign(other);
  Finding* finding = report(in_flight ? Kind::in_flight : Kind::race, own, &view, index);
  if (finding == nullptr) return;
  const Finding first = locate(other);
  const char* cause = in_flight                   ? missing_wait(program_->ir[other.node].op, view)
                      : !ordering_.foreign(other) ? "no barrier lies between them"
                      : ordering_.before(other, own.thread, false)
                          ? "only a load with Cache::l2 is sure to see another block's write"
                          : "nothing orders the two blocks";
  finding->message += fmt::format(", which {} {} at {}:{}, and {}", first.message,
                                  verb_of(program_->ir, program_->ir[other.node], view), first.file,
                                  first.line, cause);
  if (cluster_) finding->message += cluster_->idle_wait(other.agent == other.thread ? own : other);
  if (ordering_.foreign(other) && program_->usage.fences && !features_.device_fence) {
    finding->message += fmt::format(
        ": on {} a fence orders one block only, so it takes a second launch", device_.name);
  }
}

void Machine::report_divergence(Stamp absent, int present, int of, std::string_view group) {
  const int span = program_->block_span;
  const bool has_exited = blocks_[absent.thread / span].exited[absent.thread % span];
  report(Kind::divergence, absent)->message +=
      fmt::format(" {} this {}, which {} of the {} threads of its {} reach",
                  has_exited ? "has exited before" : "does not reach",
                  name_in_messages(program_->ir[absent.node].op), present, of, group);
}

void Machine::never_ends(Stamp own, std::string_view reason) {
  if (reason.empty()) {
    const bool is_shuffled = schedule_.shuffle_blocks || program_->by_warps;
    reason = is_shuffled ? "a round changes nothing. Blocks start in any order, so it may wait "
                           "only for one that is known to have started"
                         : "a round changes nothing. It may not wait for a later block or for "
                           "another thread of its own, which need not be running";
  }
  report(Kind::endless_loop, own)->message += fmt::format(" never leaves this loop: {}", reason);
  throw Halt{};
}

std::string Machine::place_of(Id id) const {
  const Location where = program_->ir[id].where;
  return fmt::format("{}:{}", where.file, where.line);
}

std::string_view name_in_messages(Op op) {
  if (op == Op::multiply_shared || op == Op::multiply_held) return "multiply_async";
  return op == Op::multiply ? "multiply_16x8x16" : operation(op).name;
}

void Machine::report_result(int slot, std::int64_t index, const std::string& message) {
  const Store& buffer = buffers_[homes_[slot]];
  Stamp last = buffer.history.empty() ? Stamp{} : buffer.history[index].write;
  if (!buffer.atomics.empty() && buffer.atomics[index][0].moment >= last.moment) {
    last = buffer.atomics[index][0];
  }
  Finding finding{.message = message};
  if (last.moment != 0) {
    finding = locate(last);
    finding.message = fmt::format("{}; {} wrote it last", message, finding.message);
  }
  // With no write of this element, the best lead is the code that writes the others.
  for (const Program& program : programs_) {
    detail::walk(program.ir, program.ir.body, [&](Id id) {
      const Node& node = program.ir[id];
      if (finding.line != 0 || !writes(node.op, detail::state::memory)) return;
      if (program.ir.regions[node.region].slot != slot) return;
      finding.file = node.where.file;
      finding.line = node.where.line;
      finding.kernel = program.ir.name;
    });
  }
  finding.memory = plan_.slots[slot].name;
  finding.index = index;
  findings.push_back(std::move(finding));
}

}  // namespace checker

std::string_view to_string(Finding::Kind kind) {
  static constexpr std::array names = {"out_of_bounds", "misaligned",   "uninitialized",
                                       "race",          "divergence",   "division_by_zero",
                                       "endless_loop",  "wrong_result", "false_assumption",
                                       "deadlock",      "in_flight",    "missing_fence",
                                       "wrong_count",   "wrong_phase"};
  return names.at(static_cast<int>(kind));
}

std::string to_string(const Finding& finding) {
  std::string kind(to_string(finding.kind));
  std::ranges::replace(kind, '_', ' ');
  return fmt::format(
      "{}{}: {}\n  in the {} form{}{}{}",
      finding.line > 0 ? fmt::format("{}:{}: ", finding.file, finding.line) : "", kind,
      finding.message, detail::traits_of(finding.backend).title,
      finding.kernel.empty() ? "" : fmt::format(" of '{}'", finding.kernel),
      finding.config.empty() ? "" : " with " + to_string(finding.config),
      finding.configs > 1 ? fmt::format(", and in {} more", finding.configs - 1) : "");
}

std::string to_string(const CheckResult& result) {
  using detail::counted;
  std::string text;
  for (const Finding& finding : result.findings) text += to_string(finding) + "\n";
  text += fmt::format("{} in {}", result.ok() ? "no bugs" : counted(result.findings.size(), "bug"),
                      counted(result.checked, "config"));
  if (result.skipped == 0) return text;
  return text + fmt::format(" (and {} passed over for a device's limits)", result.skipped);
}

}  // namespace hone
