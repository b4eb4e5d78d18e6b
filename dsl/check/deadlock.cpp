// Says why no warp of a cluster can go on.

#include <fmt/format.h>

#include <algorithm>

#include "dsl/check/cluster.hpp"
#include "support/text.hpp"

namespace hone::checker {

/// Halts if one of the warps has ended, and so can never come to the meeting.
void Cluster::report_absent(Id id, std::span<const Warp> warps, const Meeting& meeting,
                            std::string_view group) {
  const auto ended =
      std::ranges::find_if(warps, [](const Warp& warp) { return !warp.strand->suspended; });
  if (ended == warps.end()) return;
  machine_.report_divergence({ordering_.now(), id, ended->first(), ended->first()}, meeting.arrived,
                             meeting.expected, group);
  throw Halt{};
}

std::string Cluster::awaited(const Warp& warp) const {
  const Node& node = ir_[warp.stop.node];
  if (node.op == Op::claim_registers && warp.meeting == nullptr) {
    const OfBlock& block = blocks_[rank_of(warp.first())];
    const int has = block.groups[warp.lanes.front() / detail::warpgroup_threads].registers;
    return fmt::format("{} registers a thread, when {} are to be had", node.detail,
                       has + block.spare_registers);
  }
  if (warp.meeting != nullptr) {
    return fmt::format("{} more of the {} threads of a {}",
                       warp.meeting->expected - warp.meeting->arrived, warp.meeting->expected,
                       name_in_messages(node.op));
  }
  const Phases& phases = *warp.phases;
  return fmt::format(
      "phase {} of {}[{}], which has {}", phases.ended, *phases.view->name, phases.index,
      phases.missing > 0 ? fmt::format("{} of its {}", phases.arrivals - phases.missing,
                                       detail::counted(phases.arrivals, "arrival"))
                         : fmt::format("{} of the {} bytes that {} expects", phases.paid,
                                       phases.expected, machine_.place_of(phases.bytes_from.node)));
}

void Cluster::report_standstill() {
  if (!yielded_.empty()) machine_.never_ends(yielded_.front()->stop);
  std::vector<const Warp*> waiting;
  for (const Warp& warp : warps_) {
    if (!warp.strand->suspended) continue;
    waiting.push_back(&warp);
    if (warp.meeting == nullptr) continue;
    using Together = detail::Operation::Together;
    const Id id = warp.stop.node;
    const auto together = operation(ir_[id].op).together;
    if (together == Together::cluster) report_absent(id, warps_, *warp.meeting, "cluster");
    if (together == Together::block)
      report_absent(id, warps_of_block(rank_of(warp.first())), *warp.meeting, "block");
    if (together == Together::warpgroup)
      report_absent(id, warps_of_group(warp), *warp.meeting, "warpgroup");
  }

  // The likeliest cause comes first: a lack of bytes or registers, and then of arrivals.
  const Warp& lead = **std::ranges::min_element(waiting, {}, [](const Warp* each) {
    return each->meeting != nullptr                               ? 2
           : each->phases != nullptr && each->phases->missing > 0 ? 1
                                                                  : 0;
  });
  const bool lacks_bytes = lead.phases != nullptr && lead.phases->missing == 0;
  std::string text = lacks_bytes ? " expects bytes that never come" : " waits for ever";
  text += ", and no warp can go on:";
  for (auto run = waiting.begin(); run != waiting.end();) {
    const Warp& first = **run;
    auto end = run + 1;
    while (end != waiting.end() && *end == end[-1] + 1 &&
           (*end)->strand->block == first.strand->block && (*end)->stop.node == first.stop.node &&
           awaited(**end) == awaited(first)) {
      ++end;
    }
    const int from = first.lanes.front() / detail::warp_threads;
    const bool is_one = end - run == 1;
    text +=
        fmt::format("\n    {}{} {} at {} for {}",
                    is_one ? fmt::format("warp {}", from)
                           : fmt::format("warps {} to {}", from, from + (end - run) - 1),
                    ir_.cluster > 1 ? fmt::format(" of rank {}", rank_of(first.first())) : "",
                    is_one ? "waits" : "wait", machine_.place_of(first.stop.node), awaited(first));
    run = end;
  }
  halt(Finding::Kind::deadlock, lacks_bytes ? lead.phases->bytes_from : lead.stop, text);
}

}  // namespace hone::checker
