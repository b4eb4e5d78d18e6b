#pragma once

// Buffers, arrays and tables as a kernel sees them, and atomics on their elements.

#include "hone/dsl/value.hpp"

namespace hone {
namespace detail {

/// An index, and the line of the access. An Index that a function returns has that function's line.
class Subscript {
 public:
  template <std::convertible_to<Index> S>
  Subscript(const S& index, Location where = Location::current())
      : operand_(Index(index, where).operand()) {}
  [[nodiscard]] Operand operand() const { return operand_; }

 private:
  Operand operand_;
};

}  // namespace detail

/// An element of writable memory. As a value it is what the element held when it was indexed.
template <class T>
class Element : public detail::Updates<Element<T>, T> {
 public:
  Element(detail::MemoryHandle memory, detail::Operand index)
      : memory_(memory),
        index_(index),
        value_(detail::record_load(memory, index, 1, Cache::normal, nullptr).front()) {}
  Element(const Element&) = default;

  Element& operator=(Value<T> value) {
    assign(value);
    return *this;
  }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it records a store on the device.
  Element& operator=(const Element& other) {
    assign(Value<T>(other.value_));
    return *this;
  }

  [[nodiscard]] detail::Operand operand(Location where) const {
    return {value_.trace, value_.node, where};
  }
  [[nodiscard]] Value<T> atomically(detail::Atomic kind,
                                    std::initializer_list<detail::Operand> operands) const {
    return Value<T>(detail::record_atomic(kind, memory_, index_, operands));
  }

 private:
  friend detail::Updates<Element, T>;
  void assign(const Value<T>& value) {
    value_ = value.operand();
    detail::record_store(memory_, index_, {&value_, 1}, Cache::normal);
  }

  detail::MemoryHandle memory_;
  detail::Operand index_;
  detail::Operand value_;
};

/// Memory that a kernel can read: the base of every buffer, array and table. Copies are handles.
template <class T>
class ConstMemory {
 public:
  using element_type = T;

  explicit ConstMemory(detail::MemoryHandle handle) : handle_(handle) {}

  Value<T> operator[](detail::Subscript index) const {
    return read(index, 1, Cache::normal, nullptr).front();
  }

  /// `width` consecutive elements as one vector access. The width is a power of two, and the index
  /// a multiple of it. The plan then assumes a buffer aligned to the vector, up to 16 bytes.
  [[nodiscard]] Values<T> load(detail::Subscript index, int width,
                               Cache cache = Cache::normal) const {
    return read(index, width, cache, nullptr);
  }

  /// The element where the condition holds. Elsewhere zero, and memory is not touched.
  [[nodiscard]] Value<T> load_if(Value<bool> condition, detail::Subscript index) const {
    const detail::Operand mask = condition.operand();
    return read(index, 1, Cache::normal, &mask).front();
  }

  /// As `load` where the condition holds. Elsewhere zeros, and memory is not touched.
  [[nodiscard]] Values<T> load_if(Value<bool> condition, detail::Subscript index, int width,
                                  Cache cache = Cache::normal) const {
    const detail::Operand mask = condition.operand();
    return read(index, width, cache, &mask);
  }

  [[nodiscard]] detail::MemoryHandle handle() const { return handle_; }

 private:
  Values<T> read(detail::Subscript index, int width, Cache cache,
                 const detail::Operand* mask) const {
    const auto lanes = detail::record_load(handle_, index.operand(), width, cache, mask);
    return Values<T>(lanes.begin(), lanes.end());
  }

  detail::MemoryHandle handle_;
};

/// Memory that a kernel can read and write.
template <class T>
class Memory : public ConstMemory<T> {
 public:
  using ConstMemory<T>::ConstMemory;

  Element<T> operator[](detail::Subscript index) const { return {this->handle(), index.operand()}; }

