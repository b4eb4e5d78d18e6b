#include "dsl/tiles/lowering/layout.hpp"

#include <algorithm>
#include <numeric>

#include "hone/dsl/threads.hpp"

namespace hone::tiling {
namespace {

bool moves_in(const Layout::Digit& digit, SpanSet set) {
  return digit.span >= 0 && has(set, digit.span);
}

int farthest(const std::vector<Layout::Digit>& digits, int span) {
  int offset = 0;
  for (const Layout::Digit& digit : digits)
    offset += digit.span == span ? (digit.size - 1) * digit.stride : 0;
  return offset;
}

/// The thread's digit at that position.
Index digit_of_thread(const std::vector<Layout::Digit>& digits, std::size_t position) {
  int below = 1, above = 1;
  for (std::size_t i = 0; i < digits.size(); ++i) (i < position ? below : above) *= digits[i].size;
  if (digits[position].size == 1) return 0;
  const Index rest = thread_id() / below;
  return above == digits[position].size ? rest : rest % digits[position].size;
}

}  // namespace

Layout Layout::blocked(const std::vector<int>& spans, const std::array<int, 64>& extents,
                       int threads, int vector) {
  // Fewer lanes side by side than this would read less than a line of the cache.
  constexpr int fewest_lanes = 8;
  Layout layout;
  std::vector<int> widths(spans.size(), 1), wanted;
  if (!spans.empty()) widths[0] = std::gcd(vector, extents[spans[0]]);
  for (std::size_t i = 0; i < spans.size(); ++i) {
    wanted.push_back(extents[spans[i]] / widths[i]);
    int lanes = std::gcd(wanted[i], threads);
    if (i == 0 && lanes < std::min(fewest_lanes, wanted[i]))
      lanes = std::gcd(threads, int(std::bit_ceil(unsigned(std::min(wanted[i], 32)))));
    layout.of_thread.push_back({lanes, spans[i], widths[i]});
    threads /= lanes;
  }
  // Threads that are left go where each would else hold several, though the last slots then hang
  // over.
  for (std::size_t i = 0; i < spans.size(); ++i) {
    int& lanes = layout.of_thread[i].size;
    for (const int factor : {2, 3}) {
      for (; threads % factor == 0 && lanes < wanted[i]; threads /= factor) lanes *= factor;
    }
    if (widths[i] > 1) layout.of_slot.push_back({widths[i], spans[i], 1});
    layout.of_slot.push_back({int(ceil_div(wanted[i], lanes)), spans[i], widths[i] * lanes});
  }
  layout.of_thread.push_back({threads});
  return layout;
}

int Layout::slots() const {
  int count = 1;
  for (const Digit& digit : of_slot) count *= digit.size;
  return count;
}

std::vector<int> Layout::slots_of(SpanSet set) const {
  std::vector<int> found;
  for (int slot = 0, count = slots(); slot < count; ++slot) {
    if (project(slot, set) == slot) found.push_back(slot);
  }
  return found;
}

int Layout::project(int slot, SpanSet set) const {
  int result = 0, below = 1;
  for (const Digit& digit : of_slot) {
    if (moves_in(digit, set)) result += slot / below % digit.size * below;
    below *= digit.size;
  }
  return result;
}

Layout::Run Layout::run(int span) const {
  int below = 1;
  for (const Digit& digit : of_slot) {
    // Only a power of two is aligned in every thread.
    if (digit.span == span && digit.stride == 1 && digit.size > 1)
      return {std::gcd(digit.size, 64), below};
    below *= digit.size;
  }
  return {};
}

int Layout::slot_offset(int slot, int span) const {
  int offset = 0;
  for (const Digit& digit : of_slot) {
    if (digit.span == span) offset += slot % digit.size * digit.stride;
    slot /= digit.size;
  }
  return offset;
}

Index Layout::thread_offset(int span) const {
  Index offset = 0;
  for (std::size_t i = 0; i < of_thread.size(); ++i) {
    if (of_thread[i].span == span)
      offset = offset + digit_of_thread(of_thread, i) * of_thread[i].stride;
  }
  return offset;
}

bool Layout::reaches(int slot, int span, int position) const {
  return slot_offset(slot, span) + farthest(of_thread, span) >= position;
}

int Layout::coverage(int span) const {
  return farthest(of_slot, span) + farthest(of_thread, span) + 1;
}

bool Layout::has_copies(SpanSet set) const {
  return std::ranges::any_of(
      of_thread, [&](const Digit& digit) { return digit.size > 1 && !moves_in(digit, set); });
}

Condition Layout::is_first_holder(SpanSet set) const {
  Condition is_first = true;
  for (std::size_t i = 0; i < of_thread.size(); ++i) {
    if (!moves_in(of_thread[i], set)) is_first = both(is_first, digit_of_thread(of_thread, i) == 0);
  }
  return is_first;
}

bool Layout::deals_like(const Layout& other, SpanSet set) const {
  const auto outline = [&](const Layout& layout) {
    std::vector<std::pair<Digit, int>> digits;
    int below = 1;
    for (const Digit& digit : layout.of_thread) {
      if (digit.size > 1 && moves_in(digit, set)) digits.emplace_back(digit, below);
      below *= digit.size;
    }
    for (const Digit& digit : layout.of_slot) {
      if (digit.size > 1 && moves_in(digit, set)) digits.emplace_back(digit, 0);
    }
    return digits;
  };
  return outline(*this) == outline(other);
}

}  // namespace hone::tiling
