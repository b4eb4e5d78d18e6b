#include "tuner/t1/arguments.hpp"

#include <fmt/format.h>

#include <cmath>

#include "dsl/describe/elements.hpp"
#include "dsl/hardware/backends.hpp"
#include "runtime/devices/context.hpp"
#include "runtime/verify/verification.hpp"
#include "support/text.hpp"

namespace hone::t1 {
namespace {

constexpr std::int64_t most_array_bytes = std::int64_t{1} << 48;
/// KTT's default threshold, and the difference that its relative comparison ignores.
constexpr double ktt_threshold = 1e-4;

KernelArgument read_value(const Section& argument, Layout layout, const Scope& scope,
                          std::uint64_t seed, std::string& shape) {
  argument.skip({"AccessType"});
  if (const auto size = argument.find("Size"); size && size->count(scope) != 1)
    size->fail("a Scalar has one element");
  const Fill fill = read_scalar_fill(argument, layout, scope, seed);
  if (!fill) argument.fail("the key 'FillValue' is missing");
  std::vector<std::byte> bytes(layout.bytes());
  fill(bytes);
  shape.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  return {layout.type, bytes};
}

Array read_array(const Section& argument, Layout layout, bool is_symbol, const Scope& scope,
                 std::size_t position) {
  const auto name = is_symbol ? argument.at("Name") : argument.find("Name");
  const auto size = argument.find("Size");
  const auto in_file = size ? std::nullopt : count_in_file(argument, layout);
  if (!size && !in_file && !is_symbol) argument.fail("the key 'Size' is missing");
  const std::int64_t count = size ? size->count(scope) : in_file.value_or(1);
  if (count > most_array_bytes / layout.bytes())
    size.value_or(argument).fail(
        fmt::format("{} elements are above the limit of 2^48 bytes", count));
  Array array{{name ? name->text() : fmt::format("argument {}", position + 1), layout.type,
               detail::Role::in_out, count * layout.lanes},
              layout};
  array.initial = read_fill(argument, layout, array.slot.count, scope, position + 1);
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

Tolerance read_tolerance(const Section& reference, Type type) {
  const auto method = reference.find("ValidationMethod");
  const std::size_t which =
      method ? method->one_of(
                   {"SideBySideComparison", "SideBySideRelativeComparison", "AbsoluteDifference"})
             : 0;
  const auto given = reference.find("ValidationThreshold");
  const double threshold = given ? given->number() : ktt_threshold;
  if (!(threshold >= 0) || std::isinf(threshold)) given->fail("it must be finite, and 0 or more");
  if (detail::is_integer(type) && threshold >= 1) given->note("integers are compared exactly");
  if (which == 2)
    method->note("hone holds each element to the threshold, and not the sum of the differences");
  return which == 1 ? Tolerance{ktt_threshold, threshold} : Tolerance{threshold, 0};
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
  array->expected = read_fill(reference, array->layout, array->slot.count, scope, 0);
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
    const Layout layout = read_layout(argument, language);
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
    array.tolerance = detail::not_compared;
    specification.note(
        fmt::format("'{}' is written, and is not checked: it {}", array.slot.name,
                    result.has_reference ? "has no reference" : "is not marked as an Output"));
  }
  return result;
}

}  // namespace hone::t1
