#pragma once

// The names of a plan's stages. They work on two numbers on the device: x, and a product d.

#include <string_view>

namespace hone::mersenne::stage {

/// x = start, and no round-off has been seen.
constexpr std::string_view prepare = "prepare";
/// x = start.
constexpr std::string_view load = "load";
/// residue = x.
constexpr std::string_view store = "store";
/// Writes the outputs other than the residue.
constexpr std::string_view report = "report";
/// x = x², which is the next two in turn. On their own, those are only good for timing.
constexpr std::string_view square = "main";
constexpr std::string_view rows = "rows";
constexpr std::string_view columns = "columns";
/// d = x.
constexpr std::string_view keep = "keep";
constexpr std::string_view swap = "swap";
/// x = x d.
constexpr std::string_view multiply = "multiply";
/// d = d x.
constexpr std::string_view accumulate = "accumulate";

}  // namespace hone::mersenne::stage
