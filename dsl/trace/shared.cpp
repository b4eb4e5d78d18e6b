// Records shared arrays that have an alignment, a swizzle or a lifetime, and addresses.

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "dsl/trace/instruction.hpp"
#include "hone/dsl/threads.hpp"
#include "hone/hardware/effect.hpp"

namespace hone::detail {

Operand record_instruction(Node node, const std::vector<Operand>& operands) {
  Trace& trace = Trace::current(node.where);
  for (const Operand& operand : operands) node.operands.push_back(trace.use(operand));
  return trace.add(std::move(node));
}

Operand address_in(Storage storage, Place place, int aligned) {
  if (place.memory.storage != storage) {
    fail(place.index.where,
         fmt::format("this address must be in {}", storage == Storage::global   ? "a buffer"
                                                   : storage == Storage::shared ? "a shared array"
                                                                                : "an Array"));
  }
  return record_address(place.memory, place.index, aligned);
}

Operand shared_address(Place place) { return address_in(Storage::shared, place); }

void check_number(std::string_view what, std::int64_t number, int least, int most, int step,
                  Location where) {
  if (number >= least && number <= most && number % step == 0) return;
  fail(where,
       fmt::format("{} is {}from {} to {}, not {}", what,
                   step > 1 ? fmt::format("a multiple of {} ", step) : "", least, most, number));
}

MemoryHandle declare_aligned(std::string_view name, Type type, std::int64_t count, int alignment,
                             Location where) {
  if (alignment > most_shared_alignment || !std::has_single_bit(unsigned(std::max(alignment, 0)))) {
    fail(where, fmt::format("an alignment is a power of two up to {}, not {}",
                            most_shared_alignment, alignment));
  }
  const MemoryHandle memory = declare_array(Storage::shared, name, type, count, {}, where);
  Trace::current(where).ir.regions[memory.index].alignment = alignment;
  return memory;
}

SwizzledShape SwizzledShape::of(int rows, int cols, int element_bytes, Location where) {
  constexpr int most = 1 << 14;
  check_number("a SharedTile's number of rows", rows, 8, most, 8, where);
  const int least = 32 / element_bytes;
  check_number("a SharedTile's number of columns", cols, least, most, least, where);
  return {rows, cols, element_bytes, 1 << std::countr_zero(unsigned(cols * element_bytes) | 128U)};
}

Index SwizzledShape::start(const Index& row, const Index& col) const {
  const int width = chunk_cols();
  const Index chunk = cols > width ? col >> std::countr_zero(unsigned(width)) : Index(0);
  return chunk * (rows * width) + row * width + (col & (width - 1));
}

Index SwizzledShape::at(const Index& row, const Index& col) const {
  // As `swizzled` in dsl/ir/fragments.hpp. The bits that choose the permutation are the row's.
  const Index key = (row >> std::countr_zero(unsigned(128 / swizzle))) & (swizzle / 16 - 1);
  return start(row, col ^ (key * (16 / element_bytes)));
}

}  // namespace hone::detail

void hone::hardware::with_own_shared(const std::function<void()>& body, Location where) {
  detail::Trace& trace = detail::Trace::current(where);
  if (std::ranges::any_of(trace.scopes, [&](const auto& scope) {
        return scope.owner >= 0 && trace.ir[scope.owner].op == detail::Op::branch;
      })) {
    detail::fail(where, "with_own_shared() ends with a barrier, so it cannot be inside a branch");
  }
  const int outer = std::exchange(trace.lifetime, static_cast<int>(trace.ir.lifetimes.size()));
  trace.ir.lifetimes.push_back(outer);
  body();
  barrier(where);
  // The checker ends the arrays there.
  trace.ir[trace.body().back()].detail = trace.lifetime;
  trace.lifetime = outer;
}