  /// Writes consecutive elements as one vector access, under the rules of `load`.
  void store(detail::Subscript index, const Values<T>& values, Cache cache = Cache::normal) const {
    std::vector<detail::Operand> lanes;
    lanes.reserve(values.size());
    for (const Value<T>& value : values) lanes.push_back(value.operand(index.operand().where));
    detail::record_store(this->handle(), index.operand(), lanes, cache);
  }
};

/// A buffer that a workload only reads.
template <detail::Storable T>
struct In : ConstMemory<T> {
  using ConstMemory<T>::ConstMemory;
};

/// A buffer of which a workload writes every element, whatever it held before.
template <detail::Storable T>
struct Out : Memory<T> {
  using Memory<T>::Memory;
};

/// A buffer that a workload updates. It serves as an In or an Out of another workload's `plan`.
template <detail::Storable T>
struct InOut : Memory<T> {
  using Memory<T>::Memory;
  operator In<T>() const { return In<T>(this->handle()); }
  operator Out<T>() const { return Out<T>(this->handle()); }
};

/// A number that is given at each launch. In a kernel it is used like a Value.
template <detail::Storable T>
class Scalar : public detail::Operators<T> {
 public:
  using element_type = T;
  explicit Scalar(detail::MemoryHandle slot) : slot_(slot) {}
  [[nodiscard]] detail::Operand operand(Location where) const {
    return detail::record_scalar(slot_, where);
  }
  [[nodiscard]] detail::MemoryHandle handle() const { return slot_; }

 private:
  detail::MemoryHandle slot_;
};

/// An array that the threads of a block share. It starts undefined.
template <class T>
struct Shared : Memory<T> {
  Shared(std::string_view name, std::int64_t count, Location where = Location::current())
      : Memory<T>(
            detail::declare_array(detail::Storage::shared, name, type_of<T>, count, {}, where)) {}
};

/// An array of one thread. It starts undefined, and stays in registers only if every index is a
/// constant once loops are unrolled.
template <class T>
struct Array : Memory<T> {
  Array(std::string_view name, std::int64_t count, Location where = Location::current())
      : Memory<T>(
            detail::declare_array(detail::Storage::thread, name, type_of<T>, count, {}, where)) {}
};

/// Constants that are written into the source, at most 64 KiB a kernel. `Plan::table` takes more.
template <detail::Storable T>
struct Table : ConstMemory<T> {
  Table(std::string_view name, const std::vector<T>& values, Location where = Location::current())
      : ConstMemory<T>(declare(name, values, where)) {}

 private:
  static detail::MemoryHandle declare(std::string_view name, const std::vector<T>& values,
                                      Location where) {
    std::vector<std::uint64_t> bits;
    bits.reserve(values.size());
    for (const T& value : values) bits.push_back(detail::to_bits(value));
    return detail::declare_array(detail::Storage::constant, name, type_of<T>,
                                 static_cast<std::int64_t>(values.size()), std::move(bits), where);
  }
};

namespace detail {
template <class T>
concept AtomicNumber = Number<T> && Storable<T> && sizeof(T) >= 4;
template <class T>
concept AtomicInteger = AtomicNumber<T> && Integer<T>;
template <class T>
using ValueOf = std::type_identity_t<Value<T>>;
}  // namespace detail

// Atomics work on 32- and 64-bit elements of buffers and shared arrays, return the old value, and
// order no other access: see fence().

template <detail::AtomicNumber T>
Value<T> atomic_add(const Element<T>& element, detail::ValueOf<T> value) {
  return element.atomically(detail::Atomic::add, {value.operand()});
}
template <detail::AtomicInteger T>
Value<T> atomic_min(const Element<T>& element, detail::ValueOf<T> value) {
  return element.atomically(detail::Atomic::min, {value.operand()});
}
template <detail::AtomicInteger T>
Value<T> atomic_max(const Element<T>& element, detail::ValueOf<T> value) {
  return element.atomically(detail::Atomic::max, {value.operand()});
}
template <detail::AtomicInteger T>
Value<T> atomic_and(const Element<T>& element, detail::ValueOf<T> value) {
  return element.atomically(detail::Atomic::bit_and, {value.operand()});
}
template <detail::AtomicInteger T>
Value<T> atomic_or(const Element<T>& element, detail::ValueOf<T> value) {
  return element.atomically(detail::Atomic::bit_or, {value.operand()});
}
template <detail::AtomicInteger T>
Value<T> atomic_xor(const Element<T>& element, detail::ValueOf<T> value) {
  return element.atomically(detail::Atomic::bit_xor, {value.operand()});
}
template <detail::AtomicInteger T>
Value<T> atomic_exchange(const Element<T>& element, detail::ValueOf<T> value) {
  return element.atomically(detail::Atomic::exchange, {value.operand()});
}
/// Writes `value` if the element equals `expected`.
template <detail::AtomicInteger T>
Value<T> atomic_compare_exchange(const Element<T>& element, detail::ValueOf<T> expected,
                                 detail::ValueOf<T> value) {
  return element.atomically(detail::Atomic::cas, {expected.operand(), value.operand()});
}

}  // namespace hone
