#pragma once

#include "runtime/verify/comparer.hpp"
#include "runtime/verify/patterns.hpp"
#include "runtime/verify/verification.hpp"

namespace hone::detail {

/// How far an output is from its reference, over the elements where that is finite.
struct Deviation {
  /// The norm of the differences over that of the reference.
  double relative = 0;
  double largest = 0;
};

/// What one output must hold. Where the reference leaves an element alone, that is the run's own
/// poison, so the values can depend on the pattern.
class Expected {
 public:
  /// A reference's output after a run with the pattern `nan`, and after one with `zero`. A host
  /// reference has no second. `initial` is empty unless the output is read too.
  struct Outputs {
    std::span<const std::byte> initial, with_nan, with_zero;
  };

  /// Adds to the survey. The values are copied, unless they are a host reference's and stay there.
  Expected(Stream stream, Slot slot, const Outputs& outputs, std::optional<Tolerance> asked,
           DataSet data_set, bool on_device, Survey& survey);

  [[nodiscard]] Tolerance tolerance() const { return tolerance_; }
  [[nodiscard]] bool is_unwritten(std::int64_t index) const;
  [[nodiscard]] std::vector<std::byte> element(std::int64_t index, Pattern pattern) const;

  /// From now on, only a NaN or an infinity in the wrong place is a difference.
  void accept_any_finite();
  /// The first position at which the output differs, or -1. It waits for the stream.
  std::int64_t first_mismatch(Address actual, Pattern pattern);

  /// After a run with the pattern `nan`. It waits for the stream.
  [[nodiscard]] Deviation deviation(Address actual) const;

 private:
  struct Values {
    std::vector<std::byte> copy;
    std::span<const std::byte> on_host;
    std::shared_ptr<void> on_device;
  };

  [[nodiscard]] const Values& values(Pattern pattern) const;

  Stream stream_;
  Slot slot_;
  Tolerance tolerance_;
  std::vector<Values> values_;
  std::unique_ptr<Comparer> comparer_;
};

/// The first position at which a buffer on the device differs from values on the host, or -1.
std::int64_t first_mismatch(const Stream& stream, Type type, Address actual,
                            std::span<const std::byte> expected, Tolerance tolerance);

}  // namespace hone::detail
