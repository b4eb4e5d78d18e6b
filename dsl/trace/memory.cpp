// Records arrays, loads, stores and atomics.

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "dsl/trace/trace.hpp"

namespace hone::detail {
namespace {

constexpr int widest_access_bytes = 16;
constexpr int word_bytes = 4;
constexpr int max_vector_width = 64;
constexpr std::int64_t max_table_bytes = 65536;
constexpr std::int64_t max_array_count = 1 << 24;

int elements_in_a_word(MemoryHandle memory, Location where) {
  Trace& trace = Trace::current(where);
  return word_bytes / size_of(trace.ir.regions[trace.region_of(memory, where)].type);
}

/// A vector access, cut into the pieces that a device can do at once. Elements smaller than a word
/// travel packed in words, since the back ends have no common vector types for them.
class Access {
 public:
  Access(MemoryHandle memory, Operand index, int width, Cache cache)
      : trace_(Trace::current(index.where)),
        index_(index),
        region_(trace_.region_of(memory, index.where)),
        type_(trace_.ir.regions[region_].type),
        cache_(memory.storage == Storage::global ? cache : Cache::normal) {
    if (width < 1 || width > max_vector_width || !std::has_single_bit(unsigned(width))) {
      fail(index.where, fmt::format("a vector's width is a power of two up to {}, not {}",
                                    max_vector_width, width));
    }
    const bool addressable = memory.storage == Storage::global || memory.storage == Storage::shared;
    const int bytes = size_of(type_);
    if (addressable && width * bytes >= word_bytes && type_ != Type::index &&
        type_ != Type::boolean) {
      piece_ = std::min(width, widest_access_bytes / bytes);
      parts_ = packing_ = std::max(1, word_bytes / bytes);
    }
  }

  [[nodiscard]] int piece() const { return piece_; }
  /// From now on, the values that are loaded and stored are whole words.
  void keep_packed() { parts_ = 1; }

  void load(int first, const Operand* mask, std::vector<Operand>& values) {
    Node node = access(Op::load, first);
    if (mask != nullptr) node.operands.push_back(trace_.use(*mask));
    const int lanes = node.width;
    const Type lane_type = node.type;
    const Operand vector = trace_.add(std::move(node));
    for (int lane = 0; lane < lanes; ++lane) {
      const Operand word = lanes == 1 ? vector : record(Op::extract, lane_type, {vector}, lane);
      for (int part = 0; part < parts_; ++part) {
        values.push_back(parts_ == 1 ? word : unpack(word, part));
      }
    }
  }

  void store(int first, std::span<const Operand> values) {
    Node node = access(Op::store, first);
    for (int i = first; i < first + piece_; i += packing_) {
      node.operands.push_back(
          trace_.use(parts_ == 1 ? values[i / packing_] : pack(values.subspan(i))));
    }
    trace_.add(std::move(node));
  }

 private:
  Node access(Op op, int first) {
    const Operand at =
        first == 0 ? index_ : record(Op::add, Type::index, {index_, constant(Type::index, first)});
    return {.op = op,
            .type = packing_ == 1 ? type_ : Type::u32,
            .width = piece_ / packing_,
            .region = region_,
            .cache = cache_,
            .operands = {trace_.use(at)},
            .where = index_.where};
  }

  [[nodiscard]] Operand constant(Type type, int value) const {
    return record_constant(type, value, index_.where);
  }
  [[nodiscard]] Operand shift(int part) const {
    return constant(Type::u32, 8 * size_of(type_) * part);
  }
  [[nodiscard]] Type unsigned_type() const { return size_of(type_) == 1 ? Type::u8 : Type::u16; }

  [[nodiscard]] Operand unpack(Operand word, int part) const {
    const Operand low = record(Op::shr, Type::u32, {word, shift(part)});
    return record(Op::bit_cast, type_, {record_cast(low, unsigned_type())});
  }

  [[nodiscard]] Operand pack(std::span<const Operand> values) const {
    Operand word = constant(Type::u32, 0);
    for (int part = 0; part < packing_; ++part) {
      const Operand bits =
          record_cast(record(Op::bit_cast, unsigned_type(), {values[part]}), Type::u32);
      word = record(Op::bit_or, Type::u32, {word, record(Op::shl, Type::u32, {bits, shift(part)})});
    }
    return word;
  }

