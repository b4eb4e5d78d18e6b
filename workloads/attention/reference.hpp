#pragma once

#include "hone/attention.hpp"

namespace hone::detail {

/// In f64 where the device has it, with each row's maximum found first. It shares no code with the
/// tile layer.
template <class T>
void attention_reference(Plan& plan, const tiles::Sizes& sizes, const AttentionVariant& variant);

inline constexpr int longest_head = 256;

}  // namespace hone::detail
