#pragma once

// A tile kernel as a workload, without its C++ type.

#include "hone/dsl/workload.hpp"
#include "hone/tiles/operations.hpp"
#include "hone/tiles/tensors.hpp"

namespace hone::tiles {

/// The name of one of a kernel's arguments, and the axes of a tensor or an example of a scalar.
struct Declaration {
  /// The last axis is the one along which the elements are neighbours, unless a launch says
  /// otherwise.
  template <std::convertible_to<std::string_view>... Names>
  Declaration(std::string_view own_name, const Names&... axis_names)
      : name(own_name), axes{std::string(std::string_view(axis_names))...} {}
  /// The example is the value with which the kernel is tuned and checked.
  template <detail::Number T>
  Declaration(std::string_view own_name, T value)
      : name(own_name),
        example(std::conditional_t<std::integral<T>, std::int64_t, double>(value)) {}

  std::string name;
  std::vector<std::string> axes;
  std::optional<Setting> example;
};

/// A kernel's problem, for its functions on the host.
class Sizes {
 public:
  explicit Sizes(Settings problem) : problem_(std::move(problem)) {}

  /// The size of an axis. Throws UsageError if there is none of that name.
  std::int64_t operator[](std::string_view axis) const;
  /// Whether a tensor that is `transposable` has its last two axes swapped in memory.
  [[nodiscard]] bool is_transposed(std::string_view tensor) const;

 private:
  Settings problem_;
};

}  // namespace hone::tiles

namespace hone::detail {

template <class T>
struct ParameterTraits<tiles::Input<T>> : BufferTraits<T, Role::input> {};
template <class T>
struct ParameterTraits<tiles::Output<T>> : BufferTraits<T, Role::output> {};
template <class T>
struct ParameterTraits<tiles::InputOutput<T>> : BufferTraits<T, Role::in_out> {};

/// The types that a built-in workload comes in.
template <class T, class... Types>
concept AnyOf = (std::same_as<T, Types> || ...);

struct TileDefinition {
  struct Requirement {
    std::string name;
    std::function<bool(const tiles::Sizes&)> holds;
  };
  using HostViews = std::span<const HostView>;

  std::string name, summary;
  Location where;
  std::vector<tiles::Declaration> arguments;
  /// Types and roles only.
  std::vector<Slot> signature;
  /// It takes the owner of the arguments' handles.
  std::function<void(std::uint32_t)> body;

  Settings tags;
  std::optional<Settings> default_problem;
  std::vector<std::string> transposable;
  std::vector<std::array<std::string, 2>> in_place;
  std::vector<Requirement> requirements;
  std::optional<Tolerance> tolerance;
  // Each may be empty.
  std::function<void(const tiles::Sizes&, HostViews)> inputs;
  std::function<std::optional<Tolerance>(const tiles::Sizes&, HostViews)> reference;
  std::function<void(Plan&, const tiles::Sizes&)> reference_plan;
  std::function<Work(const tiles::Sizes&)> work;
  Origin origin = Origin::user;
  std::vector<SizeRange> ranges;
};

/// Throws TraceError if the declarations do not fit the signature.
Workload tile_workload(TileDefinition definition);

}  // namespace hone::detail
