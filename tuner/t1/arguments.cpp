#include "tuner/t1/arguments.hpp"

#include <fmt/core.h>

#include <cmath>

#include "dsl/describe/elements.hpp"
#include "dsl/hardware/backends.hpp"
#include "runtime/devices/context.hpp"
#include "support/text.hpp"

namespace hone::t1 {
namespace {

constexpr Tolerance not_compared{HUGE_VAL, 0};
constexpr std::int64_t most_array_bytes = std::int64_t{1} << 48;

/// `lanes` elements of `type` make one of the file's.
struct Layout {
  Type type;
  std::int64_t lanes;

  [[nodiscard]] std::int64_t bytes() const { return lanes * size_of(type); }
};

Layout read_layout(const Section& argument) {
  std::vector<std::string> names{"bool",  "int8",   "uint8", "int16",  "uint16",
                                 "int32", "uint32", "int64", "uint64", "custom"};
  std::vector<Layout> layouts;
  for (const Type type : {Type::u8, Type::i8, Type::u8, Type::i16, Type::u16, Type::i32, Type::u32,
                          Type::i64, Type::u64, Type::u8})
    layouts.push_back({type, 1});
  for (const auto& [name, type] :
       {std::pair("half", Type::f16), {"float", Type::f32}, {"double", Type::f64}}) {
    for (const int lanes : {1, 2, 4, 8, 16}) {
      names.push_back(name + (lanes > 1 ? std::to_string(lanes) : ""));
      layouts.push_back({type, lanes});
    }
  }
  const std::size_t which = argument.at("Type").one_of(names);
  if (names[which] == "custom") {
    constexpr std::int64_t largest_struct = 4096;
    const Section size = argument.at("TypeSize");
    if (size.count() < 1 || size.count() > largest_struct)
      size.fail(fmt::format("valid sizes are 1 to {}", largest_struct));
    return {Type::u8, size.count()};
  }
  if (const auto size = argument.find("TypeSize");
      size && size->count() != layouts[which].bytes()) {
    size->fail(fmt::format("a {} has {} bytes", names[which], layouts[which].bytes()));
  }
  return layouts[which];
}

KernelArgument read_value(const Section& argument, Layout layout, const Scope& scope,
                          std::uint64_t seed, std::string& shape) {
  argument.skip({"AccessType"});
  if (const auto size = argument.find("Size"); size && size->count(scope) != 1)
    size->fail("a Scalar has one element");
  const Fill fill = read_fill(argument, layout.type, layout.lanes, scope, seed);
  if (!fill) argument.fail("the key 'FillValue' is missing");
  std::vector<std::byte> bytes(layout.bytes());
  fill(bytes);
  shape.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  return {layout.type, bytes};
}

Array read_array(const Section& argument, Layout layout, bool is_symbol, const Scope& scope,
                 std::size_t position) {
  const auto name = is_symbol ? argument.at("Name") : argument.find("Name");
  const auto size = is_symbol ? argument.find("Size") : argument.at("Size");
  const std::int64_t count = size ? size->count(scope) : 1;
  if (count > most_array_bytes / layout.bytes())
    size->fail(fmt::format("{} elements are above the limit of 2^48 bytes", count));
  Array array{{name ? name->text() : fmt::format("argument {}", position + 1), layout.type,
               detail::Role::in_out, count * layout.lanes}};
  array.initial = read_fill(argument, layout.type, array.slot.count, scope, position + 1);
  array.is_symbol = is_symbol;

  const auto access = argument.find("AccessType");
  const std::size_t mode = access ? access->one_of({"ReadOnly", "WriteOnly", "ReadWrite"}) : 2;
  if (mode == 0 || is_symbol) array.slot.role = detail::Role::input;
  // One with a fill starts from that in each run, since a kernel may count on it.
  if (mode == 1 && !array.initial) array.slot.role = detail::Role::output;
  if (array.slot.is_read() && !array.initial)
    argument.note("there is no FillType, so it holds zeros");
  return array;
}

void make_output(Array& array) {
  if (!array.slot.is_written()) array.slot.role = detail::Role::in_out;
}

std::optional<Tolerance> read_tolerance(const Section& reference, Type type) {
  const auto method = reference.find("ValidationMethod");
  const std::size_t which =
      method ? method->one_of(
                   {"SideBySideComparison", "SideBySideRelativeComparison", "AbsoluteDifference"})
             : 0;
  const auto given = reference.find("ValidationThreshold");
  if (!given) return std::nullopt;
  const double threshold = given->number();
  if (!(threshold >= 0) || std::isinf(threshold)) given->fail("it must be finite, and 0 or more");
  if (detail::is_integer(type) && threshold >= 1) given->note("integers are compared exactly");
  if (which == 2)
    method->note("hone holds each element to the threshold, and not the sum of the differences");
  return which == 1 ? Tolerance{0, threshold} : Tolerance{threshold, 0};
}

void read_reference(const Section& reference, std::vector<Array>& arrays, const Scope& scope) {
  reference.skip({"Name"});
  const Section target = reference.at("TargetName");
  const auto name_of = [](const Array& array) { return array.slot.name; };
  const auto array = std::ranges::find(arrays, target.text(), name_of);
  if (array == arrays.end())
    target.fail(fmt::format("there is no Vector '{}'; valid names: {}", target.text(),
                            detail::join(arrays, name_of)));
  if (array->expected) target.fail(fmt::format("'{}' has a reference already", target.text()));
  make_output(*array);
  array->expected = read_fill(reference, array->slot.type, array->slot.count, scope, 0);
  if (!array->expected) reference.fail("the key 'FillType' is missing");
  array->tolerance = read_tolerance(reference, array->slot.type);
}

}  // namespace

KernelArguments read_arguments(const Section& specification, Backend language, const Scope& scope) {
  KernelArguments result;
  std::set<std::size_t> marked;
  const std::vector<Section> arguments = specification.items("Arguments");
  const detail::BackendTraits& traits = detail::traits_of(language);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Section& argument = arguments[i];
    if (i == detail::max_kernel_arguments)
      argument.fail(fmt::format("there are more than the limit of {} arguments", i));
    argument.skip({"Name"});
    const Layout layout = read_layout(argument);
    enum Place : std::uint8_t { scalar, vector, local, symbol };
    const std::size_t place =
        argument.at("MemoryType").one_of({"Scalar", "Vector", "Local", "Symbol"});
    if (place == symbol && !traits.is_cpp)
      argument.at("MemoryType").fail(fmt::format("{} has no symbols; pass a Vector", traits.title));
    if (place == scalar)
      result.passed.push_back({.value = read_value(argument, layout, scope, i + 1, result.shape)});
    if (place == local) {
      argument.skip({"AccessType"});
      result.passed.push_back({.local_size = argument.at("Size"), .element_bytes = layout.bytes()});
    }
    if (place == scalar || place == local) continue;

    const auto memory = argument.find("MemType");
    const bool is_constant = memory && memory->one_of({"Global", "Constant"}) == 1 && traits.is_cpp;
    if (place == vector) result.passed.push_back({.array = static_cast<int>(result.arrays.size())});
    result.arrays.push_back(read_array(argument, layout, place == symbol || is_constant, scope, i));
    result.shape += fmt::format(" {} {} ", result.arrays.back().slot.count, to_string(layout.type));
    if (const auto output = argument.find("Output"); output && output->number() != 0) {
      make_output(result.arrays.back());
      marked.insert(result.arrays.size() - 1);
    }
  }

  for (const Section& reference : specification.items("ReferenceArguments")) {
    read_reference(reference, result.arrays, scope);
    result.has_reference = true;
  }
  for (std::size_t i = 0; i < result.arrays.size(); ++i) {
    Array& array = result.arrays[i];
    const bool is_compared =
        result.has_reference ? bool(array.expected) : marked.empty() || marked.contains(i);
    if (is_compared || !array.slot.is_written()) continue;
    array.tolerance = not_compared;
    specification.note(
        fmt::format("'{}' is written, and is not checked: it {}", array.slot.name,
                    result.has_reference ? "has no reference" : "is not marked as an Output"));
  }
  return result;
}

}  // namespace hone::t1
