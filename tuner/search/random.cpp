#include "hone/detail/random_bits.hpp"
#include "hone/tuner/search_space.hpp"

namespace hone {

// SplitMix64, whose streams are unrelated even for the consecutive seeds that people pick.
std::uint64_t Random::next() { return detail::mix_bits(state_ += detail::mix_step); }

std::uint64_t Random::below(std::uint64_t bound) {
  while (true) {
    const std::uint64_t bits = next();
    const std::uint64_t value = bits % bound;
    // The last, partial run of `bound` numbers would favour small values.
    if (bits - value <= 0 - bound) return value;
  }
}

double Random::uniform() { return static_cast<double>(next() >> 11) * 0x1p-53; }

}  // namespace hone
