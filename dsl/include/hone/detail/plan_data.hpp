#pragma once

// A plan as plain data. These structs are its only description: every member is sent to the
// workers, is part of the protocol's version, and tells two kernels apart. Every member is in the
// fingerprint too, unless its struct lists it as `exempt`. Add a new one at the end of its struct;
// while it has its default value, it changes no fingerprint.
//
// A member named `formula` is a position among the plan's formulas, or -1. It says how the number
// beside it follows from the sizes. The number is in the fingerprint, so the formula is exempt.

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "hone/detail/formulas.hpp"
#include "hone/dsl/device_info.hpp"
#include "hone/dsl/types.hpp"

namespace hone::detail {

struct Ir;

/// The first four are the caller's arguments; the plan owns the rest.
enum class Role : std::uint8_t { input, output, in_out, scalar, scratch, counters, table };

/// A buffer or a run-time scalar.
struct Slot {
  std::string name;
  Type type = Type::f32;
  Role role = Role::input;
  std::int64_t count = 1;
  /// What the kernels assume of the buffer's address, in bytes.
  int alignment = 1;
  /// A table's contents.
  std::vector<std::byte> data;
  /// Of the count.
  int formula = -1;

  /// A kernel that uses the name has it in its text.
  static constexpr std::tuple exempt{&Slot::name, &Slot::formula};

  [[nodiscard]] std::int64_t bytes() const { return count * size_of(type); }
  [[nodiscard]] bool is_argument() const { return role <= Role::scalar; }
  [[nodiscard]] bool is_read() const { return role != Role::output; }
  [[nodiscard]] bool is_written() const { return role == Role::output || role == Role::in_out; }
};

/// A file that hand-written source includes, as it was when the source was read.
struct IncludedFile {
  std::string path, hash;

  bool operator==(const IncludedFile&) const = default;
};

/// All that decides a binary.
struct KernelSource {
  std::string name;
  std::string text;
  std::vector<std::string> options;
  /// Such source is compiled in a program of its own, and its name is a C++ expression.
  bool hand_written = false;
  std::vector<std::string> include_paths;
  std::vector<IncludedFile> included;

  /// A folder can be moved. The text shows whether it is hand-written, and has a hash of its
  /// includes.
  static constexpr std::tuple exempt{&KernelSource::hand_written, &KernelSource::include_paths,
                                     &KernelSource::included};

  /// What the binary is cached and embedded under.
  [[nodiscard]] std::string fingerprint() const;
  bool operator==(const KernelSource&) const = default;
};

/// What a kernel was generated from, with the user's lines. It is no part of what the kernel is.
struct KernelIr : std::shared_ptr<const Ir> {
  static constexpr bool stays_in_process = true;

  bool operator==(const KernelIr&) const { return true; }
};

struct Kernel {
  KernelSource source;
  std::array<int, 3> block{1, 1, 1};
  std::int64_t shared_bytes = 0;
  /// The part of `shared_bytes` that the launch has to ask for.
  std::int64_t dynamic_shared_bytes = 0;
  bool uses_f64 = false;
  bool uses_64_bit_atomics = false;
  /// Whether it waits for the stream's last kernel by itself.
  bool may_start_early = false;
  KernelIr ir;

  /// They follow from the source, and from the launches' `local` arguments.
  static constexpr std::tuple exempt{&Kernel::shared_bytes, &Kernel::uses_f64,
                                     &Kernel::uses_64_bit_atomics, &Kernel::may_start_early,
                                     &Kernel::ir};

  /// What the loaded kernel is cached under.
  [[nodiscard]] std::string fingerprint() const;
  /// For one that has been compiled: keeps of its source only what a launch needs.
  void drop_source();
  bool operator==(const Kernel&) const = default;
};

/// What a tensor map is encoded from at each launch, with its buffer's address.
struct TensorRecipe {
  struct Dimension {
    /// In elements. The innermost stride is 1.
    std::int64_t size = 0, stride = 1;
    int box = 1;
    int size_formula = -1, stride_formula = -1;

    static constexpr std::tuple exempt{&Dimension::size_formula, &Dimension::stride_formula};
    bool operator==(const Dimension&) const = default;
  };

  static constexpr int encoded_bytes = 128;
  static constexpr std::size_t most_dimensions = 5;

  /// The innermost first.
  std::vector<Dimension> dimensions;
  /// The length of a box's rows in bytes if they are swizzled, else 0.
  int swizzle = 0;

  bool operator==(const TensorRecipe&) const = default;
};

struct LaunchArgument {
  /// On a back end without pointers, a caller's buffer comes with an `offset`. A
  /// hand-written kernel takes none, and may take `bits` bytes of `local` memory.
  enum class Kind : std::uint8_t { buffer, offset, scalar, constant, local, tensor_map };
  Kind kind = Kind::constant;
  int slot = -1;
  int bytes = 8;
  std::uint64_t bits = 0;
  /// Of the elements, for a hand-written kernel.
  Type type = Type::i64;
  /// A constant of more than 8 bytes.
  std::vector<std::byte> wide;
  /// Of a constant.
  int formula = -1;
  TensorRecipe recipe;

  /// They must be those of the kernel's parameter, which is in its text.
  static constexpr std::tuple exempt{&LaunchArgument::bytes, &LaunchArgument::type,
                                     &LaunchArgument::formula};
};

struct Launch {
  int kernel = 0;
  std::array<std::int64_t, 3> grid{1, 1, 1};
  std::vector<LaunchArgument> arguments;
  /// If set, nothing runs: the one argument, a buffer, is copied to this variable of the kernel's
  /// program.
  std::string symbol;
  std::array<int, 3> grid_formulas{-1, -1, -1};

  static constexpr std::tuple exempt{&Launch::grid_formulas};
};

struct Stage {
  std::string name;
  std::vector<Launch> launches;
};

inline constexpr std::string_view prepare_stage = "prepare";
inline constexpr std::string_view main_stage = "main";
inline constexpr std::string_view finish_stage = "finish";
inline constexpr std::string_view audit_stage = "audit";

struct PlanData {
  /// The caller's arguments come first, in their order.
  std::vector<Slot> slots;
  std::vector<Kernel> kernels;
  std::vector<Stage> stages;
  /// Pairs of slots that may be the very same buffer.
  std::vector<std::array<int, 2>> in_place;
  /// Whether a size is written into the source.
  bool baked = false;
  /// Empty unless the plan was traced with its sizes as symbols.
  Formulas formulas;

  /// They say which launches the plan may serve. What they change in a kernel is in its text.
  static constexpr std::tuple exempt{&PlanData::in_place, &PlanData::baked, &PlanData::formulas};

  /// Nothing is baked in, and any alignment will do.
  [[nodiscard]] bool general() const;
  /// The plan of those sizes alone, for which its formulas have these values.
  [[nodiscard]] PlanData resized(FormulaValues numbers) const;
  /// 32 hex digits that change with anything that could change what the plan does.
  [[nodiscard]] std::string fingerprint() const;
  /// The same for its kernels alone, which many sizes share.
  [[nodiscard]] std::string code_fingerprint() const;
  /// Throws DeviceError, with the limit and both numbers, if the device cannot run the plan.
  void check_limits(const DeviceInfo& device) const;
};

struct TraceOptions {
  bool simplify = true;
  /// Generates 64-bit indices even where 32 would do.
  bool wide_index = false;
  /// Uses the portable body of every intrinsic.
  bool portable = false;
  /// Takes a fence that orders one block only, so that the checker can show what goes wrong.
  bool any_fence = false;
};

}  // namespace hone::detail
