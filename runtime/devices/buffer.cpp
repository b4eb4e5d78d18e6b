#include "hone/runtime/buffer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "hone/dsl/error.hpp"
#include "runtime/devices/context.hpp"

namespace hone::detail {
namespace {

void* native_on(const Context* context, const Stream& stream) {
  if (&stream.device().context() != context) {
    throw UsageError("the stream and the buffer belong to different devices or contexts");
  }
  return stream.native();
}

}  // namespace

Allocation::Allocation(Device device, std::int64_t count, int element_bytes)
    : context_(&device.context()), count_(count), element_bytes_(element_bytes) {
  if (count < 0) throw UsageError(fmt::format("a buffer cannot have {} elements", count));
  const DeviceInfo& info = device.info();
  if (count > info.max_allocation_bytes / element_bytes) {
    throw DeviceError(fmt::format("a buffer of {:.0f} bytes is above the limit of {} on {}",
                                  double(count) * element_bytes, info.max_allocation_bytes,
                                  info.name));
  }
  // Neither driver allocates nothing.
  memory_ = context_->allocate(std::max<std::int64_t>(count, 1) * element_bytes);
}

RawArgument Allocation::argument(std::int64_t first) const {
  if (first < 0 || first > count_) {
    throw UsageError(fmt::format("element {} is outside a buffer of {}", first, count_));
  }
  return {address() + first * element_bytes_, context_->info.backend, context_, count_ - first};
}

void Allocation::upload(const Stream& stream, const void* host, std::size_t count) const {
  if (static_cast<std::int64_t>(count) != count_) {
    throw UsageError(fmt::format("cannot upload {} elements to a buffer of {}", count, count_));
  }
  context_->upload(native_on(context_, stream), address(), host, count_ * element_bytes_);
}

void Allocation::download(const Stream& stream, void* host) const {
  context_->download(native_on(context_, stream), host, address(), count_ * element_bytes_);
}

}  // namespace hone::detail
