#pragma once

// Residues modulo 2^p - 1 on the host.

#include <cstdint>
#include <span>
#include <vector>

namespace hone::mersenne {

/// ⌈p / 32⌉ limbs, the lowest first.
using Residue = std::vector<std::uint32_t>;

Residue small_residue(std::int64_t exponent, std::uint32_t value);
std::uint64_t low_64_bits(const Residue& residue);

/// These two give the least residue, with GMP.
Residue squared(std::int64_t exponent, std::span<const std::uint32_t> residue);
Residue divided_by_nine(std::int64_t exponent, std::span<const std::uint32_t> residue);

}  // namespace hone::mersenne
