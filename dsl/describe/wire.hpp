#pragma once

// Plans and other plain data as bytes, member by member, for processes that have the same layout.

#include <cstring>
#include <optional>
#include <typeinfo>

#include "hone/detail/reflect.hpp"
#include "hone/dsl/error.hpp"
#include "hone/dsl/settings.hpp"
#include "support/members.hpp"
#include "support/text.hpp"

namespace hone::detail {

struct SettingsParts {
  static auto& items(auto& settings) { return settings.items_; }
};

namespace wire {

template <class T>
concept Unsent = T::stays_in_process;
template <class T>
concept Flat = std::is_arithmetic_v<T> || std::is_enum_v<T>;
template <class T>
concept Optional = std::same_as<T, std::optional<typename T::value_type>>;

/// Walks a value in the order of its bytes. `move(address, bytes)` reads or writes them.
template <class T, class Move>
void transfer(T& value, Move& move) {
  using Plain = std::remove_const_t<T>;
  if constexpr (Unsent<Plain>) {
    return;
  } else if constexpr (Flat<Plain>) {
    move(&value, sizeof value);
  } else if constexpr (PlainStruct<Plain>) {
    for_each_member(value, [&](auto& member) { transfer(member, move); });
  } else if constexpr (Optional<Plain>) {
    std::uint8_t has_value = value.has_value();
    transfer(has_value, move);
    if constexpr (!std::is_const_v<T>) value = has_value != 0 ? Plain(std::in_place) : Plain();
    if (value) transfer(*value, move);
  } else if constexpr (std::same_as<Plain, Setting>) {
    auto kind = static_cast<std::uint8_t>(value.index());
    transfer(kind, move);
    if constexpr (!std::is_const_v<T>) {
      if (kind == 1) value = std::int64_t{};
      if (kind == 2) value = 0.0;
      if (kind == 3) value = std::string();
    }
    std::visit([&](auto& held) { transfer(held, move); }, value);
  } else if constexpr (std::same_as<Plain, Settings>) {
    transfer(SettingsParts::items(value), move);
  } else {
    std::size_t size = value.size();
    transfer(size, move);
    if constexpr (requires { value.resize(size); }) value.resize(move.checked(size));
    if constexpr (Flat<typename T::value_type>) {
      move(value.data(), value.size() * sizeof(typename T::value_type));
    } else {
      for (auto& element : value) transfer(element, move);
    }
  }
}

struct Writer {
  std::string bytes;

  void operator()(const void* from, std::size_t size) {
    bytes.append(static_cast<const char*>(from), size);
  }
};

struct Reader {
  std::string_view rest;

  void operator()(void* to, std::size_t size) {
    if (size > rest.size()) throw InternalError("a message between processes is cut short");
    if (size > 0) std::memcpy(to, rest.data(), size);
    rest.remove_prefix(size);
  }
  /// A candidate may have scribbled over its worker, so a count is not taken on trust.
  [[nodiscard]] std::size_t checked(std::size_t count) const {
    if (count > rest.size()) throw InternalError("a message between processes is damaged");
    return count;
  }
};

}  // namespace wire

template <class T>
std::string to_bytes(const T& value) {
  wire::Writer writer;
  wire::transfer(value, writer);
  return std::move(writer.bytes);
}

template <class T>
T from_bytes(std::string_view bytes) {
  T value{};
  wire::Reader reader{bytes};
  wire::transfer(value, reader);
  return value;
}

/// A text that changes with the types of all that T holds, and with their enumerators. It does not
/// see the names of members, and so not a swap of two of one type.
template <class T>
std::string wire_layout() {
  std::string text = typeid(T).name();
  if constexpr (std::is_enum_v<T>) {
    text += std::to_string(sizeof(T)) + join(enumerator_names<T>());
  } else if constexpr (PlainStruct<T> && !wire::Unsent<T>) {
    const T blank{};
    for_each_member(blank, [&]<class Member>(const Member&) { text += wire_layout<Member>(); });
  } else if constexpr (requires { typename T::value_type; }) {
    text += wire_layout<typename T::value_type>();
  }
  return "{" + text + "}";
}

}  // namespace hone::detail
