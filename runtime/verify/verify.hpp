#pragma once

// Checking outputs on the host, in the caller's process. The tuner compares on the device.

#include "runtime/execute/executable.hpp"
#include "runtime/verify/host_data.hpp"
#include "runtime/verify/verification.hpp"

namespace hone::detail {

/// For each argument: the caller's tolerance, else the workload's own for it, else the workload's.
/// An output that the workload does not have compared stays so.
std::vector<std::optional<Tolerance>> asked_tolerances(const Workload& workload,
                                                       std::optional<Tolerance> of_workload,
                                                       std::optional<Tolerance> of_caller);

/// `asked`, or else the default for the type and the expected values.
Tolerance tolerance_for(Type type, std::span<std::byte> expected, std::optional<Tolerance> asked);

/// Whether an output with this tolerance is compared at all.
bool is_compared(std::optional<Tolerance> tolerance);

/// "y[3] is 1.5, expected 2 (tolerance ...)".
std::string describe_mismatch(const Slot& slot, std::int64_t index, const std::byte* actual,
                              const std::byte* expected, Tolerance tolerance);

/// What an output is filled with before a run: NaN for real numbers, something unlikely for
/// integers.
std::uint8_t poison_of(Type type);

/// A copy of the inputs on a device, with poisoned outputs.
class DeviceData {
 public:
  DeviceData(const Stream& stream, const HostData& data);
  [[nodiscard]] RawArguments arguments() const { return arguments_; }

 private:
  std::vector<Allocation> allocations_;
  std::vector<RawArgument> arguments_;
};

/// The expected outputs of some inputs, from the workload's reference of whichever kind.
class Verifier {
 public:
  Verifier(const Workload& workload, const Settings& problem, const Stream& stream,
           const HostData& data, const Verification& verification = {});

  /// Waits for the stream, and throws WrongResult if an output differs.
  void check(RawArguments arguments) const;

 private:
  std::string what_;
  Stream stream_;
  const HostData& data_;
  std::vector<Tolerance> tolerances_;
};

}  // namespace hone::detail
