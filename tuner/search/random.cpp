#include "hone/tuner/search_space.hpp"

namespace hone {

// SplitMix64, whose streams are unrelated even for the consecutive seeds that people pick.
std::uint64_t Random::next() {
  std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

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
