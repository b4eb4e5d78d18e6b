#pragma once
#include <hone/attention.hpp>

namespace example {
using namespace hone::tiles;

/// Each query sees the last `window` keys up to its own, and no score passes `cap`.
inline auto local_attention(int window, float cap) {
  hone::AttentionVariant local;
  local.first_key = [=](Index query) { return query + 1 - window; };
  local.end_key = [](Index query) { return query + 1; };
  local.score = [=](Tile<float> score, const auto&) { return cap * fast_tanh(score * (1 / cap)); };
  const auto kernel = hone::attention_variant<bf16>("local_attention", local);
  return kernel.tag("window", window).tag("cap", cap);
}

}  // namespace example
