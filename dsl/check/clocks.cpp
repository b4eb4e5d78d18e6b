// The order among warps that run apart, as vector clocks.

#include <algorithm>

#include "dsl/check/ordering.hpp"

namespace hone::checker {
namespace {

void keep_later(std::vector<Moment>& into, const std::vector<Moment>& more) {
  if (into.size() < more.size()) into.resize(more.size());
  std::ranges::transform(more, into, into.begin(),
                         [](Moment a, Moment b) { return std::max(a, b); });
}

}  // namespace

void Ordering::start_cluster(Agents agents) {
  start_block(agents.threads);
  agents_ = agents;
  finished_.assign(agents.count(), 0);
  Clock blank;
  blank.known.resize(agents.count());
  clocks_.assign(agents.threads, std::make_shared<const Clock>(std::move(blank)));
}

void Ordering::join(Clock& into, const Clock& more) {
  keep_later(into.known, more.known);
  keep_later(into.fenced, more.fenced);
  merge(into.seen, more.seen);
  merge(into.taken_in, more.taken_in);
}

void Ordering::release(Clock& into, std::span<const Lane> lanes, Lane first) {
  ++now_;
  const Clock *joined = nullptr, *fenced = nullptr;
  for (const Lane lane : lanes) {
    const Lane t = first + lane;
    if (clocks_[t].get() != joined) join(into, *(joined = clocks_[t].get()));
    into.known[t] = now_;
    for (const Lane agent : {agents_.copies(t), agents_.stores(t), agents_.products(t)})
      into.known[agent] = finished_[agent];
    if (!used_) continue;
    const Thread& thread = threads_[t];
    merge(into.seen, thread.seen);
    merge(into.taken_in, thread.taken_in);
    if (thread.fence == 0) continue;
    if (thread.at_fence.get() != fenced)
      keep_later(into.fenced, (fenced = thread.at_fence.get())->known);
    into.fenced[t] = thread.fence;
  }
}

void Ordering::acquire(const SharedClock& from, std::span<const Lane> lanes, Lane first) {
  for (const Lane lane : lanes) {
    SharedClock& own = clocks_[first + lane];
    if (own != last_join_.own || from != last_join_.from) {
      Clock both = *own;
      join(both, *from);
      last_join_ = {own, from, std::make_shared<const Clock>(std::move(both))};
    }
    own = last_join_.both;
  }
}

Lanes Ordering::representatives(Lane first, int count) const {
  Lanes chosen;
  for (int t = first; t < first + count; ++t) {
    const bool is_inner = t > first && t + 1 < first + count && clocks_[t] == clocks_[t - 1] &&
                          clocks_[t] == clocks_[t + 1];
    if (!is_inner) chosen.push_back(static_cast<Lane>(t));
  }
  return chosen;
}

}  // namespace hone::checker
