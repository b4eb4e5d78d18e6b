#pragma once

// Shuffles, reductions and scans. A group is `lanes` consecutive threads, and its size divides the
// block's. Every thread of the block must make the call. They use the device's sub-groups where
// they can, and shared memory otherwise.

#include "hone/dsl/control.hpp"
#include "hone/dsl/math.hpp"
#include "hone/dsl/threads.hpp"

namespace hone {
namespace detail {

template <class S>
concept Exchangeable = OnDevice<S> && Number<element_t<S>> && sizeof(element_t<S>) >= 4;

/// Checks the group's size, and returns how many of its lanes can use hardware shuffles together.
int shuffle_width(int lanes, Location where);

/// The lane of its group that a thread reads in a shuffle.
Index shuffle_source(Shuffle kind, const Index& lane, const Index& operand, int lanes);

template <class T>
Value<T> shuffle(Shuffle kind, const Value<T>& value, const Index& operand, int lanes) {
  const Location where = operand.operand().where;
  const Attribution attribution(where);
  const int width = shuffle_width(lanes, where);
  if (lanes == 1) return value;
  if (width == lanes) {
    return Value<T>(record_shuffle(kind, value.operand(), operand.operand(), lanes));
  }
  const Memory<T> exchange(exchange_array(type_of<T>, where));
  const Index rank = thread_rank();
  const Index lane = rank % lanes;
  exchange[rank] = value;
  barrier();
  const Value<T> result = exchange[rank - lane + shuffle_source(kind, lane, operand, lanes)];
  barrier();
  return result;
}

template <class T, class Combine>
Value<T> butterfly_reduce(Value<T> value, int lanes, const Combine& combine) {
  for (int distance = lanes / 2; distance > 0; distance /= 2) {
    const Value<T> other = shuffle(Shuffle::butterfly, value, distance, lanes);
    value = combine(value, other);
  }
  return value;
}

template <class T, class Combine>
Value<T> serial_reduce(const Memory<T>& memory, const Index& first, int count, int stride,
                       const Combine& combine) {
  Value<T> result = memory[first];
  for (int i = 1; i < count; ++i) result = combine(result, Value<T>(memory[first + i * stride]));
  return result;
}

/// In two rounds, so that neither is long and the barriers are few.
template <class T, class Combine>
Value<T> shared_reduce(const Value<T>& value, int lanes, const Combine& combine, Location where) {
  int leaders = lanes;
  for (int divisor = 2; lanes > 8 && divisor * divisor <= lanes; ++divisor) {
    if (lanes % divisor == 0) leaders = divisor;
  }
  const Memory<T> exchange(exchange_array(type_of<T>, where));
  const Index rank = thread_rank();
  const Index lane = rank % lanes;
  exchange[rank] = value;
  barrier();
  if (leaders < lanes) {
    when(lane < leaders, [&] {
      exchange[rank] = serial_reduce(exchange, rank, lanes / leaders, leaders, combine);
    });
    barrier();
  }
  const Value<T> result = serial_reduce(exchange, rank - lane, leaders, 1, combine);
  barrier();
  return result;
}

/// Hands one value per sub-group, from its lane `writer`, to the whole block.
template <class T>
Shared<T> publish(const Values<T>& values, int width, int writer, Location where) {
  const int subgroups = traced_block(-1, where) / width;
  const int count = static_cast<int>(values.size());
  const Shared<T> totals("totals", count * subgroups);
  const Index rank = thread_rank();
  if (inside_loop()) barrier();
  when(rank % width == writer, [&] {
    for (int i = 0; i < count; ++i) totals[i * subgroups + rank / width] = values[i];
  });
  barrier();
  return totals;
}

}  // namespace detail

/// The value that lane `source` of the group holds.
template <detail::Exchangeable S>
auto shuffle(const S& value, Index source, int lanes) {
  return detail::shuffle<detail::element_t<S>>(detail::Shuffle::index,
                                               {value, source.operand().where}, source, lanes);
}

/// The value of the lane whose number is this one's xor `mask`. The group is a power of two.
template <detail::Exchangeable S>
auto shuffle_xor(const S& value, Index mask, int lanes) {
  return detail::shuffle<detail::element_t<S>>(detail::Shuffle::butterfly,
                                               {value, mask.operand().where}, mask, lanes);
}

/// The value of the lane `distance` below, or the thread's own if there is none.
template <detail::Exchangeable S>
auto shuffle_up(const S& value, Index distance, int lanes) {
  return detail::shuffle<detail::element_t<S>>(detail::Shuffle::up,
                                               {value, distance.operand().where}, distance, lanes);
}

/// The value of the lane `distance` above, or the thread's own if there is none.
template <detail::Exchangeable S>
auto shuffle_down(const S& value, Index distance, int lanes) {
  return detail::shuffle<detail::element_t<S>>(detail::Shuffle::down,
                                               {value, distance.operand().where}, distance, lanes);
}

/// Reduces each of the values over the group, and gives every lane the results. `combine` takes two
/// Values, and is associative and commutative.
template <class T, class Combine>
Values<T> group_reduce(const Values<T>& values, int lanes, const Combine& combine,
                       Location where = Location::current()) {
  const detail::Attribution attribution(where);
  const int width = detail::shuffle_width(lanes, where);
  Values<T> results;
  for (const Value<T>& value : values) {
    results.push_back(width == 1 && lanes > 1 ? detail::shared_reduce(value, lanes, combine, where)
                                              : detail::butterfly_reduce(value, width, combine));
  }
  if (width == 1 || width == lanes) return results;

  const Shared<T> totals = detail::publish(results, width, 0, where);
  const int parts = lanes / width;
  const int subgroups = detail::traced_block(-1, where) / width;
  const Index rank = thread_rank();
  for (int i = 0; i < static_cast<int>(results.size()); ++i) {
    const Index first = i * subgroups + rank / lanes * parts;
    results[i] = parts > 4 && width % parts == 0
                     ? detail::butterfly_reduce<T>(totals[first + rank % parts], parts, combine)
                     : detail::serial_reduce(totals, first, parts, 1, combine);
  }
  return results;
}

/// Reduces one value over the group, and gives every lane the result.
template <detail::Exchangeable S, class Combine>
auto group_reduce(const S& value, int lanes, const Combine& combine,
                  Location where = Location::current()) {
  using T = detail::element_t<S>;
  return group_reduce(Values<T>{Value<T>(value, where)}, lanes, combine, where).front();
}

/// The sum over the group, of one value or of each of several.
template <class S>
auto group_sum(const S& value, int lanes, Location where = Location::current()) {
  return group_reduce(value, lanes, [](const auto& a, const auto& b) { return a + b; }, where);
}

/// The minimum over the group, of one value or of each of several.
template <class S>
auto group_min(const S& value, int lanes, Location where = Location::current()) {
  return group_reduce(value, lanes, [](const auto& a, const auto& b) { return min(a, b); }, where);
}

/// The maximum over the group, of one value or of each of several.
template <class S>
auto group_max(const S& value, int lanes, Location where = Location::current()) {
  return group_reduce(value, lanes, [](const auto& a, const auto& b) { return max(a, b); }, where);
}

/// An inclusive scan: lanes 0 to this one, combined in order. `combine` is associative.
template <detail::Exchangeable S, class Combine>
auto group_scan(const S& value, int lanes, const Combine& combine,
                Location where = Location::current()) {
  using T = detail::element_t<S>;
  const detail::Attribution attribution(where);
  const int hardware = detail::shuffle_width(lanes, where);
  const int width = hardware > 1 ? hardware : lanes;
  const Index rank = thread_rank();
  Value<T> result(value);
  for (int distance = 1; distance < width; distance *= 2) {
    const Value<T> below = shuffle_up(result, distance, width);
    result = select(rank % width >= distance, combine(below, result), result);
  }
  if (width == lanes) return result;

  const Shared<T> totals = detail::publish<T>({result}, width, width - 1, where);
  const int parts = lanes / width;
  for (int part = parts - 2; part >= 0; --part) {
    const Value<T> below = totals[rank / lanes * parts + part];
    result = select(rank % lanes / width > part, combine(below, result), result);
  }
  return result;
}

}  // namespace hone
