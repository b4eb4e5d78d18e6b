#pragma once

#include "tuner/t1/layout.hpp"

namespace hone::t1 {

/// Sets the elements of an argument. It throws UsageError, with the file and the key, for a value
/// that they cannot hold.
using Fill = std::function<void(std::span<std::byte>)>;

/// From FillType, FillValue, DataSource and RandomSeed. Empty if the section has none of them.
/// `count` is of lanes, and `seed` is for where it has no RandomSeed. Padding is set to zero.
Fill read_fill(const Section& section, Layout layout, std::int64_t count, const Scope& scope,
               std::uint64_t seed);

/// The same for a Scalar.
Fill read_scalar_fill(const Section& section, Layout layout, const Scope& scope,
                      std::uint64_t seed);

/// The number of vectors in the file that BinaryRaw names. Nothing for any other FillType.
std::optional<std::int64_t> count_in_file(const Section& section, Layout layout);

}  // namespace hone::t1
