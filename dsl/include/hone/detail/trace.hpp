#pragma once

// The untyped calls through which the DSL's templates record a kernel.

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>
#include <vector>

#include "hone/detail/formulas.hpp"
#include "hone/dsl/device_info.hpp"
#include "hone/dsl/types.hpp"

namespace hone {

/// A place in the user's source. Leave such parameters at their default.
struct Location {
  const char* file = "";
  int line = 0;
  static constexpr Location current(const char* file = __builtin_FILE(),
                                    int line = __builtin_LINE()) {
    return {file, line};
  }
};

/// How an access to global memory uses the caches. Devices without such hints ignore them.
enum class Cache {
  normal,
  /// The data is used once, and is evicted first.
  streaming,
  /// Skips the first-level cache, so a load sees what other blocks of the launch have written.
  l2,
  /// A load that skips the first-level cache and fetches the surrounding 256 bytes into the second.
  prefetch
};

namespace detail {

enum class Op : std::uint8_t {
#define HONE_OPERATION(name, ...) name,
#include "hone/detail/operations.def"
#undef HONE_OPERATION
};

/// `count` adds one, wraps to zero after the operand, and orders memory as a fence does.
enum class Atomic : std::uint8_t {
  add,
  min,
  max,
  bit_and,
  bit_or,
  bit_xor,
  exchange,
  cas,
  count,
  load
};
enum class Shuffle : std::uint8_t { index, butterfly, up, down };
enum class Storage : std::uint8_t { global, shared, thread, constant };

/// A recorded node, and the place where it is being used.
struct Operand {
  std::uint32_t trace = 0;
  std::int32_t node = -1;
  Location where;
};

/// A slot of the plan (global storage), or an array of one kernel.
struct MemoryHandle {
  std::uint32_t owner = 0;
  std::int32_t index = -1;
  Storage storage = Storage::global;
};

[[noreturn]] void fail(Location where, std::string_view message);

Operand record_constant(Type type, std::uint64_t bits, Location where);
/// Checks that the value, negative if `negative`, fits the type.
Operand record_integer(Type type, std::uint64_t bits, bool negative, Location where);
Operand record(Op op, Type type, std::initializer_list<Operand> operands, int detail = 0);
Operand record_all(Op op, Type type, std::span<const Operand> operands, int detail = 0);
Operand record_leaf(Op op, int dimension, Location where);
Operand record_cast(Operand value, Type type);
Operand record_argument(std::string_view name, Type type, std::uint64_t bits, Location where);
Operand record_size(std::string_view name, Size size, Location where);
Operand record_baked(Type type, std::uint64_t bits, Location where);
Operand record_scalar(MemoryHandle slot, Location where);
void give_name(Operand value, std::string_view name);

Operand declare_variable(std::string_view name, Operand initial);
Operand read_variable(Operand variable);
void assign_variable(Operand variable, Operand value);

/// The device branch or loop that is being recorded, or -1 outside a kernel.
int current_scope();
/// Throws if a `Value` made in `home` may not be rebound here.
void check_rebinding(Operand old_value, int home, Location where);

Operand open_branch(Operand condition);
void open_otherwise(Operand branch);
void close_branch(Location where);
Operand open_counted_loop(Operand begin, Operand end, Operand step, int unroll);
void open_endless_loop(Location where);
void close_loop();
/// Notes that host code jumped out of a loop. It cannot throw, so the next call does.
void abandon_loop(Location where) noexcept;
void record_statement(Op op, Location where);

MemoryHandle declare_array(Storage storage, std::string_view name, Type type, std::int64_t count,
                           std::vector<std::uint64_t> values, Location where);
/// Shared memory with an element for each thread, the same for all callers in a kernel.
MemoryHandle exchange_array(Type type, Location where);
/// `mask` may be null. Returns `width` values.
std::vector<Operand> record_load(MemoryHandle memory, Operand index, int width, Cache cache,
                                 const Operand* mask);
void record_store(MemoryHandle memory, Operand index, std::span<const Operand> values, Cache cache);
/// The same for elements that are smaller than a word, as the `words` u32 that they are packed in.
std::vector<Operand> record_word_load(MemoryHandle memory, Operand index, int words,
                                      const Operand* mask);
void record_word_store(MemoryHandle memory, Operand index, std::span<const Operand> words);
/// The place of an element, where `aligned` of them are aligned. It is for one operation alone.
Operand record_address(MemoryHandle memory, Operand index, int aligned = 1);
Operand record_atomic(Atomic kind, MemoryHandle memory, Operand index,
                      std::initializer_list<Operand> operands);
Operand record_shuffle(Shuffle kind, Operand value, Operand lane, int lanes);

/// The device that the kernel is being traced for.
const DeviceInfo& traced_device(Location where);
/// A dimension of the block, or with -1 its number of threads.
int traced_block(int dimension, Location where);
bool inside_loop();

/// While one is alive, what library code records is attributed to the user's line.
class Attribution {
 public:
  explicit Attribution(Location where);
  Attribution(const Attribution&) = delete;
  Attribution& operator=(const Attribution&) = delete;
  ~Attribution();

 private:
  bool outermost_;
};

}  // namespace detail
}  // namespace hone
