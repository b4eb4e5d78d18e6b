#include "tuner/t1/fill.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "dsl/describe/elements.hpp"
#include "hone/dsl/workload.hpp"

namespace hone::t1 {
namespace {

template <class T>
T element_of(const Object& number) {
  if constexpr (std::is_integral_v<T>) {
    const std::int64_t whole = number.is_integer() ? number.integer : truncated(number.as_real());
    if (!std::in_range<T>(whole))
      throw UsageError(fmt::format("{} does not fit in {}", whole, to_string(type_of<T>)));
    return static_cast<T>(whole);
  } else {
    return T(static_cast<detail::real_t<T>>(number.as_real()));
  }
}

/// Element i gets `make(i)`.
Fill element_wise(const Section& section, Type type,
                  const std::function<Setting(std::int64_t)>& make) {
  return [=, place = section.place()](std::span<std::byte> bytes) {
    detail::reading(place, [&] {
      detail::with_element_type(type, [&]<class T>(T) {
        const std::span<T> values = detail::elements<T>(bytes);
        parallel_for(std::ssize(values), [&](std::int64_t begin, std::int64_t end) {
          for (std::int64_t i = begin; i < end; ++i) values[i] = element_of<T>(Object::of(make(i)));
        });
      });
    });
  };
}

Fill constant_fill(const Section& section, Type type, const Scope& scope) {
  const auto given = section.find("FillValue");
  const Setting value = given ? given->value(scope) : std::int64_t{0};
  if (given && detail::is_integer(type) &&
      given->number(scope) != std::floor(given->number(scope))) {
    given->fail(fmt::format("{} is not an integer", to_string(value)));
  }
  return element_wise(given.value_or(section), type,
                      [value](std::int64_t) { return Setting(value); });
}

/// Uniform from 0 up to FillValue, as in KTT.
Fill random_fill(const Section& section, Type type, const Scope& scope, std::uint64_t seed) {
  if (const auto given = section.find("RandomSeed")) seed = given->count();
  const auto given = detail::is_integer(type) ? section.at("FillValue") : section.find("FillValue");
  const double bound = given ? given->number(scope) : 1;
  if (bound == 0) given->note("Random draws from 0 up to this, so every number is 0");
  return element_wise(given.value_or(section), type, [=](std::int64_t i) {
    return double(random_bits(seed, i) >> 11U) * 0x1p-53 * bound;
  });
}

Fill generated_fill(const Section& source, Type type, Scope scope) {
  scope.variables = {"i"};
  const Expression expression = source.expression(scope);
  return element_wise(source, type, [expression](std::int64_t i) {
    return expression.value(std::array{Object::of_integer(i)});
  });
}

std::int64_t bytes_in_file(const Section& source) {
  const std::string path = source.file().beside(source.text());
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error) source.fail(fmt::format("{}: {}", path, error.message()));
  return static_cast<std::int64_t>(size);
}

Fill file_fill(const Section& source, std::int64_t bytes) {
  const std::string path = source.file().beside(source.text());
  if (const std::int64_t size = bytes_in_file(source); size != bytes)
    source.fail(fmt::format("{} holds {} bytes, and the argument takes {}", path, size, bytes));
  return [path](std::span<std::byte> to) {
    if (!std::ifstream(path, std::ios::binary)
             .read(reinterpret_cast<char*>(to.data()), std::ssize(to))) {
      throw UsageError(fmt::format("{}: cannot be read", path));
    }
  };
}

/// `fill` sets `lanes` of each vector's four: 3 if it makes numbers, and 4 if it copies memory.
Fill with_padding(Fill fill, Layout layout, std::size_t lanes) {
  if (!layout.is_padded) return fill;
  return [=, lane = static_cast<std::size_t>(size_of(layout.type))](std::span<std::byte> bytes) {
    const std::size_t vectors = bytes.size() / (4 * lane);
    fill(bytes.first(vectors * lanes * lane));
    for (std::size_t i = vectors; i-- > 0;) {
      std::memmove(&bytes[i * 4 * lane], &bytes[i * lanes * lane], 3 * lane);
      std::memset(&bytes[(i * 4 + 3) * lane], 0, lane);
    }
  };
}

enum class FillType : std::uint8_t { constant, random, generator, binary_raw, script, binary_hdf };

FillType fill_type(const Section& section) {
  const auto kind = section.find("FillType");
  return static_cast<FillType>(
      kind ? kind->one_of({"Constant", "Random", "Generator", "BinaryRaw", "Script", "BinaryHDF"})
           : 0);
}

}  // namespace

Fill read_fill(const Section& section, Layout layout, std::int64_t count, const Scope& scope,
               std::uint64_t seed) {
  const auto kind = section.find("FillType");
  if (!kind && !section.find("FillValue")) return nullptr;
  const Type type = layout.type;
  Fill fill;
  switch (fill_type(section)) {
    case FillType::constant: fill = constant_fill(section, type, scope); break;
    case FillType::random: fill = random_fill(section, type, scope, seed); break;
    case FillType::generator: fill = generated_fill(section.at("DataSource"), type, scope); break;
    case FillType::binary_raw:
      return with_padding(file_fill(section.at("DataSource"), count * size_of(type)), layout, 4);
    case FillType::script:
      kind->fail(
          "hone runs no script from a file; use Generator, or save the data and use BinaryRaw");
    case FillType::binary_hdf:
      kind->fail("hone does not read BinaryHDF; save the data as BinaryRaw");
  }
  // Most faults show in the first element, long before the whole is made.
  alignas(double) std::array<std::byte, sizeof(double)> first{};
  if (count > 0) fill(std::span(first).first(size_of(type)));
  return with_padding(fill, layout, 3);
}

Fill read_scalar_fill(const Section& section, Layout layout, const Scope& scope,
                      std::uint64_t seed) {
  if (fill_type(section) != FillType::random || !section.find("FillValue"))
    return read_fill(section, layout, layout.lanes, scope, seed);
  section.at("FillType").note("a Scalar gets its FillValue itself, as in KTT and Kernel Tuner");
  return with_padding(constant_fill(section, layout.type, scope), layout, 3);
}

std::optional<std::int64_t> count_in_file(const Section& section, Layout layout) {
  if (fill_type(section) != FillType::binary_raw) return std::nullopt;
  return bytes_in_file(section.at("DataSource")) / layout.bytes();
}

}  // namespace hone::t1
