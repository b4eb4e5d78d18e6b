#pragma once

#include <map>

#include "runtime/verify/comparer.hpp"
#include "runtime/verify/host_data.hpp"
#include "runtime/verify/patterns.hpp"

namespace hone::detail {

/// How the memory is set up for one run.
struct Setup {
  Pattern poison = Pattern::nan, guards = Pattern::nan;
  /// Whether the plan's scratch stays as the last run left it.
  bool keeps_scratch = false;
  /// An output and an input that are one buffer.
  std::optional<std::array<int, 2>> in_place;
  /// Whether the inputs of f32 and f64 are changed in their last bits.
  bool nudged = false;
};

/// One problem's arguments on a device, each between guards. A plan's own buffers get a guard after
/// them, so its Executable must have been made with `guard_bytes`.
class GuardedData {
 public:
  /// For many plans it keeps a clean copy of the inputs on the device, if there is room. Otherwise
  /// it takes no more memory than the arguments need.
  GuardedData(Stream stream, const HostData& data, bool for_many_plans);

  [[nodiscard]] RawArguments arguments() const { return arguments_; }
  /// Whether copies of the arguments may be kept on the device.
  [[nodiscard]] bool has_room() const { return has_room_; }

  /// Restores the inputs, poisons the outputs and the plan's scratch, and renews the guards.
  void reset(Executable& executable, const Setup& setup);
  /// Gives an argument that is read its first contents again.
  void restore(std::size_t slot);

  /// What is wrong with the guards or the plan's counters, or "".
  std::string fault(Executable& executable);
  /// The same for the inputs of a hand-written kernel. The DSL lets no other write to one.
  std::string changed_input(const PlanData& plan);

 private:
  struct Held {
    /// `working` lies in `whole`, behind a guard. `whole` is null where there is none.
    std::shared_ptr<void> whole, working;
    /// False for a buffer that is as large as the device allows.
    bool has_guard = false;
    /// Null without room, and then the slot is restored from the host.
    std::shared_ptr<void> clean;
    /// Made when a hand-written kernel first has this as an input.
    std::unique_ptr<Comparer> with_clean;
  };
  struct Guard {
    std::vector<std::byte> bytes;
    std::shared_ptr<void> on_device;
  };
  struct Place {
    Address start;
    std::optional<Address> before, after;
  };

  void allocate(Held& held, const Slot& slot);
  Place place_of(Executable& executable, std::size_t slot) const;
  const Guard& guard(const Slot& slot, std::size_t position);
  void nudge(std::size_t slot);
  void share_buffer(std::size_t output, std::size_t input);
  bool has_changed(std::size_t input);

  Stream stream_;
  Context& context_;
  const HostData& data_;
  bool for_many_plans_, has_room_;
  std::vector<Held> held_;
  std::vector<RawArgument> arguments_;
  std::map<std::tuple<std::size_t, std::pair<Type, bool>, Pattern>, Guard> guards_;
  Setup setup_;
  /// Whether nothing but traced kernels has run since the inputs were restored.
  bool inputs_are_whole_ = false;
};

/// A copy of some of a device's memory. It waits for the stream.
std::vector<std::byte> contents(const Stream& stream, Address start, std::int64_t bytes);

bool is_hand_written(const PlanData& plan);

}  // namespace hone::detail
