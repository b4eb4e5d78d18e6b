#include "workloads/prp/residue.hpp"

#include <gmp.h>

#include "workloads/prp/geometry.hpp"

namespace hone::mersenne {
namespace {

class Integer {
 public:
  explicit Integer(std::span<const std::uint32_t> limbs = {}) {
    mpz_init(value);
    mpz_import(value, limbs.size(), -1, sizeof(std::uint32_t), 0, 0, limbs.data());
  }
  Integer(const Integer&) = delete;
  Integer& operator=(const Integer&) = delete;
  ~Integer() { mpz_clear(value); }

  Residue reduced(std::int64_t exponent) {
    const auto bits = static_cast<mp_bitcnt_t>(exponent);
    for (Integer high; mpz_sizeinbase(value, 2) > bits;) {
      mpz_tdiv_q_2exp(high.value, value, bits);
      mpz_tdiv_r_2exp(value, value, bits);
      mpz_add(value, value, high.value);
    }
    Residue limbs(limb_count(exponent));
    if (mpz_popcount(value) < bits)
      mpz_export(limbs.data(), nullptr, -1, sizeof(std::uint32_t), 0, 0, value);
    return limbs;
  }

  mpz_t value;
};

}  // namespace

Residue small_residue(std::int64_t exponent, std::uint32_t value) {
  Residue limbs(limb_count(exponent));
  limbs[0] = value;
  return limbs;
}

std::uint64_t low_64_bits(const Residue& residue) {
  return residue[0] | (residue.size() > 1 ? std::uint64_t{residue[1]} << 32 : 0);
}

Residue squared(std::int64_t exponent, std::span<const std::uint32_t> residue) {
  Integer x(residue);
  mpz_mul(x.value, x.value, x.value);
  return x.reduced(exponent);
}

Residue divided_by_nine(std::int64_t exponent, std::span<const std::uint32_t> residue) {
  Integer x(residue);
  Integer modulus;
  mpz_setbit(modulus.value, exponent);
  mpz_sub_ui(modulus.value, modulus.value, 1);
  while (mpz_divisible_ui_p(x.value, 9) == 0) mpz_add(x.value, x.value, modulus.value);
  mpz_divexact_ui(x.value, x.value, 9);
  return x.reduced(exponent);
}

}  // namespace hone::mersenne
