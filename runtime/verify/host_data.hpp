#pragma once

#include "hone/detail/binder.hpp"
#include "support/files.hpp"

namespace hone::detail {

/// One problem's inputs and expected outputs, in memory that can be handed to another process.
class HostData {
 public:
  /// New memory for these arguments, or with a descriptor the memory of another HostData.
  explicit HostData(std::vector<Slot> slots, Descriptor memory = Descriptor());

  [[nodiscard]] const std::vector<Slot>& slots() const { return slots_; }
  [[nodiscard]] int descriptor() const { return memory_.get(); }
  /// All of the memory, for a copy on another machine.
  [[nodiscard]] std::span<std::byte> bytes() const {
    return {static_cast<std::byte*>(mapping_.get()), size_};
  }
  /// Empty for an output.
  [[nodiscard]] std::span<std::byte> initial(std::size_t slot) const { return initial_[slot]; }
  /// Empty for what is not written.
  [[nodiscard]] std::span<std::byte> expected(std::size_t slot) const { return expected_[slot]; }
  /// A scalar as a launch takes it.
  [[nodiscard]] RawArgument scalar(std::size_t slot) const;

  /// As `generate_inputs`.
  void generate(const Workload& workload, const Settings& problem,
                const std::vector<std::size_t>& wide = {}) const;
  /// Makes all of the memory zero again, as it is when it is new, or that of the pure outputs.
  void clear(bool outputs_only) const;
  /// The buffers that hold nothing but the numbers that hone has made up.
  [[nodiscard]] std::vector<std::size_t> made_up_buffers() const;
  /// Each scalar by its name. One that a Setting or JSON cannot hold as a number is text.
  [[nodiscard]] Settings scalars() const;
  /// Whether an input is NaN or infinite.
  [[nodiscard]] bool has_non_finite_input() const;
  /// The present contents of the caller's buffers.
  void download(const Stream& stream, RawArguments arguments) const;
  /// Makes the present contents of the outputs the expected ones.
  void download_outputs(const Stream& stream, RawArguments arguments) const;
  /// Changes with any byte of the inputs, and if asked of the expected outputs.
  [[nodiscard]] std::string hash(bool with_expected) const;

  /// Fills the expected outputs from the host reference, if the workload has one. Returns the
  /// tolerance that the workload asks for, if it does.
  [[nodiscard]] std::optional<Tolerance> run_host_reference(const Workload& workload,
                                                            const Settings& problem) const;
  /// Runs the host reference on what it has left in the arguments that it updates.
  void run_host_reference_again(const Workload& workload, const Settings& problem) const;

 private:
  [[nodiscard]] std::vector<HostView> views(bool for_reference) const;

  std::vector<Slot> slots_;
  Descriptor memory_;
  std::shared_ptr<void> mapping_;
  std::size_t size_ = 0;
  std::vector<std::span<std::byte>> initial_, expected_;
};

/// Throws UsageError, with the sizes, if the device cannot hold the arguments.
void check_memory(const std::vector<Slot>& slots, const DeviceInfo& device);

}  // namespace hone::detail
