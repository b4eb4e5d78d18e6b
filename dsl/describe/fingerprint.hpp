#pragma once

#include "support/members.hpp"

namespace hone::detail {

/// Whether the struct of a plan declares that member of its to be outside the fingerprint.
template <class Struct>
bool is_exempt([[maybe_unused]] const Struct& object, [[maybe_unused]] const void* member) {
  if constexpr (requires { Struct::exempt; }) {
    return std::apply([&](auto... listed) { return ((&(object.*listed) == member) || ...); },
                      Struct::exempt);
  }
  return false;
}

}  // namespace hone::detail
