#pragma once

// Hand-written CUDA and OpenCL kernels, as launches of a plan.

#include <optional>

#include "hone/dsl/workload.hpp"

namespace hone {

/// What a hand-written kernel is given for one of its parameters.
class KernelArgument {
 public:
  /// A buffer of the plan.
  template <class T>
  KernelArgument(const ConstMemory<T>& buffer) : handle_(buffer.handle()) {
    data_.kind = detail::LaunchArgument::Kind::buffer;
  }

  /// A number that is given at each launch.
  template <class T>
  KernelArgument(const Scalar<T>& scalar) : handle_(scalar.handle()) {
    data_.kind = detail::LaunchArgument::Kind::scalar;
  }

  /// A host number, of the very type that the kernel takes.
  template <class T>
    requires std::is_arithmetic_v<T> || std::same_as<T, f16> || std::same_as<T, bf16>
  KernelArgument(T value) : KernelArgument(type_of<T>, std::as_bytes(std::span(&value, 1))) {}

  /// The bytes of a number, or of a vector or struct that is passed by value.
  KernelArgument(Type element, std::span<const std::byte> bytes);

  /// OpenCL: that much `__local` memory.
  static KernelArgument local_memory(std::int64_t bytes);

 private:
  friend class SourceCode;
  KernelArgument() = default;

  detail::LaunchArgument data_;
  detail::MemoryHandle handle_;
};

/// A `__constant__` or `__device__` variable of CUDA source, and the buffer that fills it.
struct SymbolContents {
  std::string name;
  KernelArgument buffer;
};

/// One launch of a hand-written kernel.
struct SourceLaunch {
  /// As the source spells it, with its namespace. It need not be `extern "C"`.
  std::string kernel;
  Grid grid;
  Block block;
  /// Each is defined ahead of the source, and it is an error if the source gives it another value.
  Settings macros;
  /// CUDA: they follow the kernel's name in angle brackets.
  std::vector<Setting> template_arguments;
  std::vector<KernelArgument> arguments;
  /// CUDA: filled in the stage "prepare". All streams share them.
  std::vector<SymbolContents> symbols;
  /// CUDA: the size of `extern __shared__` memory.
  std::int64_t shared_bytes = 0;
  std::vector<std::string> compiler_options;
  /// What the kernel assumes of each buffer's address, in bytes. 1 for nothing.
  int alignment = 16;
  /// Names that get no macro, since the source has its own use for them, as in
  /// `template <int TILE>`. They may be in `macros`, or be implied, as `block_size_x` is.
  std::vector<std::string> without_macro{};
};

/// Every field of a config, as macros. An enum gives its enumerator's name, and a bool 0 or 1.
template <class Config>
Settings macros_of(const Config& config) {
  return detail::to_settings(config);
}

/// CUDA or OpenCL source, with the files that it includes. Make it once, outside `plan`. Copies are
/// cheap.
class SourceCode {
 public:
  /// With no language, `.cl` and `.opencl` mean OpenCL, and any other ending CUDA. The file's own
  /// folder is searched for includes first. Throws UsageError if it cannot be read.
  static SourceCode from_file(const std::string& path, std::vector<std::string> include_paths = {},
                              std::optional<Backend> language = {});
  static SourceCode from_text(Backend language, std::string_view text,
                              std::vector<std::string> include_paths = {});
  /// The name is what the compiler's messages call it.
  static SourceCode from_text(Backend language, std::string_view text,
                              std::vector<std::string> include_paths, std::string name);

  [[nodiscard]] Backend language() const;
  /// Whether the source or a file that it includes holds this text.
  [[nodiscard]] bool mentions(std::string_view text) const;

  /// Adds a launch to the plan's current stage. Throws DeviceError on a device of the other back
  /// end.
  void launch(Plan& plan, const SourceLaunch& launch, Location where = Location::current()) const;

 private:
  struct State;
  explicit SourceCode(std::shared_ptr<const State> state) : state_(std::move(state)) {}
  static detail::LaunchArgument resolve(Plan& plan, const KernelArgument& argument, int alignment,
                                        Location where);

  std::shared_ptr<const State> state_;
};

}  // namespace hone
