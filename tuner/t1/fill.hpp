#pragma once

#include "hone/dsl/types.hpp"
#include "tuner/t1/section.hpp"

namespace hone::t1 {

/// Sets the elements of an argument. It throws UsageError, with the file and the key, for a value
/// that they cannot hold.
using Fill = std::function<void(std::span<std::byte>)>;

/// From FillType, FillValue, DataSource and RandomSeed. Empty if the section has none of them.
/// `seed` is for where it has no RandomSeed.
Fill read_fill(const Section& section, Type type, std::int64_t count, const Scope& scope,
               std::uint64_t seed);

}  // namespace hone::t1
