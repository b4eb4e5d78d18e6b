#pragma once

// Runs of squarings on the device, each from a good residue on the host to the next.

#include "hone/prp.hpp"
#include "workloads/prp/residue.hpp"

namespace hone::mersenne {

/// With u₀ the start and uₖ the residue after k blocks of L squarings, the product dₖ = u₀ u₁ ...
/// uₖ is also u₀ dₖ₋₁^(2^L). An error anywhere in the run, or in the check, tells the two apart.
class GerbiczRun {
 public:
  struct Outcome {
    std::int64_t iterations = 0;
    double roundoff = 0;
    /// Empty if the round-off was too large or the check failed.
    Residue residue;
  };

  GerbiczRun(const Stream& stream, std::int64_t exponent, const PrpOptions& options,
             const LaunchOptions& launch);

  [[nodiscard]] const Choice& choice() const { return bound_.choice(); }

  /// Runs every kernel once, and returns about how long a squaring takes.
  double warm_up_us(const Residue& start);

  /// Up to `most` squarings, in whole blocks. `goes_on` is told the number so far after each, and
  /// can end the run there.
  Outcome run(const Residue& start, std::int64_t most,
              const std::function<bool(std::int64_t)>& goes_on);

 private:
  void queue(std::string_view name, std::int64_t repeats = 1);
  void load(const Residue& residue, std::string_view stage);
  Residue store();
  double roundoff();
  bool check(const Residue& start, const Residue& end, std::int64_t block);

  Stream stream_;
  bool checks_;
  double max_roundoff_;
  Bound<Prp> bound_;
  Buffer<Prp::Limb> residue_, start_;
  Buffer<double> roundoff_;
  Buffer<std::uint32_t> failures_;
};

}  // namespace hone::mersenne
