#pragma once

#include <algorithm>

#include "dsl/describe/wire.hpp"
#include "support/hash.hpp"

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

/// Hashes, with its place, each member at any depth that differs from the usual one and is neither
/// exempt nor `done`. So a new member changes nothing while it has its default value.
template <class T>
void hash_changes(Hasher& hasher, const std::string& place, const T& own, const T& usual,
                  std::initializer_list<const void*> done = {}) {
  if constexpr (wire::Unsent<T>) {
    return;
  } else if constexpr (PlainStruct<T>) {
    [&]<std::size_t... i>(std::index_sequence<i...>) {
      const auto members = members_of(own), usuals = members_of(usual);
      ((is_exempt(own, &std::get<i>(members))
            ? void()
            : hash_changes(hasher, place + char('a' + i), std::get<i>(members), std::get<i>(usuals),
                           done)),
       ...);
    }(std::make_index_sequence<member_count<T>()>{});
  } else if (std::ranges::count(done, &own) == 0 && to_bytes(own) != to_bytes(usual)) {
    hasher << place;
    if constexpr (wire::Optional<T>) {
      if (own) hash_changes(hasher, place + "?", *own, {});
    } else if constexpr (requires { requires !wire::Flat<typename T::value_type>; }) {
      for (const auto& element : own) hash_changes(hasher << "next", place + "*", element, {});
    } else {
      hasher << to_bytes(own);
    }
  }
}

}  // namespace hone::detail
