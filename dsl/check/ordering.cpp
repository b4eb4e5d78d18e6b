#include "dsl/check/ordering.hpp"

#include <algorithm>

namespace hone::checker {

void Ordering::start_launch() {
  launch_start_ = now_ + 1;
  elements_.clear();
  signals_.clear();
  clocks_.clear();
}

void Ordering::start_block(int threads) {
  block_starts_.push_back(block_start_ = barrier_ = ++now_);
  if (used_) threads_.clear();
  threads_.resize(threads);
  block_ = {};
  fenced_ = {};
  used_ = unshared_ = false;
}

void Ordering::barrier() {
  barrier_ = ++now_;
  if (!unshared_) return;
  unshared_ = false;
  std::vector<Moment> each;
  each.reserve(threads_.size());
  bool any_fence = false;
  for (Thread& thread : threads_) {
    merge(block_.seen, thread.seen);
    merge(block_.taken_in, thread.taken_in);
    thread.seen.clear();
    thread.taken_in.clear();
    fenced_.all = std::max(fenced_.all, thread.barrier);
    each.push_back(thread.fence);
    any_fence |= thread.fence != 0;
  }
  if (any_fence) fenced_.each = std::make_shared<const std::vector<Moment>>(std::move(each));
}

void Ordering::fence(std::span<const Lane> lanes, Lane first) {
  ++now_;
  used_ = unshared_ = true;
  const bool whole_block = clocks_.empty() && lanes.size() == threads_.size();
  if (whole_block) merge(block_.taken_in, block_.seen);
  for (const Lane lane : lanes) {
    Thread& thread = threads_[first + lane];
    thread.fence = now_;
    thread.barrier = barrier_;
    merge(thread.taken_in, thread.seen);
    if (!whole_block) merge(thread.taken_in, passed_to(first + lane).seen);
    if (!clocks_.empty()) thread.at_fence = clocks_[first + lane];
  }
}

void Ordering::observe(const void* element, Lane thread) {
  if (elements_.empty()) return;
  const auto found = elements_.find(element);
  if (found == elements_.end()) return;
  used_ = unshared_ = true;
  merge(threads_[thread].seen, found->second.carries);
}

void Ordering::signal(const void* element, Lane thread) {
  const Thread& own = threads_[thread];
  const SharedClock clock = clocks_.empty() ? nullptr : clocks_[thread];
  if (own.fence == 0 && !fenced_.each && (!clock || clock->fenced.empty())) return;
  const int next = static_cast<int>(elements_.size());
  Element& at = elements_.try_emplace(element, Element{next}).first->second;
  const Fenced fenced{std::max(fenced_.all, own.barrier), fenced_.each};
  signals_[blocks() - 1].push_back(
      {at.number, at.signals++, fenced, thread, own.fence, own.at_fence, clock});
  merge(at.carries, {{at.number, at.signals}});
  merge(at.carries, own.taken_in);
  merge(at.carries, passed_to(thread).taken_in);
}

std::int64_t Ordering::block_of(Stamp stamp) const {
  return std::ranges::upper_bound(block_starts_, stamp.moment) - block_starts_.begin() - 1;
}

void Ordering::merge(Signals& into, const Signals& more) {
  if (more.empty()) return;
  Signals both(into.size() + more.size());
  std::ranges::merge(into, more, both.begin());
  into.clear();
  for (const auto& entry : both) {
    if (!into.empty() && into.back().first == entry.first) into.pop_back();
    into.push_back(entry);
  }
}

bool Ordering::Signal::covers(Stamp stamp) const {
  const auto is_in = [&](const std::vector<Moment>& moments) {
    return !moments.empty() && stamp.moment < moments[stamp.agent];
  };
  return stamp.moment < fenced.all || (stamp.agent == thread && stamp.moment < own_fence) ||
         (fenced.each && is_in(*fenced.each)) || (at_fence && is_in(at_fence->known)) ||
         (at_signal && is_in(at_signal->fenced));
}

bool Ordering::handed_over(Stamp stamp, Lane thread) const {
  const auto made = signals_.find(block_of(stamp));
  if (made == signals_.end()) return false;
  return std::ranges::any_of(made->second, [&](const Signal& signal) {
    const auto among = [&](const Signals& signals) {
      const auto found =
          std::ranges::upper_bound(signals, std::pair(signal.element, signal.position));
      return found != signals.end() && found->first == signal.element;
    };
    return signal.covers(stamp) &&
           (among(passed_to(thread).taken_in) || among(threads_[thread].taken_in));
  });
}

}  // namespace hone::checker
