// Loads, stores and atomics, each checked against the history of its elements.

#include <cstring>

#include "dsl/check/cluster.hpp"
#include "dsl/hardware/backends.hpp"

namespace hone::checker {
namespace {

using detail::Atomic;
using detail::Storage;
using detail::Wrapping;

/// Copies with a constant size for the common ones, which spares a call.
void copy_bytes(void* to, const void* from, int bytes) {
  if (bytes == 4) {
    std::memcpy(to, from, 4);
  } else if (bytes == 8) {
    std::memcpy(to, from, 8);
  } else {
    std::memcpy(to, from, bytes);
  }
}

Word read_word(const std::byte* from, int bytes) {
  if (bytes == 4) {
    std::uint32_t narrow = 0;
    copy_bytes(&narrow, from, 4);
    return narrow;
  }
  Word word = 0;
  copy_bytes(&word, from, bytes);
  return word;
}

/// Whether `elements` from `index` on are inside an array, and start at a multiple of their number.
bool addressable(std::int64_t index, int elements, std::int64_t count) {
  return index >= 0 && index <= count - elements && (index & (elements - 1)) == 0;
}

/// What an atomic leaves in an element that held `old`.
Word updated(Atomic kind, Type type, Word old, Word first, Word second) {
  if (kind == Atomic::load) return old;
  if (kind == Atomic::exchange) return first;
  if (kind == Atomic::cas) return old == first ? second : old;
  if (kind == Atomic::count) return old >= first ? 0 : old + 1;
  static constexpr std::array ops = {Op::add,     Op::min,    Op::max,
                                     Op::bit_and, Op::bit_or, Op::bit_xor};
  return evaluate(ops.at(int(kind)), {type, type}, old, first);
}

}  // namespace

void Machine::remember(Concurrent& accesses, Stamp own, bool shared) const {
  auto& [last, other] = accesses;
  // Another block's access conflicts with the most, so it is the one to keep.
  const bool follows = ordering_.plainly_before(last, own.thread, shared) ||
                       (last.agent == own.agent && !ordering_.foreign(last));
  if (!follows && (shared || !ordering_.foreign(other))) {
    other = last;
  }
  last = own;
}

/// Whether fences can order two blocks through this atomic or coherent load. In OpenCL's memory
/// model that takes an atomic with a fence in its own thread; dsl/emit/scoped.cpp writes those.
bool Machine::synchronises(const Node& access) const {
  if (!detail::has_scoped_atomics(device_)) return true;
  const detail::Usage& usage = program_->usage;
  if (access.op == Op::load) return usage.fences && usage.loads_atomically(program_->ir, access);
  return usage.fences || static_cast<Atomic>(access.detail) == Atomic::count;
}

/// A coherent read, with Cache::l2, sees what other blocks wrote, and may overlap atomics.
void Machine::watch_read(const View& view, Stamp own, std::int64_t index, bool coherent) {
  const bool shared = view.storage == Storage::shared;
  const auto sees = [&](Stamp write) {
    if (ordering_.plainly_before(write, own.thread, shared)) return;
    const bool may_be_stale = !coherent && ordering_.foreign(write);
    if (may_be_stale || !ordering_.before(write, own.thread, shared)) {
      report_race(view, own, index, write);
    }
  };
  Store& memory = *view.store;
  sees(memory.history[index].write);
  remember(memory.history[index].reads, own, shared);
  if (memory.atomics.empty()) return;
  if (!coherent) {
    for (const Stamp& other : memory.atomics[index]) sees(other);
  } else if (synchronises(program_->ir[own.node])) {
    ordering_.observe(&memory.history[index], own.thread);
  }
}

/// Writes of one value give the same in any order.
void Machine::watch_write(const View& view, Stamp own, std::int64_t index, bool same_value) {
  const auto follows = [&](Stamp other) {
    if (!ordering_.before(other, own.thread, view.storage == Storage::shared)) {
      report_race(view, own, index, other);
    }
  };
  History& history = view.store->history[index];
  if (!same_value) follows(history.write);
  for (const Stamp& other : history.reads) follows(other);
  if (!view.store->atomics.empty()) {
    for (const Stamp& other : view.store->atomics[index]) follows(other);
  }
  history.write = own;
}

void Machine::watch_atomic(const View& view, Stamp own, std::int64_t index) {
  const bool shared = view.storage == Storage::shared;
  const History& history = view.store->history[index];
  if (!ordering_.before(history.write, own.thread, shared)) {
    report_race(view, own, index, history.write);
  }
  for (const Stamp& read : history.reads) {
    if (!ordering_.before(read, own.thread, shared) && program_->ir[read.node].cache != Cache::l2) {
      report_race(view, own, index, read);
    }
  }
  remember(view.store->atomics[index], own, shared);
}

/// Elements of a buffer or a shared array, which are known to be inside it.
void Machine::read(const View& view, Stamp own, std::int64_t index, int elements, void* to) {
  const Store& memory = *view.store;
  for (std::int64_t i = index; i < index + elements; ++i) {
    if (!memory.defined.empty() && memory.defined[i] == 0) report_undefined(view, own, i);
    if (memory.contested) watch_read(view, own, i, false);
  }
  std::memcpy(to, &memory.bytes[index * view.element_bytes], elements * view.element_bytes);
}

void Machine::write(const View& view, Stamp own, std::int64_t index, int elements,
                    const void* from) {
  Store& memory = *view.store;
  std::byte* to = &memory.bytes[index * view.element_bytes];
  const bool same = std::memcmp(to, from, elements * view.element_bytes) == 0;
  for (std::int64_t i = index; i < index + elements; ++i) {
    watch_write(view, own, i, same);
    if (!memory.defined.empty()) memory.defined[i] = 1;
  }
  std::memcpy(to, from, elements * view.element_bytes);
}

void Machine::load(Id id, const Node& node, const Lanes& active) {
  const View view = block_->views[node.region];
  const Store& memory = *view.store;
  const int bytes = size_of(node.type), width = node.width, lanes = program_->lanes;
  const int elements = width * bytes / view.element_bytes;
  const std::int64_t own_part = view.storage == Storage::thread ? view.count : 0;
  const Wrapping cut(node.type);
  Word always = 1;
  const Register result = at(id), indices = at(node.operands[0]);
  const Register wanted = node.operands.size() > 1 ? at(node.operands[1]) : Register{&always};
  const bool watched = memory.contested || !memory.defined.empty();
  if (cluster_ && own_part != 0)
    cluster_->watch_sums(id, node.region, indices, wanted, elements, active);

  for (const Lane t : active) {
    Word* const words = &result[t];
    const auto index = static_cast<std::int64_t>(indices[t]);
    if (wanted[t] == 0 || !addressable(index, elements, view.count)) {
      if (wanted[t] != 0) report_address(view, stamp(id, t), index, elements);
      for (int k = 0; k < width; ++k) words[k * lanes] = 0;
      continue;
    }
    const std::int64_t first = index + t * own_part;
    for (int e = 0; watched && e < elements; ++e) {
      if (!memory.defined.empty() && memory.defined[first + e] == 0) {
        report_undefined(view, stamp(id, t), index + e);
      }
      if (memory.contested) watch_read(view, stamp(id, t), index + e, node.cache == Cache::l2);
    }
    const std::byte* from = &memory.bytes[first * view.element_bytes];
    for (int k = 0; k < width; ++k) {
      words[k * lanes] = cut(read_word(from + k * bytes, bytes));
    }
  }
}

void Machine::store(Id id, const Node& node, const Lanes& active) {
  const View view = block_->views[node.region];
  Store& memory = *view.store;
  const int bytes = size_of(node.type);
  const int elements = node.width * bytes / view.element_bytes;
  const std::int64_t own_part = view.storage == Storage::thread ? view.count : 0;
  const Register indices = at(node.operands[0]);
  std::array<Register, 4> values;
  for (int k = 0; k < node.width; ++k) values.at(k) = at(node.operands[k + 1]);
  Word always = 1;
  if (cluster_ && own_part != 0)
    cluster_->watch_sums(id, node.region, indices, {&always}, elements, active);

  for (const Lane t : active) {
    const auto index = static_cast<std::int64_t>(indices[t]);
    if (!addressable(index, elements, view.count)) {
      report_address(view, stamp(id, t), index, elements);
      continue;
    }
    std::array<std::byte, 16> fresh{};
    for (int k = 0; k < node.width; ++k) copy_bytes(&fresh[k * bytes], &values[k][t], bytes);
    for (int e = 0; e < elements; ++e) {
      const std::int64_t position = index + t * own_part + e;
      std::byte* to = &memory.bytes[position * view.element_bytes];
      const Word word = read_word(&fresh[e * view.element_bytes], view.element_bytes);
      const bool same = read_word(to, view.element_bytes) == word;
      if (memory.contested) watch_write(view, stamp(id, t), position, same);
      if (!memory.defined.empty()) memory.defined[position] = 1;
      copy_bytes(to, &word, view.element_bytes);
      changed_ |= !same;
    }
  }
}

void Machine::atomic(Id id, const Node& node, const Lanes& active) {
  const View view = block_->views[node.region];
  Store& memory = *view.store;
  memory.atomics.resize(view.count);
  const auto kind = static_cast<Atomic>(node.detail);
  const bool reads = kind != Atomic::exchange || program_->usage.uses[id] > 0;
  const Wrapping cut(node.type);
  const Register result = at(id), indices = at(node.operands[0]);
  const Register first = at(node.operands[1]), second = at(node.operands.back());

  if (kind == Atomic::count) ordering_.fence(active, block_->first);
  for (const Lane t : active) {
    const auto index = static_cast<std::int64_t>(indices[t]);
    result[t] = 0;
    if (!addressable(index, 1, view.count)) {
      report_address(view, stamp(id, t), index, 1);
      continue;
    }
    if (!memory.defined.empty()) {
      if (reads && memory.defined[index] == 0) report_undefined(view, stamp(id, t), index);
      memory.defined[index] = 1;
    }
    watch_atomic(view, stamp(id, t), index);
    if (view.storage == Storage::global && synchronises(node)) {
      ordering_.observe(&memory.history[index], block_->first + t);
      if (kind != Atomic::load) ordering_.signal(&memory.history[index], block_->first + t);
    }
    std::byte* element = &memory.bytes[index * view.element_bytes];
    result[t] = cut(read_word(element, view.element_bytes));
    const Word word = updated(kind, node.type, result[t], first[t], second[t]);
    copy_bytes(element, &word, view.element_bytes);
    changed_ |= word != result[t];
  }
  if (kind == Atomic::count) ordering_.fence(active, block_->first);
}

}  // namespace hone::checker
