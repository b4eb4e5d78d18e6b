#include "tuner/worker/test_rig.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/execute/verify.hpp"

namespace hone::detail {
namespace {

constexpr std::uint8_t guard_value = 0xDB;

/// As a real number it is a NaN, so that a read past the end of an input shows too.
std::uint8_t guard_of(const Slot& slot) {
  return slot.role == Role::input || slot.role == Role::table ? 0xFF : guard_value;
}

}  // namespace

TestRig::TestRig(Stream stream, HostData data)
    : stream_(std::move(stream)),
      context_(stream_.device().context()),
      data_(std::move(data)),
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
    held_[i].working = context_.allocate(slot.bytes() + guard_bytes);
    arguments_.push_back({{held_[i].working.get()}, context_.info.backend});
    if (has_room && !data_.initial(i).empty()) {
      held_[i].clean = context_.allocate(slot.bytes());
      context_.upload(stream_.native(), {held_[i].clean.get()}, data_.initial(i).data(),
                      slot.bytes());
    }
  }
}

void TestRig::expect(const std::vector<Tolerance>& tolerances) {
  for (std::size_t i = 0; i < held_.size(); ++i) {
    const auto expected = data_.expected(i);
    if (expected.empty()) continue;
    Held& held = held_[i];
    held.expected = context_.allocate(std::ssize(expected));
    context_.upload(stream_.native(), {held.expected.get()}, expected.data(), std::ssize(expected));
    held.tolerance = tolerances.at(i);
    held.comparer = std::make_unique<Comparer>(stream_, data_.slots()[i], held.tolerance);
  }
}

void TestRig::save_outputs() {
  for (std::size_t i = 0; i < held_.size(); ++i) {
    context_.download(stream_.native(), data_.expected(i).data(), arguments_[i].address,
                      std::ssize(data_.expected(i)));
  }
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
  std::vector<std::uint8_t> found(bytes);
  context_.download(stream_.native(), found.data(), start, bytes);
  return std::ranges::count(found, value) == bytes;
}

std::string TestRig::mismatch(std::size_t slot) {
  Held& held = held_[slot];
  const Address actual = arguments_[slot].address;
  const std::int64_t index = held.comparer->first_mismatch(actual, {held.expected.get()});
  if (index < 0) return "";
  const int size = size_of(data_.slots()[slot].type);
  std::array<std::byte, sizeof(double)> value{};
  context_.download(stream_.native(), value.data(), actual + index * size, size);
  return describe_mismatch(data_.slots()[slot], index, value.data(),
                           &data_.expected(slot)[index * size], held.tolerance);
}

std::string TestRig::fault(Executable& executable) {
  const std::vector<Slot>& slots = executable.plan().slots;
  for (std::size_t i = 0; i < slots.size(); ++i) {
    const Slot& slot = slots[i];
    if (slot.role == Role::scalar) continue;
    const Address start = address(executable, i);
    if (!holds_only(start + slot.bytes(), guard_bytes, guard_of(slot))) {
      return fmt::format("it wrote past the end of '{}', which has {} elements", slot.name,
                         slot.count);
    }
    if (slot.role == Role::counters && !holds_only(start, slot.bytes(), 0)) {
      return fmt::format("it did not leave the counters '{}' at zero", slot.name);
    }
  }
  for (std::size_t i = 0; i < held_.size(); ++i) {
    if (std::string found = held_[i].comparer ? mismatch(i) : ""; !found.empty()) return found;
  }
  return "";
}

}  // namespace hone::detail
