#include "dsl/tiles/lowering/exchange.hpp"

#include <algorithm>
#include <numeric>

#include "dsl/trace/trace.hpp"
#include "hone/dsl/threads.hpp"

namespace hone::tiling {
namespace {

/// Shuffles take no smaller type, and arrays no booleans.
Type travelling(Type type) {
  return type == Type::boolean || (detail::is_integer(type) && size_of(type) < 4) ? Type::i32
                                                                                  : type;
}

void cast_all(Operands& values, Type type) {
  for (Operand& value : values) value = detail::record_cast(value, type);
}

}  // namespace

Exchange::Exchange(const Geometry& geometry) : geometry_(geometry) {
  if (geometry.cut >= 0 && geometry.schedule.cluster > 1)
    arrivals_.emplace("arrivals", int(geometry.analysis.reductions.size()), 1);
}

void Exchange::meet() const {
  if (geometry_.producer_threads > 0) return hardware::named_barrier(1, geometry_.schedule.threads);
  barrier();
}

detail::MemoryHandle Exchange::array(Type type, std::int64_t count) {
  if (!arrays_.contains(type))
    arrays_[type] = detail::declare_array(detail::Storage::shared, "exchange", type, count, {}, {});
  std::int64_t& room = detail::Trace::current({}).ir.regions[arrays_[type].index].count;
  room = std::max(room, count);
  return arrays_[type];
}

bool Exchange::claim_room(Type type, SpanSet set) {
  auto claimed = claimed_;
  // The rows are padded by one, which at worst is half as much again.
  claimed[type] = std::max(
      claimed[type], geometry_.elements(set) * 3 / 2 * size_of(travelling(type)) + piece_bytes);
  std::int64_t bytes = geometry_.shared_bytes;
  for (const auto& own : claimed) bytes += own.second;
  if (bytes > geometry_.shared_limit) return false;
  claimed_ = std::move(claimed);
  return true;
}

Operands Exchange::move(Operands values, SpanSet set, const Layout& from, const Layout& to) {
  if (from.deals_like(to, set)) return values;
  const Type type = type_in_kernel(values.front());
  cast_all(values, travelling(type));

  std::vector<int> spans = members(set);
  std::ranges::stable_partition(spans,
                                [&](int span) { return span == from.of_thread.front().span; });
  std::vector<int> strides;
  int count = 1;
  for (const int span : spans) {
    strides.push_back(count);
    // With rows of an odd length, a column is spread over the banks.
    count *= int(unsigned(geometry_.covers[span]) | (count == 1 && spans.size() > 1 ? 1U : 0U));
  }
  const detail::MemoryHandle memory = array(travelling(type), count);
  const auto locate = [&](const Layout& layout, int slot) {
    Index of_thread = 0;
    int of_slot = 0;
    Condition exists = true;
    for (std::size_t i = 0; i < spans.size(); ++i) {
      const int offset = layout.slot_offset(slot, spans[i]), cover = geometry_.covers[spans[i]];
      of_thread = of_thread + layout.thread_offset(spans[i]) * strides[i];
      of_slot += offset * strides[i];
      if (layout.reaches(slot, spans[i], cover))
        exists = both(exists, layout.thread_offset(spans[i]) < cover - offset);
    }
    return std::pair((of_thread + of_slot).operand(), exists.operand());
  };
  branch_on(from.is_first_holder(set), [&] {
    auto value = values.begin();
    for (const int slot : from.slots_of(set)) {
      const auto place = locate(from, slot);
      branch_on(Condition(place.second),
                [&] { detail::record_store(memory, place.first, {&*value++, 1}, Cache::normal); });
    }
  });
  meet();
  values.clear();
  for (const int slot : to.slots_of(set)) {
    const auto [index, exists] = locate(to, slot);
    values.push_back(detail::record_load(memory, index, 1, Cache::normal, &exists).front());
  }
  meet();
  cast_all(values, type);
  return values;
}

void Exchange::reduce_in_memory(Operands& values, Op op, int below, int size) {
  const int threads = geometry_.schedule.threads;
  const std::size_t batch =
      std::min<std::size_t>(values.size(), std::max(most_exchanged / threads, 1));
  const detail::MemoryHandle memory =
      array(type_in_kernel(values.front()), std::int64_t(batch) * threads);
  const Index first = thread_id() - thread_id() / below % size * below;
  for (std::size_t start = 0; start < values.size(); start += batch) {
    const std::span own = std::span(values).subspan(start, std::min(batch, values.size() - start));
    for (int i = 0; i < std::ssize(own); ++i)
      detail::record_store(memory, (thread_id() + i * threads).operand(), own.subspan(i, 1),
                           Cache::normal);
    meet();
    for (int i = 0; i < std::ssize(own); ++i) {
      for (int part = 0; part < size; ++part) {
        const Operand other =
            detail::record_load(memory, (first + (i * threads + part * below)).operand(), 1,
                                Cache::normal, nullptr)
                .front();
        own[i] = part == 0 ? other : combine(op, own[i], other);
      }
    }
    meet();
  }
}

Operands Exchange::reduce(Operands values, Op op, SpanSet along, const Layout& layout) {
  constexpr int most_in_a_round = 32;
  const int subgroup =
      geometry_.schedule.threads % geometry_.device.subgroup == 0 ? geometry_.device.subgroup : 1;
  const Type type = type_in_kernel(values.front());
  cast_all(values, travelling(type));
  int below = 1;
  for (const Layout::Digit& digit : layout.of_thread) {
    int left = digit.span >= 0 && has(along, digit.span) ? digit.size : 1;
    int step = below;
    for (; left % 2 == 0 && subgroup % (2 * step) == 0; left /= 2, step *= 2) {
      for (Operand& value : values)
        value = combine(op, value,
                        detail::record_shuffle(detail::Shuffle::butterfly, value,
                                               Index(step).operand(), subgroup));
    }
    while (left > 1) {
      const int size = left > most_in_a_round ? 16 : left;
      reduce_in_memory(values, op, step, size);
      left /= size, step *= size;
    }
    below *= digit.size;
  }
  cast_all(values, type);
  return values;
}

/// Each block sends to every other, so that none has to outlive the exchange. A cluster's barrier
/// would wait for all of a multiprocessor's accesses.
Operands Exchange::reduce_in_cluster(Operands values, Op op, SpanSet set, const Layout& layout) {
  const Type type = type_in_kernel(values.front());
  cast_all(values, travelling(type));
  const int blocks = geometry_.schedule.cluster;
  Index holder = 0;
  int holders = 1;
  for (std::size_t i = 0, below = 1; i < layout.of_thread.size();
       below *= layout.of_thread[i++].size) {
    const Layout::Digit& digit = layout.of_thread[i];
    if (digit.span < 0 || !has(set, digit.span)) continue;
    holder = holder + thread_id() / int(below) % digit.size * holders;
    holders *= digit.size;
  }
  const detail::MemoryHandle memory =
      detail::declare_array(detail::Storage::shared, "parts", travelling(type),
                            std::ssize(values) * holders * blocks, {}, {});
  const auto place = [&](int value, const Index& block) {
    return ((holder + value * holders) * blocks + block).operand();
  };
  if (cluster_reductions_ == 0) hardware::cluster_start();
  const hardware::Barrier arrived = (*arrivals_)[cluster_reductions_++];
  branch_on(thread_id() == 0, [&] {
    arrived.arrive_and_expect(std::ssize(values) * holders * blocks * size_of(travelling(type)));
  });
  branch_on(layout.is_first_holder(set), [&] {
    for (int i = 0; i < std::ssize(values); ++i) {
      for (int block = 0; block < blocks; ++block)
        detail::send_remote({memory, place(i, hardware::cluster_rank())}, values[i], block,
                            arrived.place());
    }
  });
  arrived.wait(0);
  for (int i = 0; i < std::ssize(values); ++i) {
    for (int block = 0; block < blocks; ++block) {
      const Operand part =
          detail::record_load(memory, place(i, block), 1, Cache::normal, nullptr).front();
      values[i] = block == 0 ? part : combine(op, values[i], part);
    }
  }
  cast_all(values, type);
  return values;
}

}  // namespace hone::tiling
