#include "tuner/online/live_resources.hpp"

#include <algorithm>
#include <cstring>
#include <thread>

namespace hone::detail {

LiveResources::LiveResources(LiveProblem& live, std::vector<Slot> slots, std::int64_t room)
    : live_(live), slots_(std::move(slots)), room_(room), copies_(slots_.size()) {
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    if (slots_[i].role == Role::scalar) continue;
    copies_[i] =
        buffers_.emplace_back(live_.device, slots_[i].count, size_of(slots_[i].type)).argument();
  }
}

LiveResources::~LiveResources() { free_idle_contenders(); }

void LiveResources::free_idle_contenders() {
  std::erase_if(contenders_, [&](const auto& own) {
    if (live_.is_held_by(*own.second)) return false;
    while (own.second.use_count() > 1) std::this_thread::sleep_for(std::chrono::microseconds(100));
    return true;
  });
}

bool LiveResources::make_room_for(std::span<const PlanData> plans) {
  const auto fits = [&] {
    std::int64_t bytes = 0;
    const auto add = [&](const PlanData& plan) {
      for (const Slot& slot : plan.slots) bytes += slot.is_argument() ? 0 : slot.bytes();
    };
    std::ranges::for_each(plans, add);
    for (const auto& [fingerprint, own] : contenders_) add(own->executable.plan());
    // Each stream has its own.
    return bytes * (std::ssize(live_.streams()) + 1) <= room_;
  };
  if (!fits()) free_idle_contenders();
  return fits();
}

bool LiveResources::copy_arguments(const std::function<bool()>& goes_on) {
  // A driver prepares for copies and marks at the first of each, which must not be the program's.
  Context& context = live_.device.context();
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const std::int64_t half =
        slots_[i].role != Role::scalar ? slots_[i].count / 2 * size_of(slots_[i].type) : 0;
    context.copy(stream_.native(), copies_[i].address + half, copies_[i].address, half);
  }
  context.mark(stream_.native())();
  live_.ask_for_copy(slots_, copies_);
  while (!live_.has_copy() && goes_on()) std::this_thread::sleep_for(std::chrono::milliseconds(2));
  return live_.end_copy();
}

/// In pieces, since a driver may keep other threads out while it stages a copy.
void LiveResources::download(const HostData& data) const {
  constexpr std::int64_t piece = 1 << 20;
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const std::span<std::byte> bytes = data.initial(i);
    if (slots_[i].role == Role::scalar) {
      std::memcpy(bytes.data(), &copies_[i].address.offset, bytes.size());
      continue;
    }
    for (std::int64_t done = 0; done < std::ssize(bytes); done += piece) {
      live_.device.context().download(stream_.native(), &bytes[done], copies_[i].address + done,
                                      std::min(piece, std::ssize(bytes) - done));
    }
  }
}

std::shared_ptr<Contender> LiveResources::contender(const PlanData& plan) {
  const std::string fingerprint = plan.fingerprint();
  if (const auto known = contenders_.find(fingerprint); known != contenders_.end())
    return known->second;
  const auto loaded = std::make_shared<Contender>(live_.device.context(), plan);
  loaded->executable.call(stream_.native(), copies_);
  stream_.synchronize();
  for (void* stream : live_.streams()) loaded->executable.scratch(stream, 0);
  return contenders_[fingerprint] = loaded;
}

Stopwatch& LiveResources::stopwatch(std::size_t number) {
  while (stopwatches_.size() <= number) {
    // Its first lap makes what it needs.
    Stopwatch& made = *stopwatches_.emplace_back(live_.device.context().create_stopwatch());
    made.start(stream_.native());
    made.stop(stream_.native());
  }
  stopwatches_[number]->collect();
  return *stopwatches_[number];
}

}  // namespace hone::detail
