#pragma once

#include "runtime/execute/host_data.hpp"
#include "tuner/worker/comparer.hpp"

namespace hone::detail {

/// What is filled in after each buffer, to catch a write past its end.
inline constexpr std::int64_t guard_bytes = 256;

/// One problem's buffers on the device, with what it takes to reset and to judge them.
class TestRig {
 public:
  TestRig(Stream stream, HostData data);

  [[nodiscard]] RawArguments arguments() const { return arguments_; }

  /// Takes the expected outputs from the host data.
  void expect(const std::vector<Tolerance>& tolerances);
  /// Makes the present outputs the expected ones in the host data.
  void save_outputs();

  /// Restores the inputs, poisons the outputs and the plan's scratch, and renews the guards.
  void reset(Executable& executable);
  /// What is wrong with the outputs, the guards or the plan's counters, or "".
  std::string fault(Executable& executable);

 private:
  struct Held {
    std::shared_ptr<void> working;
    /// Null where the device has no room, and then inputs are restored from the host.
    std::shared_ptr<void> clean;
    std::shared_ptr<void> expected;
    std::unique_ptr<Comparer> comparer;
    Tolerance tolerance;
  };

  Address address(Executable& executable, std::size_t slot) const;
  [[nodiscard]] bool holds_only(Address start, std::int64_t bytes, std::uint8_t value) const;
  std::string mismatch(std::size_t slot);

  Stream stream_;
  Context& context_;
  HostData data_;
  std::vector<Held> held_;
  std::vector<RawArgument> arguments_;
};

}  // namespace hone::detail
