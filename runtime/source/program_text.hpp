#pragma once

// The program that is compiled for one config of hand-written source.

#include "hone/runtime/source.hpp"

namespace hone::detail {

/// What a kernel must take in one place.
struct ExpectedParameter {
  LaunchArgument argument;
  /// For messages. Empty for a constant.
  std::string name;
};

struct ProgramParts {
  Backend language;
  /// For the compiler's messages.
  std::string_view file_name;
  std::string_view text;
  /// Of the included files. Empty if there are none.
  std::string_view includes_hash;
  /// Defined unless `macros` has them too. The source may redefine these.
  Settings implied;
  const Settings& macros;
  std::string kernel;
  std::vector<ExpectedParameter> parameters;
  /// What member_names finds in the source and in the files that it includes.
  std::string_view members;
  /// Those of `implied` and `macros` that are not defined after all.
  std::span<const std::string> without_macro;
};

/// The macros, the user's text with its own line numbers, and checks that fail to compile if a
/// macro was redefined or, for CUDA, the arguments do not fit. Throws UsageError for a name or
/// value that is not one line of code.
std::string program_text(const ProgramParts& parts);

/// Which of the letters x, y, z and w the text uses for a member, as in threadIdx.x, and does not
/// need in the preprocessor. A macro of such a name could not compile.
std::string member_names(std::string_view text);

bool is_identifier(std::string_view name);

/// A value as C spells it.
std::string as_code(const Setting& value);

/// "argument 3 ('a') is a buffer".
std::string describe_argument(std::size_t position, const ExpectedParameter& parameter);

}  // namespace hone::detail
