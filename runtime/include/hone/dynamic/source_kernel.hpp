#pragma once

// A hand-written kernel with its data, for <hone/tuner/dynamic.hpp> to tune.

#include "hone/dynamic/launcher.hpp"
#include "hone/runtime/source.hpp"

namespace hone::dynamic {

using Bytes = std::span<const std::byte>;

/// An array or a number. An array may be both read and written. The memory is the caller's, and
/// must last for as long as the kernel is tuned.
struct SourceArgument {
  std::string name;
  Type type = Type::f32;
  bool is_array = true;
  Bytes contents;
  /// What it must hold after a run. Empty if it is not compared.
  Bytes expected;
  /// Whether the kernel's `judge` is given it.
  bool is_judged = false;
  /// What a launch of the saved winner asks of an array with several axes. Empty for any shape.
  std::vector<std::int64_t> shape;
  /// Whether the first axis has the neighbours, and not the last.
  bool is_column_major = false;
};

/// How one config is launched.
struct SourceCall {
  /// One of the kernel's SourceArguments.
  struct Argument {
    std::size_t position = 0;
  };
  /// OpenCL's `__local` memory.
  struct LocalMemory {
    std::int64_t bytes = 0;
  };
  /// The bytes are those of a struct that is passed by value.
  using Passed = std::variant<Argument, std::vector<std::byte>, LocalMemory>;
  /// A CUDA variable, and the position of the argument that fills it.
  struct Symbol {
    std::string name;
    std::size_t argument = 0;
  };

  Backend language = Backend::cuda;
  std::string text;
  /// For the compiler's messages.
  std::string file_name = "source";
  std::vector<std::string> include_paths;
  /// Its arguments and symbols are left empty. They are made from the two lists below.
  SourceLaunch launch;
  /// One for each of the kernel's parameters.
  std::vector<Passed> passed;
  std::vector<Symbol> symbols;
};

/// If no argument is expected or judged, every array is compared with the default config's.
struct SourceKernel {
  struct Judgement {
    /// Empty if the outputs are right.
    std::string fault;
    /// Real numbers, which become metrics of the trial.
    Settings metrics;
  };

  std::string name;
  /// What its tuned config is kept under. It should change with the sizes of the arguments.
  Settings problem;
  /// If the default breaks a constraint, the nearest valid config takes its place.
  DynamicSpace space;
  std::vector<SourceArgument> arguments;
  std::function<SourceCall(const Settings& config)> call;
  std::optional<Tolerance> tolerance;
  /// Runs in the caller's process, on what a run has left in each argument. One that is not judged,
  /// or that this config is not passed, has no bytes.
  std::function<Judgement(const Settings& config, std::span<const Bytes> outputs)> judge;
  /// Trials are taken from the journal only while this stays the same.
  std::string judge_version;
};

/// The winner that was saved for a SourceKernel on this model of device, whose entry holds its
/// source. It takes the arguments that the winner was passed, and then those of its symbols. Its
/// grid is the one that it was tuned with, so the arrays have the same sizes, and no integer is
/// larger. `problem` needs only enough fields to tell it from others of its name. Throws NotTuned
/// if there is none, and UsageError if there are several. A file that it includes is read again,
/// and a change gives a warning, or NotTuned if the options are strict.
Launcher saved(const std::string& name, const DeviceInfo& device, const Settings& problem = {},
               LaunchOptions options = {});

}  // namespace hone::dynamic
