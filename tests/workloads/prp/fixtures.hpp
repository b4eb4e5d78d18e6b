#pragma once

#include <gmp.h>

#include "hone/prp.hpp"
#include "tests/support/fixtures.hpp"
#include "workloads/prp/checkpoint.hpp"

namespace hone::test {

/// `base` squared that many times modulo 2^exponent - 1, by GMP's own modular power.
inline mersenne::Residue power_by_gmp(std::int64_t exponent, std::int64_t squarings,
                                      const mersenne::Residue& base = {3}) {
  mpz_t x, power, modulus;
  mpz_inits(x, power, modulus, nullptr);
  mpz_import(x, base.size(), -1, 4, 0, 0, base.data());
  mpz_setbit(power, squarings);
  mpz_setbit(modulus, exponent);
  mpz_sub_ui(modulus, modulus, 1);
  mpz_powm(x, x, power, modulus);
  mersenne::Residue limbs(ceil_div(exponent, 32));
  mpz_export(limbs.data(), nullptr, -1, 4, 0, 0, x);
  mpz_clears(x, power, modulus, nullptr);
  return limbs;
}

inline std::uint64_t res64_by_gmp(std::int64_t exponent, std::int64_t squarings) {
  return mersenne::low_64_bits(power_by_gmp(exponent, squarings));
}

/// Options with the default config, whose warnings are added to `warnings`.
inline PrpOptions options_for(std::optional<std::int64_t> iterations, std::string& warnings) {
  PrpOptions options{.iterations = iterations};
  options.launch.pinned = Settings{};
  options.launch.warn = [&warnings](const std::string& message) { warnings += message + "\n"; };
  return options;
}

inline mersenne::State state_in(const std::string& path) {
  return std::get<mersenne::State>(mersenne::decode_checkpoint(read_text(path)));
}

}  // namespace hone::test
