#pragma once

// A block for each row, in f64 where the device has it. They share no code with the tile layer.

#include "hone/tiles.hpp"

namespace hone::detail {

enum class RowOperation : std::uint8_t { softmax, rms_norm, cross_entropy };

template <class T>
void row_reference(Plan& plan, const tiles::Sizes& sizes, RowOperation operation);

}  // namespace hone::detail
