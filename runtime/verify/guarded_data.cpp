#include "runtime/verify/guarded_data.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "dsl/hardware/backends.hpp"
#include "dsl/ir/words.hpp"

namespace hone::detail {
namespace {

bool have_room(const std::vector<Slot>& slots, const DeviceInfo& device) {
  std::int64_t total = 0;
  for (const Slot& slot : slots) total += slot.bytes();
  return 3 * total < device.memory_bytes;
}

}  // namespace

std::vector<std::byte> contents(const Stream& stream, Address start, std::int64_t bytes) {
  std::vector<std::byte> found(bytes);
  stream.device().context().download(stream.native(), found.data(), start, bytes);
  return found;
}

bool is_hand_written(const PlanData& plan) {
  return std::ranges::any_of(plan.kernels,
                             [](const Kernel& kernel) { return kernel.source.hand_written; });
}

GuardedData::GuardedData(Stream stream, const HostData& data, bool for_many_plans)
    : stream_(std::move(stream)),
      context_(stream_.device().context()),
      data_(data),
      for_many_plans_(for_many_plans),
      has_room_(for_many_plans && have_room(data.slots(), context_.info)),
      held_(data.slots().size()) {
  for (std::size_t i = 0; i < held_.size(); ++i) {
    const Slot& slot = data_.slots()[i];
    if (slot.role == Role::scalar) {
      arguments_.push_back(data_.scalar(i));
      continue;
    }
    allocate(held_[i], slot);
    arguments_.push_back({{held_[i].working.get()}, context_.info.backend});
    if (has_room_ && !data_.initial(i).empty()) {
      held_[i].clean = context_.allocate(slot.bytes());
      context_.upload(stream_.native(), {held_[i].clean.get()}, data_.initial(i).data(),
                      slot.bytes());
    }
  }
}

void GuardedData::allocate(Held& held, const Slot& slot) {
  const DeviceInfo& device = context_.info;
  held.has_guard = slot.bytes() + 2 * guard_bytes <= device.max_allocation_bytes;
  // Some drivers of GPUs keep an OpenCL sub-buffer as a copy, which would cost time in a trial.
  const bool has_parts = traits_of(device.backend).has_pointers || device.kind == DeviceKind::cpu;
  if (held.has_guard && has_parts) {
    held.whole = context_.allocate(slot.bytes() + 2 * guard_bytes);
    held.working = context_.part_of(held.whole, guard_bytes, slot.bytes() + guard_bytes);
  } else {
    held.working = context_.allocate(slot.bytes() + (held.has_guard ? guard_bytes : 0));
  }
}

GuardedData::Place GuardedData::place_of(Executable& executable, std::size_t slot) const {
  const bool is_own = slot >= held_.size();
  Place place{is_own ? executable.scratch(stream_.native(), static_cast<int>(slot))
                     : Address{held_[slot].working.get()}};
  if (!is_own && held_[slot].whole) place.before = Address{held_[slot].whole.get()};
  if (is_own || held_[slot].has_guard)
    place.after = place.start + executable.plan().slots[slot].bytes();
  return place;
}

const GuardedData::Guard& GuardedData::guard(const Slot& slot, std::size_t position) {
  Guard& found = guards_[{position, guard_kind(slot), setup_.guards}];
  if (!found.on_device) {
    found = {guard_of(slot, position, setup_.guards), context_.allocate(guard_bytes)};
    context_.upload(stream_.native(), {found.on_device.get()}, found.bytes.data(), guard_bytes);
  }
  return found;
}

void GuardedData::restore(std::size_t slot) {
  const Address start{held_[slot].working.get()};
  const auto initial = data_.initial(slot);
  if (held_[slot].clean) {
    context_.copy(stream_.native(), start, {held_[slot].clean.get()}, std::ssize(initial));
  } else {
    context_.upload(stream_.native(), start, initial.data(), std::ssize(initial));
  }
}

void GuardedData::reset(Executable& executable, const Setup& setup) {
  setup_ = setup;
  const std::vector<Slot>& slots = executable.plan().slots;
  for (std::size_t i = 0; i < slots.size(); ++i) {
    const Slot& slot = slots[i];
    if (slot.role == Role::scalar) continue;
    const Place place = place_of(executable, i);
    for (const auto& side : {place.before, place.after}) {
      if (side)
        context_.copy(stream_.native(), *side, {guard(slot, i).on_device.get()}, guard_bytes);
    }
    if (slot.is_argument()) arguments_[i].address = place.start;
    if (slot.role == Role::output || (slot.role == Role::scratch && !setup.keeps_scratch)) {
      context_.fill(stream_.native(), place.start, poison_of(slot.type, setup.poison),
                    slot.bytes());
    } else if (slot.role == Role::in_out || (slot.role == Role::input && !inputs_are_whole_)) {
      restore(i);
    }
    if (setup.nudged && slot.is_argument() && slot.is_read()) nudge(i);
  }
  if (setup.in_place) share_buffer((*setup.in_place)[0], (*setup.in_place)[1]);
  // Among many plans, one that strays must not spoil the verdicts of the rest.
  inputs_are_whole_ =
      !for_many_plans_ && !setup.nudged && !setup.in_place && !is_hand_written(executable.plan());
}

/// By about as much as a long sum's rounding errors add up to. Whole numbers may be counts or
/// labels, and their last bits are zero, so those stay.
void GuardedData::nudge(std::size_t slot) {
  const Type type = data_.slots()[slot].type;
  if (!is_real(type)) return;
  std::vector<std::byte> bytes(data_.initial(slot).begin(), data_.initial(slot).end());
  for (std::size_t i = 0; i < bytes.size(); i += size_of(type)) {
    if (bytes[i] != std::byte{}) bytes[i] |= std::byte{63};
  }
  context_.upload(stream_.native(), {held_[slot].working.get()}, bytes.data(), std::ssize(bytes));
  stream_.synchronize();
}

/// The larger of the two serves for both.
void GuardedData::share_buffer(std::size_t output, std::size_t input) {
  const std::int64_t input_bytes = data_.slots()[input].bytes();
  if (data_.slots()[output].bytes() < input_bytes) {
    arguments_[output] = arguments_[input];
    return;
  }
  context_.copy(stream_.native(), arguments_[output].address, arguments_[input].address,
                input_bytes);
  arguments_[input] = arguments_[output];
}

std::string GuardedData::fault(Executable& executable) {
  const std::vector<Slot>& slots = executable.plan().slots;
  for (std::size_t i = 0; i < slots.size(); ++i) {
    const Slot& slot = slots[i];
    if (slot.role == Role::scalar) continue;
    const Place place = place_of(executable, i);
    const auto is_broken = [&](std::optional<Address> side) {
      return side && contents(stream_, *side, guard_bytes) != guard(slot, i).bytes;
    };
    if (is_broken(place.after)) {
      return fmt::format("it wrote past the end of '{}', which has {} elements", slot.name,
                         slot.count);
    }
    if (is_broken(place.before)) return fmt::format("it wrote before the start of '{}'", slot.name);
    if (slot.role == Role::counters &&
        std::ranges::count(contents(stream_, place.start, slot.bytes()), std::byte{}) !=
            slot.bytes()) {
      return fmt::format("it did not leave the counters '{}' at zero", slot.name);
    }
  }
  return "";
}

bool GuardedData::has_changed(std::size_t input) {
  Held& held = held_[input];
  const Slot& slot = data_.slots()[input];
  const Address start{held.working.get()};
  if (!held.clean)
    return !std::ranges::equal(contents(stream_, start, slot.bytes()), data_.initial(input));
  if (!held.with_clean) held.with_clean = std::make_unique<Comparer>(stream_, slot, Tolerance{});
  return held.with_clean->first_mismatch(start, {held.clean.get()}) >= 0;
}

std::string GuardedData::changed_input(const PlanData& plan) {
  if (!is_hand_written(plan)) return "";
  for (std::size_t i = 0; i < held_.size(); ++i) {
    const bool is_shared = setup_.in_place && std::cmp_equal((*setup_.in_place)[1], i);
    if (plan.slots[i].role == Role::input && !is_shared && has_changed(i))
      return fmt::format("it changed '{}', which is only to be read", plan.slots[i].name);
  }
  return "";
}

}  // namespace hone::detail
