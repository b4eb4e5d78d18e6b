#pragma once

#include "hone/dsl/error.hpp"
#include "runtime/devices/context.hpp"

namespace hone::detail {

/// A line of `hone doctor`.
struct Observation {
  std::string topic, text;
  /// What to do, if it is a problem.
  std::string advice{};
};

/// What a back end provides before any of its devices is open. Ordinals count its own devices.
class Platform {
 public:
  virtual ~Platform() = default;

  /// None if there is no driver.
  [[nodiscard]] virtual std::vector<DeviceInfo> devices() const = 0;
  /// If a driver is there and does not work: why, and what to do. Else "".
  [[nodiscard]] virtual std::string trouble() const { return ""; }
  [[nodiscard]] virtual std::vector<Observation> observe_drivers() const = 0;
  [[nodiscard]] virtual std::vector<Observation> observe(int ordinal) const = 0;
  /// Whether only one process at a time can use it.
  [[nodiscard]] virtual bool is_exclusive(int /*ordinal*/) const { return false; }
  [[nodiscard]] virtual Context& open(int ordinal) const = 0;
  [[nodiscard]] virtual Target target(int ordinal) const { return open(ordinal).target(); }
  /// The size of a buffer of the caller's, where asking for it is quick enough for a launch.
  [[nodiscard]] virtual std::optional<std::int64_t> buffer_bytes(void* /*memory*/) const {
    return std::nullopt;
  }

  // These are for a back end that `compiles_for_architecture`.

  [[nodiscard]] virtual std::string compile(const KernelSource&, int /*architecture*/) const {
    throw InternalError("this back end compiles on an open device");
  }
  /// Leaves a note in the cache folder, from which later processes learn the toolchain quickly.
  virtual void note_toolchain(int /*architecture*/) const {}
  /// What to say if the toolchain is missing.
  [[nodiscard]] virtual std::string missing_toolchain(int /*architecture*/) const {
    return "there is no compiler";
  }
};

const Platform& platform_of(Backend backend);
const Platform& cuda_platform();
const Platform& opencl_platform();

}  // namespace hone::detail
