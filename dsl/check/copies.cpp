// A thread's asynchronous copies, groups of asynchronous operations, and their reads of arrays.

#include <fmt/format.h>

#include <algorithm>

#include "dsl/check/cluster.hpp"

namespace hone::checker {

void Cluster::copy_async(Id id, const Node& node, const Lanes& active) {
  const View &to = view_of(node, 0), &from = view_of(node, 1);
  const int elements = node.detail / to.element_bytes;
  for (const Lane t : active) {
    Stamp own = machine_.stamp(id, t);
    const std::int64_t valid = number(node, 2, t) / to.element_bytes;
    if (valid < 0 || valid > elements) {
      halt(Finding::Kind::out_of_bounds, own,
           fmt::format(" copies {} elements, and calls {} of them valid", elements, valid));
    }
    std::array<std::byte, 16> piece{};
    if (valid > 0) machine_.read(from, own, index_of(id, 1, t, valid), int(valid), piece.data());
    own.agent = agents_.copies(own.thread);
    machine_.write(to, own, index_of(id, 0, t, elements), elements, piece.data());
    to.store->guests[own.agent] = own;
  }
}

void Cluster::commit(Lane agent) { groups_[agent].push_back(ordering_.tick()); }

void Cluster::wait_for(Lane agent, int pending) {
  std::vector<Moment>& groups = groups_[agent];
  if (std::ssize(groups) <= pending) return;
  ordering_.finish(agent, groups[groups.size() - pending - 1]);
  groups.erase(groups.begin(), groups.end() - pending);
}

void Cluster::fence_async(const Lanes& active) {
  const Moment moment = ordering_.tick();
  for (const Lane lane : active) {
    const Lane t = machine_.block_->first + lane;
    proxy_fences_[t].push_back({moment, ordering_.finished(agents_.copies(t))});
  }
}

/// A read of a shared array by a tensor map or a product, which each of the readers must be ready
/// for.
void Cluster::read_async(const View& view, Stamp own, std::int64_t index, int elements,
                         const Lanes& readers) {
  Store& memory = *view.store;
  Stamp checked;
  for (std::int64_t i = index; i < index + elements; ++i) {
    if (memory.defined[i] == 0) {
      machine_.report_undefined(view, own, i);
      continue;
    }
    History& history = memory.history[i];
    machine_.remember(history.reads, own, true);
    if (history.write == checked) continue;
    checked = history.write;
    if (!std::ranges::all_of(readers, [&](Lane t) { return ordering_.before(checked, t, true); })) {
      machine_.report_race(view, own, i, checked);
    } else if (checked.moment != 0 && ir_[checked.node].op != Op::load_box) {
      require_proxy_fence(view, own, i, readers);
    }
  }
}

void Cluster::require_proxy_fence(const View& view, Stamp own, std::int64_t index,
                                  const Lanes& readers) {
  const Stamp write = view.store->history[index].write;
  const auto& fences = proxy_fences_[write.thread];
  const auto next = std::ranges::upper_bound(
      fences, write.moment, {},
      write.agent == write.thread ? &ProxyFence::moment : &ProxyFence::copies_finished);
  const bool is_fenced =
      next != fences.end() && std::ranges::all_of(readers, [&](Lane t) {
        return ordering_.before({next->moment, write.node, write.thread, write.thread}, t, true);
      });
  if (is_fenced) return;
  if (Finding* finding = machine_.report(Finding::Kind::missing_fence, own, &view, index)) {
    finding->message += fmt::format(
        ", which {} writes at {}, and that thread calls no fence_async() between its write and the "
        "barrier",
        machine_.locate(write).message, machine_.place_of(write.node));
  }
}

}  // namespace hone::checker
