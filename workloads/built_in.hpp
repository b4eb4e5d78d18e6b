#pragma once

// What the workloads that come with hone have in common.

#include "hone/tiles.hpp"

namespace hone::detail {

/// The kernel with a reference of its own, which runs on the device.
template <class Kernel>
Kernel with_reference_plan(const Kernel& kernel,
                           std::function<void(Plan&, const tiles::Sizes&)> reference) {
  TileDefinition definition = kernel.definition();
  definition.reference_plan = std::move(reference);
  return Kernel(std::move(definition));
}

/// The kernel as one that the installed configs serve.
template <class Kernel>
Kernel as_built_in(const Kernel& kernel, std::vector<SizeRange> ranges) {
  TileDefinition definition = kernel.definition();
  definition.ranges = std::move(ranges);
  definition.origin = Origin::later_release;
  return Kernel(std::move(definition));
}

/// The one launcher that `make` gives. A static destructor may call it, so at the program's end it
/// only saves its record and lets go.
template <auto make>
const auto& lasting() {
  static const auto& kernel = *new auto(make());
  static const std::shared_ptr<void> at_end(nullptr,
                                            [](void*) { kernel.configure(kernel.options()); });
  return kernel;
}

template <class W>
Launcher<W> new_launcher() {
  return {};
}

template <class W>
const Launcher<W>& lasting_launcher() {
  return lasting<new_launcher<W>>();
}

}  // namespace hone::detail
