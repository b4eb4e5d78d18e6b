#pragma once

#include "hone/runtime/device.hpp"
#include "runtime/compile/target.hpp"

namespace hone::detail {

/// The device that an id names, or with "" the default one, without opening it.
DeviceListing find_device(std::string_view id);
/// Those that a list such as "cuda:0,cuda:2" names, each once. "all" stands for every device of the
/// default device's back end and kind, and "cuda:all" or "opencl:all" for the same in that back
/// end.
std::vector<DeviceListing> find_devices(std::string_view list);

/// With its toolchain and driver. The device is opened only if its back end needs that.
Target target_of(const DeviceListing& device);
/// Whether only one process at a time can use it.
bool is_exclusive(const DeviceListing& device);
/// Among those of its back end.
int ordinal_of(const DeviceListing& device);

}  // namespace hone::detail
