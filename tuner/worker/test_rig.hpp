#pragma once

#include <map>

#include "runtime/verify/host_data.hpp"
#include "tuner/worker/comparer.hpp"

namespace hone::detail {

/// What is filled in after each buffer, to catch a write past its end.
inline constexpr std::int64_t guard_bytes = 256;

/// One problem's buffers on the device, with what it takes to reset and to judge them. References
/// are numbered as in a Request.
class TestRig {
 public:
  TestRig(Stream stream, HostData data, std::vector<std::optional<Tolerance>> tolerances);

  [[nodiscard]] RawArguments arguments() const { return arguments_; }

  /// Makes the present outputs the expected ones of that reference.
  void keep_outputs(int reference);
  void forget_references() { expected_.clear(); }

  /// Restores the inputs, poisons the outputs and the plan's scratch, and renews the guards.
  void reset(Executable& executable);
  /// What is wrong with the outputs, the guards, the plan's counters or a hand-written kernel's
  /// inputs, or "".
  std::string fault(Executable& executable, int reference);
  /// Why the present outputs are a doubtful reference, or "": they hold a NaN, or none was written.
  std::string doubt();

 private:
  struct Held {
    /// `working` lies in `whole`, behind a guard. `whole` is null where there is none.
    std::shared_ptr<void> whole, working;
    /// Null where the device has no room, and then inputs are restored from the host.
    std::shared_ptr<void> clean;
    /// Made when a hand-written kernel first has this as an input.
    std::unique_ptr<Comparer> with_clean;
  };
  struct Expected {
    std::size_t slot;
    std::shared_ptr<void> values;
    Tolerance tolerance;
    std::unique_ptr<Comparer> comparer;
  };

  Address address(Executable& executable, std::size_t slot) const;
  [[nodiscard]] std::vector<std::size_t> compared_slots() const;
  [[nodiscard]] std::vector<std::byte> contents(Address start, std::int64_t bytes) const;
  [[nodiscard]] bool holds_only(Address start, std::int64_t bytes, std::uint8_t value) const;
  void expect(int reference, std::size_t slot, std::span<std::byte> values);
  std::string mismatch(const Expected& expected);
  bool has_changed(std::size_t input);

  Stream stream_;
  Context& context_;
  HostData data_;
  std::vector<std::optional<Tolerance>> tolerances_;
  std::vector<Held> held_;
  std::vector<RawArgument> arguments_;
  std::map<int, std::vector<Expected>> expected_;
};

}  // namespace hone::detail
