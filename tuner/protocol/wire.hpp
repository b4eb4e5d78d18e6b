#pragma once

// Structs as plain bytes in field order, for processes that come from one build.

#include <boost/hana/adapt_struct.hpp>
#include <boost/hana/concept/struct.hpp>
#include <cstring>

#include "hone/detail/workload_model.hpp"
#include "hone/dsl/error.hpp"

BOOST_HANA_ADAPT_STRUCT(hone::detail::Slot, name, type, role, count, alignment, data);
BOOST_HANA_ADAPT_STRUCT(hone::detail::IncludedFile, path, hash);
BOOST_HANA_ADAPT_STRUCT(hone::detail::KernelSource, name, text, options, hand_written,
                        include_paths, included);
BOOST_HANA_ADAPT_STRUCT(hone::detail::Kernel, source, block, dynamic_shared_bytes);
BOOST_HANA_ADAPT_STRUCT(hone::detail::LaunchArgument, kind, slot, bytes, bits, type, wide);
BOOST_HANA_ADAPT_STRUCT(hone::detail::Launch, kernel, grid, arguments, symbol);
BOOST_HANA_ADAPT_STRUCT(hone::detail::Stage, name, launches);
BOOST_HANA_ADAPT_STRUCT(hone::detail::PlanData, slots, kernels, stages);

namespace hone::detail {
namespace wire {

template <class T>
concept Reflected = boost::hana::Struct<T>::value;
template <class T>
concept Sequence = requires(T sequence) { sequence.resize(0); };
template <class T>
concept Flat = !Reflected<T> && std::is_trivially_copyable_v<T>;

template <class T>
void write(std::string& out, const T& value) {
  if constexpr (Reflected<T>) {
    for_each_field(value, [&](const char*, const auto& field) { write(out, field); });
  } else if constexpr (!Sequence<T>) {
    static_assert(Flat<T>);
    out.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else {
    write(out, value.size());
    if constexpr (Flat<typename T::value_type>) {
      out.append(reinterpret_cast<const char*>(value.data()), std::span(value).size_bytes());
    } else {
      for (const auto& element : value) write(out, element);
    }
  }
}

inline void take(std::string_view& in, void* to, std::size_t bytes) {
  if (bytes > in.size()) throw InternalError("a message between processes is cut short");
  if (bytes > 0) std::memcpy(to, in.data(), bytes);
  in.remove_prefix(bytes);
}

template <class T>
void read(std::string_view& in, T& value) {
  if constexpr (Reflected<T>) {
    for_each_field(value, [&](const char*, auto& field) { read(in, field); });
  } else if constexpr (!Sequence<T>) {
    take(in, &value, sizeof value);
  } else {
    std::size_t size = 0;
    read(in, size);
    if (size > in.size()) throw InternalError("a message between processes is damaged");
    value.resize(size);
    if constexpr (Flat<typename T::value_type>) {
      take(in, value.data(), std::span(value).size_bytes());
    } else {
      for (auto& element : value) read(in, element);
    }
  }
}

}  // namespace wire

template <class Message>
std::string to_bytes(const Message& message) {
  std::string bytes;
  wire::write(bytes, message);
  return bytes;
}

template <class Message>
Message from_bytes(std::string_view bytes) {
  Message message{};
  wire::read(bytes, message);
  return message;
}

}  // namespace hone::detail
