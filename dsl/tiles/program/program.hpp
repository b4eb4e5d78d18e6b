#pragma once

// A tile program as it was recorded. It is the program of one element, in the scalar IR with the
// operations of hone/detail/tiles.def. Its regions are its tensors.

#include <bit>

#include "dsl/ir/ir.hpp"
#include "hone/tiles/definition.hpp"

namespace hone::tiling {

using detail::Body;
using detail::ExtentRule;
using detail::fail;
using detail::Id;
using detail::Node;
using detail::Op;
using detail::Operand;
using detail::Role;
using detail::Size;

/// A bit for each span, by its position.
using SpanSet = std::uint64_t;
/// A few are kept for the spans that a lowering adds.
inline constexpr int most_spans = 60;
inline constexpr std::size_t most_axes = 16, most_arguments = 16;

constexpr SpanSet only(int span) { return SpanSet{1} << static_cast<unsigned>(span); }
constexpr bool has(SpanSet set, int span) { return (set & only(span)) != 0; }
constexpr bool covers(SpanSet set, SpanSet part) { return (part & ~set) == 0; }
constexpr int first_of(SpanSet set) { return std::countr_zero(set); }
std::vector<int> members(SpanSet set);

struct AxisInfo {
  std::string name;
  /// Set for an axis that no argument has.
  std::optional<Size> size;
};

struct SpanInfo {
  /// Dealt out to blocks, walked by a loop, or held at once.
  enum class Kind : std::uint8_t { dealt, stepped, whole };

  Kind kind = Kind::dealt;
  int axis = -1;
  ExtentRule extent;
  /// Of a stepped span.
  Id loop = -1;
  /// The span whose positions share its steps out, or the pieces of a whole one, if any does.
  int shared_out_by = -1;

  [[nodiscard]] bool is_each() const { return extent.kind == ExtentRule::Kind::each; }
};

struct TensorInfo {
  std::string name;
  Type type = Type::f32;
  /// A temporary one is scratch.
  Role role = Role::input;
  /// Among the arguments, or -1.
  int slot = -1;
  std::vector<int> axes;
};

struct LaunchInfo {
  std::string name;
  /// Its `each_tile`.
  Id node = -1;
  std::vector<int> spans;
};

struct TunedInfo {
  std::string name;
  /// Empty if the layer is to choose them.
  std::vector<int> values;
  std::optional<int> default_value;
  Location where;
};

/// The axes and tensors of a kernel's arguments.
struct Signature {
  std::vector<AxisInfo> axes;
  std::vector<TensorInfo> tensors;
  /// Pairs of tensors that may be the very same memory.
  std::vector<std::array<int, 2>> in_place;
  /// The tensors that a flag of the problem can transpose.
  std::vector<int> transposable;

  /// Throws TraceError for declarations that do not fit the body's parameters.
  explicit Signature(const detail::TileDefinition& definition);
};

struct Program : Signature {
  explicit Program(Signature signature) : Signature(std::move(signature)) {}

  detail::Ir ir;
  std::vector<SpanInfo> spans;
  std::vector<LaunchInfo> launches;
  std::vector<TunedInfo> parameters;
  /// Whether the body has asked for a `host_size`, so that it may differ for other sizes.
  bool goes_by_sizes = false;

  [[nodiscard]] const Node& operator[](Id id) const { return ir[id]; }
  [[nodiscard]] const std::string& name_of(int span) const { return axes[spans[span].axis].name; }
};

/// The program with each parameter at its default. `sizes` are by axis.
Program discover(const detail::TileDefinition& definition, const Signature& signature,
                 const std::vector<Size>& sizes, const DeviceInfo& device,
                 const detail::TraceOptions& options = {});

/// The program of a config. Throws TraceError if its parameters or launches are not the first's.
Program record(const detail::TileDefinition& definition, const Signature& signature,
               const std::vector<Size>& sizes, const Program& first, const Settings& config,
               const DeviceInfo& device, const detail::TraceOptions& options);

/// The names of the parameters that the layer adds for each launch. Users may have taken any other,
/// so a further parameter must give way to a user's of its name.
inline constexpr std::array<std::string_view, 13> reserved_names{
    "instruction", "threads", "vector",  "across", "stages",     "swap", "overlap",
    "turns",       "lean",    "cluster", "order",  "persistent", "split"};

/// What a parameter of that launch is called.
inline std::string name_in(const LaunchInfo& launch, std::string_view parameter) {
  return (launch.name.empty() ? "" : launch.name + "_") + std::string(parameter);
}

}  // namespace hone::tiling
