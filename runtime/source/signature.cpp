#include "runtime/source/signature.hpp"

#include <fmt/format.h>

#include <map>

#include "hone/dsl/error.hpp"
#include "runtime/compile/misuse.hpp"
#include "runtime/source/program_text.hpp"

namespace hone::detail {
namespace {

/// A type that is not one of OpenCL's own numbers may be anything, so it passes.
bool fits(const LaunchArgument& argument, const DeclaredParameter& declared) {
  using Kind = LaunchArgument::Kind;
  if (!declared.kind) return true;
  if (*declared.kind != (argument.kind == Kind::scalar ? Kind::constant : argument.kind))
    return false;
  if (*declared.kind != Kind::constant) {
    // Bytes may stand for anything.
    return argument.type == Type::u8 || *declared.kind == Kind::local ||
           ((declared.type != "float*" || argument.type == Type::f32) &&
            (declared.type != "double*" || argument.type == Type::f64));
  }
  static const std::map<std::string, std::pair<int, bool>> numbers{
      {"char", {1, false}}, {"uchar", {1, false}}, {"short", {2, false}}, {"ushort", {2, false}},
      {"int", {4, false}},  {"uint", {4, false}},  {"long", {8, false}},  {"ulong", {8, false}},
      {"float", {4, true}}, {"double", {8, true}}};
  const auto number = numbers.find(declared.type);
  return number == numbers.end() ||
         number->second == std::pair(argument.bytes, argument.type >= Type::f32);
}

}  // namespace

void check_signature(const PlanData& plan, const Launch& launch, const Function& function) {
  const auto declared = function.parameters();
  if (!declared) return;
  const std::string& name = plan.kernels[launch.kernel].source.name;
  if (declared->size() != launch.arguments.size()) {
    throw DeviceError(fmt::format("{}{} are given, and {} takes {}", mismatch_mark,
                                  launch.arguments.size(), name, declared->size()));
  }
  for (std::size_t i = 0; i < declared->size(); ++i) {
    const LaunchArgument& argument = launch.arguments[i];
    if (fits(argument, (*declared)[i])) continue;
    throw DeviceError(fmt::format(
        "{}{}, and {} takes {} there", mismatch_mark,
        describe_argument(i, {argument, argument.slot >= 0 ? plan.slots[argument.slot].name : ""}),
        name, (*declared)[i].type));
  }
}

}  // namespace hone::detail