  Trace& trace_;
  Operand index_;
  int region_;
  Type type_;
  Cache cache_;
  int piece_ = 1;
  /// The elements in a word, and the values that the caller sees of it.
  int packing_ = 1, parts_ = 1;
};

}  // namespace

int Trace::region_of(MemoryHandle memory, Location where) {
  if (memory.storage != Storage::global) {
    if (memory.owner != owner) fail(where, "this array belongs to another kernel");
    int open = lifetime;
    while (open > ir.regions[memory.index].lifetime) open = ir.lifetimes[open];
    if (open != ir.regions[memory.index].lifetime)
      fail(where, "this shared array is used after the with_own_shared() that made it");
    return memory.index;
  }
  if (memory.owner != plan_owner) fail(where, "this buffer belongs to another plan");
  auto& regions = ir.regions;
  auto found = std::ranges::find(regions, memory.index, &Region::slot);
  if (found == regions.end()) {
    const Slot& slot = plan.slots[memory.index];
    const bool aliased = ir.succession == Succession::follows ||
                         std::ranges::any_of(plan.in_place, [&](const auto& pair) {
                           return pair[0] == memory.index || pair[1] == memory.index;
                         });
    found = regions.insert(
        found, {Storage::global, slot.name, slot.type, slot.count, memory.index, aliased});
    found->is_symbolic = slot.formula >= 0;
  }
  return static_cast<int>(found - regions.begin());
}

MemoryHandle declare_array(Storage storage, std::string_view name, Type type, std::int64_t count,
                           std::vector<std::uint64_t> values, Location where) {
  Trace& trace = Trace::current(where);
  if (count < 1 || count > max_array_count) {
    fail(where, fmt::format("an array has 1 to {} elements, not {}", max_array_count, count));
  }
  auto& regions = trace.ir.regions;
  regions.push_back({storage, std::string(name), type, count, -1, false, std::move(values)});
  if (storage == Storage::shared) regions.back().lifetime = trace.lifetime;
  std::int64_t table_bytes = 0;
  for (const Region& region : regions) {
    if (region.storage == Storage::constant) table_bytes += region.count * size_of(region.type);
  }
  if (table_bytes > max_table_bytes) {
    fail(where, fmt::format("the kernel's tables take {} bytes, above the limit of {}; use "
                            "plan.table()",
                            table_bytes, max_table_bytes));
  }
  return {trace.owner, static_cast<std::int32_t>(regions.size() - 1), storage};
}

MemoryHandle exchange_array(Type type, Location where) {
  Trace& trace = Trace::current(where);
  for (const MemoryHandle& array : trace.exchange_arrays) {
    if (trace.ir.regions[array.index].type == type) return array;
  }
  const MemoryHandle array =
      declare_array(Storage::shared, "exchange", type, traced_block(-1, where), {}, where);
  trace.ir.regions[array.index].lifetime = 0;
  return trace.exchange_arrays.emplace_back(array);
}

std::vector<Operand> record_load(MemoryHandle memory, Operand index, int width, Cache cache,
                                 const Operand* mask) {
  Access access(memory, index, width, cache);
  std::vector<Operand> values;
  for (int first = 0; first < width; first += access.piece()) access.load(first, mask, values);
  return values;
}

void record_store(MemoryHandle memory, Operand index, std::span<const Operand> values,
                  Cache cache) {
  const int width = static_cast<int>(values.size());
  Access access(memory, index, width, cache);
  for (int first = 0; first < width; first += access.piece()) access.store(first, values);
}

std::vector<Operand> record_word_load(MemoryHandle memory, Operand index, int words,
                                      const Operand* mask) {
  const int width = words * elements_in_a_word(memory, index.where);
  Access access(memory, index, width, Cache::normal);
  access.keep_packed();
  std::vector<Operand> values;
  for (int first = 0; first < width; first += access.piece()) access.load(first, mask, values);
  return values;
}

void record_word_store(MemoryHandle memory, Operand index, std::span<const Operand> words) {
  const int width = static_cast<int>(words.size()) * elements_in_a_word(memory, index.where);
  Access access(memory, index, width, Cache::normal);
  access.keep_packed();
  for (int first = 0; first < width; first += access.piece()) access.store(first, words);
}

Operand record_address(MemoryHandle memory, Operand index, int aligned) {
  Trace& trace = Trace::current(index.where);
  const int region = trace.region_of(memory, index.where);
  return trace.add({.op = Op::address,
                    .type = trace.ir.regions[region].type,
                    .width = aligned,
                    .region = region,
                    .operands = {trace.use(index)},
                    .where = index.where});
}

Operand record_atomic(Atomic kind, MemoryHandle memory, Operand index,
                      std::initializer_list<Operand> operands) {
  Trace& trace = Trace::current(index.where);
  if (memory.storage == Storage::thread) {
    fail(index.where, "an Array belongs to one thread, so it needs no atomics");
  }
  const int region = trace.region_of(memory, index.where);
  Node node{.op = Op::atomic,
            .type = trace.ir.regions[region].type,
            .detail = static_cast<int>(kind),
            .region = region,
            .operands = {trace.use(index)},
            .where = index.where};
  for (const Operand& operand : operands) node.operands.push_back(trace.use(operand));
  return trace.add(std::move(node));
}

}  // namespace hone::detail
