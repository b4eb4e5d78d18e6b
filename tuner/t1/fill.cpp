#include "tuner/t1/fill.hpp"

#include <fmt/core.h>

#include <cmath>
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

Fill file_fill(const Section& source, std::int64_t bytes) {
  const std::string path = source.file().beside(source.text());
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error) source.fail(fmt::format("{}: {}", path, error.message()));
  if (size != std::uintmax_t(bytes))
    source.fail(fmt::format("{} holds {} bytes, and the argument takes {}", path, size, bytes));
  return [path](std::span<std::byte> to) {
    if (!std::ifstream(path, std::ios::binary)
             .read(reinterpret_cast<char*>(to.data()), std::ssize(to))) {
      throw UsageError(fmt::format("{}: cannot be read", path));
    }
  };
}

}  // namespace

Fill read_fill(const Section& section, Type type, std::int64_t count, const Scope& scope,
               std::uint64_t seed) {
  const auto kind = section.find("FillType");
  if (!kind && !section.find("FillValue")) return nullptr;
  Fill fill;
  switch (
      kind ? kind->one_of({"Constant", "Random", "Generator", "BinaryRaw", "Script", "BinaryHDF"})
           : 0) {
    case 0: fill = constant_fill(section, type, scope); break;
    case 1: fill = random_fill(section, type, scope, seed); break;
    case 2: fill = generated_fill(section.at("DataSource"), type, scope); break;
    case 3: return file_fill(section.at("DataSource"), count * size_of(type));
    case 4:
      kind->fail(
          "hone runs no script from a file; use Generator, or save the data and use BinaryRaw");
    default: kind->fail("hone does not read BinaryHDF; save the data as BinaryRaw");
  }
  // Most faults show in the first element, long before the whole is made.
  alignas(double) std::array<std::byte, sizeof(double)> first{};
  if (count > 0) fill(std::span(first).first(size_of(type)));
  return fill;
}

}  // namespace hone::t1
