#include "runtime/verify/host_data.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "dsl/describe/elements.hpp"
#include "dsl/describe/test_data.hpp"
#include "runtime/devices/context.hpp"
#include "support/hash.hpp"

namespace hone::detail {
namespace {

constexpr std::int64_t page_bytes = 4096;

std::int64_t padded(std::int64_t bytes) { return ceil_div(bytes, page_bytes) * page_bytes; }

/// Has the kernel map the pages in one call, which is several times faster than a fault for each.
void populate(std::span<std::byte> bytes, int advice) {
  parallel_for(ceil_div(std::ssize(bytes), page_bytes), [&](std::int64_t begin, std::int64_t end) {
    madvise(bytes.data() + begin * page_bytes, (end - begin) * page_bytes, advice);
  });
}

void fill_with_zeros(std::span<std::byte> bytes) {
  populate(bytes, MADV_POPULATE_WRITE);
  parallel_for(std::ssize(bytes), [&](std::int64_t begin, std::int64_t end) {
    std::ranges::fill(bytes.subspan(begin, end - begin), std::byte{});
  });
}

}  // namespace

HostData::HostData(std::vector<Slot> slots, Descriptor memory)
    : slots_(std::move(slots)), memory_(std::move(memory)) {
  std::int64_t total = page_bytes;
  for (const Slot& slot : slots_) {
    total += padded(slot.bytes()) * (int{slot.is_read()} + int{slot.is_written()});
  }
  const bool is_new = !memory_;
  const std::int64_t host_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  if (total > host_bytes) {
    throw UsageError(
        fmt::format("the problem's data takes {} bytes, and the host has {}", total, host_bytes));
  }
  if (is_new) memory_ = Descriptor(memfd_create("hone-data", MFD_CLOEXEC));
  void* mapped = memory_ && (!is_new || ftruncate(memory_.get(), total) == 0)
                     ? mmap(nullptr, total, PROT_READ | PROT_WRITE, MAP_SHARED, memory_.get(), 0)
                     : MAP_FAILED;
  if (mapped == MAP_FAILED) {
    throw Error(fmt::format("cannot map {} bytes of host memory: {}", total, system_error_text()));
  }
  mapping_ = {mapped, [total](void* start) { munmap(start, total); }};
  size_ = total;

  auto* next = static_cast<std::byte*>(mapped);
  populate({next, std::size_t(total)}, is_new ? MADV_POPULATE_WRITE : MADV_POPULATE_READ);
  const auto take = [&](bool wanted, std::int64_t bytes) {
    const std::span<std::byte> region(next, wanted ? bytes : 0);
    next += padded(std::ssize(region));
    return region;
  };
  for (const Slot& slot : slots_) {
    initial_.push_back(take(slot.is_read(), slot.bytes()));
    expected_.push_back(take(slot.is_written(), slot.bytes()));
  }
}

RawArgument HostData::scalar(std::size_t slot) const {
  RawArgument argument;
  std::memcpy(&argument.address.offset, initial_[slot].data(), initial_[slot].size());
  return argument;
}

std::vector<HostView> HostData::views(bool for_reference) const {
  std::vector<HostView> result;
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const bool expected = for_reference ? slots_[i].is_written() : !slots_[i].is_read();
    result.push_back({(expected ? expected_ : initial_)[i].data(), std::size_t(slots_[i].count)});
  }
  return result;
}

void HostData::generate(const Workload& workload, const Settings& problem,
                        const std::vector<std::size_t>& wide) const {
  generate_inputs(workload, problem, slots_, views(false), wide);
}

void HostData::clear(bool outputs_only) const {
  if (!outputs_only) return fill_with_zeros(bytes());
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    if (slots_[i].role == Role::output) fill_with_zeros(expected_[i]);
  }
}

std::vector<std::size_t> HostData::made_up_buffers() const {
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    if (slots_[i].role != Role::scalar && is_made_up(slots_[i], i, initial_[i])) found.push_back(i);
  }
  return found;
}

Settings HostData::scalars() const {
  Settings found;
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const Slot& slot = slots_[i];
    if (slot.role != Role::scalar) continue;
    // By way of its shortest text, so that a float is not given the digits of a double.
    const std::string text = element_text(slot.type, initial_[i].data());
    try {
      found.set(slot.name, parse_setting(slot.name, text,
                                         is_integer(slot.type) ? Setting(std::int64_t{}) : 0.0));
    } catch (const UsageError&) {
      found.set(slot.name, text);
    }
  }
  return found;
}

bool HostData::has_non_finite_input() const {
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const bool has_one = with_element_type(slots_[i].type, [&]<class T>(T) {
      return std::ranges::any_of(elements<T>(initial_[i]), [](T value) {
        return !std::isfinite(static_cast<real_t<T>>(value));
      });
    });
    if (has_one) return true;
  }
  return false;
}

void HostData::download(const Stream& stream, RawArguments arguments) const {
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    if (slots_[i].role == Role::scalar) {
      std::memcpy(initial_[i].data(), &arguments[i].address.offset, initial_[i].size());
    } else {
      stream.device().context().download(stream.native(), initial_[i].data(), arguments[i].address,
                                         std::ssize(initial_[i]));
    }
  }
}

void HostData::download_outputs(const Stream& stream, RawArguments arguments) const {
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    stream.device().context().download(stream.native(), expected_[i].data(), arguments[i].address,
                                       std::ssize(expected_[i]));
  }
}

std::string HostData::hash(bool with_expected) const {
  constexpr std::int64_t piece = 4 << 20;
  Hasher hasher;
  std::vector<std::span<std::byte>> regions = initial_;
  if (with_expected) regions.insert(regions.end(), expected_.begin(), expected_.end());
  for (const auto bytes : regions) {
    std::vector<std::string> hashes(ceil_div(std::ssize(bytes), piece));
    parallel_for(std::ssize(hashes), [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t i = begin; i < end; ++i) {
        hashes[i] =
            detail::hash(bytes.subspan(i * piece, std::min(piece, std::ssize(bytes) - i * piece)));
      }
    });
    for (const std::string& part : hashes) hasher << part;
  }
  return hasher.digest();
}

std::optional<Tolerance> HostData::run_host_reference(const Workload& workload,
                                                      const Settings& problem) const {
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    if (slots_[i].role == Role::in_out) std::ranges::copy(initial_[i], expected_[i].begin());
  }
  return workload.model().reference(problem, views(true));
}

void HostData::run_host_reference_again(const Workload& workload, const Settings& problem) const {
  clear(true);
  workload.model().reference(problem, views(true));
}

void check_memory(const std::vector<Slot>& slots, const DeviceInfo& device) {
  std::int64_t total = 0;
  for (const Slot& slot : slots) {
    total += slot.bytes();
    if (slot.bytes() <= device.max_allocation_bytes) continue;
    throw UsageError(fmt::format("'{}' takes {} bytes, above the limit of {} for a buffer on {}",
                                 slot.name, slot.bytes(), device.max_allocation_bytes,
                                 device.name));
  }
  if (total > device.memory_bytes) {
    throw UsageError(fmt::format("the problem takes {} bytes, and {} has {}", total, device.name,
                                 device.memory_bytes));
  }
}

}  // namespace hone::detail
