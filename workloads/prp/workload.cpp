// The problem, its inputs and its reference.

#include <fmt/format.h>

#include <cmath>

#include "workloads/families.hpp"
#include "workloads/prp/geometry.hpp"
#include "workloads/prp/residue.hpp"

namespace hone {

std::vector<Workload> detail::prp_family() { return {Prp{}}; }

PrpProblem Prp::default_problem(const DeviceInfo&) { return {106'928'347}; }

PrpProblem Prp::normalize(Problem p) {
  constexpr std::int64_t least = 5;
  constexpr std::int64_t largest = 3'400'000'000;
  if (p.exponent < least || p.exponent > largest) {
    throw UsageError(fmt::format("exponent={}: valid exponents are the primes from {} to {}",
                                 p.exponent, least, largest));
  }
  for (std::int64_t factor = 2; factor * factor <= p.exponent; ++factor) {
    if (p.exponent % factor != 0) continue;
    throw UsageError(
        fmt::format("exponent={0} is composite: {1} divides it, so 2^{1} - 1 divides 2^{0} - 1",
                    p.exponent, factor));
  }
  return p;
}

/// The config of a much larger exponent has a longer transform, and loses to the default. This
/// power keeps the lookup to exponents within a fifth.
std::vector<double> Prp::shape(const Problem& p) { return {std::pow(double(p.exponent), 16)}; }

Arguments Prp::arguments(const Problem& p) {
  const std::int64_t limbs = mersenne::limb_count(p.exponent);
  return {{"residue", limbs}, {"roundoff", 1}, {"failures", 1}, {"start", limbs}};
}

/// The number itself, read and written. What a transform moves depends on its config.
Work Prp::work(const Problem& p) { return {.bytes = 2 * double(p.exponent) / 8}; }

void Prp::inputs(const Problem& p, std::span<Limb>, std::span<double>, std::span<std::uint32_t>,
                 std::span<Limb> start) {
  parallel_for(std::ssize(start), [&](std::int64_t begin, std::int64_t end) {
    for (auto i = begin; i < end; ++i) start[i] = static_cast<Limb>(random_bits(p.exponent, i));
  });
  start.back() &= (Limb{1} << p.exponent % 32) - 1;
}

Tolerance Prp::reference(const Problem& p, std::span<Limb> residue, std::span<double> roundoff,
                         std::span<std::uint32_t> failures, std::span<const Limb> start) {
  std::ranges::copy(mersenne::squared(p.exponent, start), residue.begin());
  roundoff[0] = 0;
  failures[0] = 0;
  return {.absolute = PrpOptions{}.max_roundoff};
}

}  // namespace hone
