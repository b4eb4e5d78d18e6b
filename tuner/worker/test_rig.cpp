#include "tuner/worker/test_rig.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "dsl/describe/elements.hpp"
#include "dsl/hardware/backends.hpp"
#include "runtime/verify/verify.hpp"
#include "tuner/protocol/protocol.hpp"

namespace hone::detail {
namespace {

constexpr std::uint8_t guard_value = 0xDB;
/// The room ahead of a buffer, which keeps it aligned as the driver would. Its end is a guard.
constexpr std::int64_t lead_bytes = 4096;

/// As a real number it is a NaN, so that a read past the end of an input shows too.
std::uint8_t guard_of(const Slot& slot) {
  return slot.role == Role::input || slot.role == Role::table ? 0xFF : guard_value;
}

}  // namespace

TestRig::TestRig(Stream stream, HostData data, std::vector<std::optional<Tolerance>> tolerances)
    : stream_(std::move(stream)),
      context_(stream_.device().context()),
      data_(std::move(data)),
      tolerances_(std::move(tolerances)),
      held_(data_.slots().size()) {
  std::int64_t total = 0;
  for (const Slot& slot : data_.slots()) total += slot.bytes();
  const bool has_room = 3 * total < context_.info.memory_bytes;
  for (std::size_t i = 0; i < held_.size(); ++i) {
    const Slot& slot = data_.slots()[i];
    if (slot.role == Role::scalar) {
      arguments_.push_back(data_.scalar(i));
      continue;
    }
    // Some drivers of GPUs keep an OpenCL sub-buffer as a copy, which would cost time in a trial.
    if (traits_of(context_.info.backend).has_pointers || context_.info.kind == DeviceKind::cpu) {
      held_[i].whole = context_.allocate(lead_bytes + slot.bytes() + guard_bytes);
      held_[i].working = context_.part_of(held_[i].whole, lead_bytes, slot.bytes() + guard_bytes);
    } else {
      held_[i].working = context_.allocate(slot.bytes() + guard_bytes);
    }
    arguments_.push_back({{held_[i].working.get()}, context_.info.backend});
    if (has_room && !data_.initial(i).empty()) {
      held_[i].clean = context_.allocate(slot.bytes());
      context_.upload(stream_.native(), {held_[i].clean.get()}, data_.initial(i).data(),
                      slot.bytes());
    }
  }
}

std::vector<std::size_t> TestRig::compared_slots() const {
  std::vector<std::size_t> slots;
  for (std::size_t i = 0; i < held_.size(); ++i) {
    if (!data_.expected(i).empty() && is_compared(tolerances_.at(i))) slots.push_back(i);
  }
  return slots;
}

std::vector<std::byte> TestRig::contents(Address start, std::int64_t bytes) const {
  std::vector<std::byte> found(bytes);
  context_.download(stream_.native(), found.data(), start, bytes);
  return found;
}

void TestRig::expect(int reference, std::size_t slot, std::span<std::byte> values) {
  const Slot& described = data_.slots()[slot];
  Expected expected{slot, context_.allocate(described.bytes()),
                    tolerance_for(described.type, values, tolerances_[slot])};
  context_.upload(stream_.native(), {expected.values.get()}, values.data(), described.bytes());
  expected.comparer = std::make_unique<Comparer>(stream_, described, expected.tolerance);
  expected_[reference].push_back(std::move(expected));
}

void TestRig::keep_outputs(int reference) {
  expected_.erase(reference);
  for (const std::size_t i : compared_slots()) {
    auto values = contents(arguments_[i].address, data_.slots()[i].bytes());
    expect(reference, i, values);
  }
}

std::string TestRig::doubt() {
  bool is_untouched = !compared_slots().empty();
  std::string nan;
  for (const std::size_t i : compared_slots()) {
    const Slot& slot = data_.slots()[i];
    auto values = contents(arguments_[i].address, slot.bytes());
    is_untouched &= slot.is_read() ? std::ranges::equal(values, data_.initial(i))
                                   : std::ranges::count(values, std::byte{poison_of(slot.type)}) ==
                                         slot.bytes();
    with_element_type(slot.type, [&]<class T>(T) {
      if constexpr (!std::is_integral_v<T>) {
        const auto all = elements<T>(values);
        const auto found = std::ranges::find_if(
            all, [](T value) { return std::isnan(static_cast<real_t<T>>(value)); });
        if (found != all.end() && nan.empty())
          nan = fmt::format("{}[{}] is NaN", slot.name, found - all.begin());
      }
    });
  }
  return is_untouched ? "it changes none of its outputs" : nan;
}

Address TestRig::address(Executable& executable, std::size_t slot) const {
  return slot < held_.size() ? arguments_[slot].address
                             : executable.scratch(stream_.native(), static_cast<int>(slot));
}

void TestRig::reset(Executable& executable) {
  const std::vector<Slot>& slots = executable.plan().slots;
  for (std::size_t i = 0; i < slots.size(); ++i) {
    const Slot& slot = slots[i];
    if (slot.role == Role::scalar) continue;
    const Address start = address(executable, i);
    context_.fill(stream_.native(), start + slot.bytes(), guard_of(slot), guard_bytes);
    if (i < held_.size() && held_[i].whole)
      context_.fill(stream_.native(), {held_[i].whole.get(), lead_bytes - guard_bytes},
                    guard_of(slot), guard_bytes);
    if (slot.role == Role::output || slot.role == Role::scratch) {
      context_.fill(stream_.native(), start, poison_of(slot.type), slot.bytes());
    } else if (slot.is_argument() && held_[i].clean) {
      context_.copy(stream_.native(), start, {held_[i].clean.get()}, slot.bytes());
    } else if (slot.is_argument()) {
      context_.upload(stream_.native(), start, data_.initial(i).data(), slot.bytes());
    }
  }
}

bool TestRig::holds_only(Address start, std::int64_t bytes, std::uint8_t value) const {
  return std::ranges::count(contents(start, bytes), std::byte{value}) == bytes;
}

std::string TestRig::mismatch(const Expected& expected) {
  const Address actual = arguments_[expected.slot].address, right{expected.values.get()};
  const std::int64_t index = expected.comparer->first_mismatch(actual, right);
  if (index < 0) return "";
  const Slot& slot = data_.slots()[expected.slot];
  const int size = size_of(slot.type);
  return describe_mismatch(slot, index, contents(actual + index * size, size).data(),
                           contents(right + index * size, size).data(), expected.tolerance);
}

bool TestRig::has_changed(std::size_t input) {
  Held& held = held_[input];
  const Slot& slot = data_.slots()[input];
  if (!held.clean)
    return !std::ranges::equal(contents(arguments_[input].address, slot.bytes()),
                               data_.initial(input));
  if (!held.with_clean) held.with_clean = std::make_unique<Comparer>(stream_, slot, Tolerance{});
  return held.with_clean->first_mismatch(arguments_[input].address, {held.clean.get()}) >= 0;
}

std::string TestRig::fault(Executable& executable, int reference) {
  // The DSL does not let a traced kernel write to an input.
  const bool is_hand_written = std::ranges::any_of(
      executable.plan().kernels, [](const Kernel& kernel) { return kernel.source.hand_written; });
  const std::vector<Slot>& slots = executable.plan().slots;
  for (std::size_t i = 0; i < slots.size(); ++i) {
    const Slot& slot = slots[i];
    if (slot.role == Role::scalar) continue;
    const Address start = address(executable, i);
    if (!holds_only(start + slot.bytes(), guard_bytes, guard_of(slot))) {
      return fmt::format("it wrote past the end of '{}', which has {} elements", slot.name,
                         slot.count);
    }
    if (i < held_.size() && held_[i].whole &&
        !holds_only({held_[i].whole.get(), lead_bytes - guard_bytes}, guard_bytes,
                    guard_of(slot))) {
      return fmt::format("it wrote before the start of '{}'", slot.name);
    }
    if (is_hand_written && reference != no_reference && slot.role == Role::input &&
        has_changed(i)) {
      return fmt::format("it changed '{}', which is only to be read", slot.name);
    }
    if (slot.role == Role::counters && !holds_only(start, slot.bytes(), 0)) {
      return fmt::format("it did not leave the counters '{}' at zero", slot.name);
    }
  }
  if (reference == host_reference && !expected_.contains(reference)) {
    for (const std::size_t i : compared_slots()) expect(reference, i, data_.expected(i));
  }
  for (const Expected& expected : expected_[reference]) {
    if (std::string found = mismatch(expected); !found.empty()) return found;
  }
  return "";
}

}  // namespace hone::detail
