#pragma once

#include "hone/dsl/error.hpp"
#include "runtime/verify/expected.hpp"
#include "runtime/verify/guarded_data.hpp"

namespace hone::detail {

/// A launch that the driver has refused. The context is still sound.
class LaunchRefused : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

/// Runs plans on one problem's data and judges what they leave, for `tune` and for `run` alike.
/// References are numbered by the caller.
class TestRig {
 public:
  struct Options {
    /// One for each argument. An empty one stands for the default.
    std::vector<std::optional<Tolerance>> tolerances;
    DataSet data_set = DataSet::usual;
    /// As in GuardedData.
    bool for_many_plans = false;
    /// May be empty.
    std::function<void()> before_run;
  };

  /// The data must outlive it.
  TestRig(Stream stream, const HostData& data, Options options);

  [[nodiscard]] RawArguments arguments() const { return buffers_.arguments(); }

  /// Runs the plan with two patterns, and makes its outputs the expected ones of that reference.
  /// Returns what is wrong with its guards or counters, or "".
  std::string keep_outputs(Executable& executable, int reference);
  void forget(int reference) { references_.erase(reference); }
  void forget_references() { references_.clear(); }
  const Survey& survey(int reference) { return reference_of(reference).survey; }

  /// What is wrong in the first of these runs that fails, or "". Each runs "prepare", that stage
  /// and "finish". Throws LaunchRefused.
  std::string fault(Executable& executable, int reference, const Runs& runs,
                    std::string_view stage = main_stage);
  /// The worst of the compared outputs, just after the run with the number 0 has passed. Nothing
  /// if none is compared.
  std::optional<Deviation> deviation(int reference);

 private:
  struct Reference {
    /// By slot.
    std::map<std::size_t, Expected> outputs;
    Survey survey;
  };
  struct Attempt {
    Executable& executable;
    std::string_view stage;
    Setup setup;
    /// Whether other runs have passed before it.
    bool is_repeat = false;
  };

  [[nodiscard]] std::vector<std::size_t> compared_slots() const;
  void expect(Reference& reference, std::size_t slot, std::span<const std::byte> with_nan,
              std::span<const std::byte> with_zero);
  Reference& reference_of(int number);
  void excuse_ill_conditioned(Executable& executable, Reference& reference);
  void run(const Attempt& attempt);
  std::string fault(const Attempt& attempt, int reference);
  std::string fault_in_place(Executable& executable, int reference);
  std::string explain(const Attempt& attempt, std::size_t slot, std::int64_t index,
                      const Expected& expected);

  Stream stream_;
  const HostData& data_;
  Options options_;
  GuardedData buffers_;
  std::map<int, Reference> references_;
};

}  // namespace hone::detail
