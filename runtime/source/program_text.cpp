#include "runtime/source/program_text.hpp"

#include <fmt/format.h>

#include "dsl/hardware/backends.hpp"
#include "hone/dsl/error.hpp"
#include "runtime/compile/misuse.hpp"
#include "support/text.hpp"

namespace hone::detail {
namespace {

/// Its names are long so that no macro of the user's can touch them.
constexpr std::string_view signature_templates =
    R"(template <class hone_T> struct hone_kind { enum { hone_value = sizeof(hone_T) }; };
template <class hone_T> struct hone_pointer { enum { hone_value = -1 }; };
template <> struct hone_pointer<const float> { enum { hone_value = -2 }; };
template <> struct hone_pointer<const double> { enum { hone_value = -3 }; };
template <class hone_T> struct hone_kind<hone_T*> : hone_pointer<const hone_T> {};
template <class hone_T> struct hone_kind<hone_T* __restrict__> : hone_pointer<const hone_T> {};
template <> struct hone_kind<float> { enum { hone_value = -4 }; };
template <> struct hone_kind<double> { enum { hone_value = -8 }; };
template <int hone_i, class hone_F> struct hone_at { enum { hone_value = 0 }; };
template <class hone_T, class... hone_R> struct hone_at<0, void (*)(hone_T, hone_R...)> : hone_kind<hone_T> {};
template <int hone_i, class hone_T, class... hone_R> struct hone_at<hone_i, void (*)(hone_T, hone_R...)> : hone_at<hone_i - 1, void (*)(hone_R...)> {};
)";

/// Fit to stand between quotes.
std::string harmless(std::string text) {
  std::ranges::replace_if(
      text, [](char c) { return c == '"' || c == '\\' || (c >= 0 && c < ' '); }, '?');
  return text;
}

std::string definition(const std::string& name, const Setting& value) {
  if (!is_identifier(name))
    throw UsageError(fmt::format("'{}' cannot be the name of a macro", name));
  return fmt::format("#define {} {}\n", name, as_code(value));
}

/// Gives `#pragma unroll loop_unroll_factor...` its number, and drops it where that is 0.
std::string with_unroll_factors(std::string_view text, const Settings& macros) {
  constexpr std::string_view family = "loop_unroll_factor";
  std::string result;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    const std::size_t at = line.find(family);
    const Setting* factor = nullptr;
    if (at != std::string_view::npos) {
      std::string head(line.substr(0, at));
      std::erase_if(head, [](char c) { return c == ' ' || c == '\t' || c == '('; });
      const std::string_view name(
          line.begin() + at, std::find_if_not(line.begin() + at, line.end(), is_word_character));
      const std::string_view tail = trim(line.substr(at + name.size()));
      const bool is_alone = tail.empty() || tail == ")" || tail.starts_with("//");
      if (head == "#pragmaunroll" && is_alone) factor = macros.find(name);
    }
    if (factor == nullptr) {
      result += line;
    } else if (as_code(*factor) != "0") {
      result += "#pragma unroll " + as_code(*factor);
    }
    result += '\n';
  }
  return result;
}

std::string redefinition_check(const std::string& name, const Setting& value, Backend language) {
  const std::string complaint = fmt::format(
      "{}the source redefines the parameter {}, so it would not be tuned; put #ifndef around that "
      "#define",
      misuse_mark, name);
  if (std::holds_alternative<std::int64_t>(value) || std::holds_alternative<bool>(value)) {
    return fmt::format("#ifdef {0}\n#if ({0}) != ({1})\n#error \"{2}\"\n#endif\n#endif\n", name,
                       as_code(value), complaint);
  }
  // The preprocessor compares nothing but integers. It does object to a second, different
  // definition, and its message starts with the name of the file.
  return fmt::format("{}\n#line 1 \"{}\"\n{}", traits_of(language).strict_macros, complaint + "|",
                     definition(name, value)) +
         "#line 1 \"checks\"\n";
}

std::string signature_check(const ProgramParts& parts) {
  const auto kind_at = [&](std::size_t i) {
    return fmt::format("int(hone_at<{}, decltype(&{})>::hone_value)", i, parts.kernel);
  };
  const auto insist = [](const std::string& condition, const std::string& otherwise) {
    return fmt::format("static_assert({}, \"{}{}\");\n", condition, mismatch_mark,
                       harmless(otherwise));
  };
  const std::size_t count = parts.parameters.size();
  const std::string given = fmt::format("{} are given, and {} takes ", count, parts.kernel);
  std::string text = insist(kind_at(count) + " == 0", given + "more");
  if (count > 0) text += insist(kind_at(count - 1) + " != 0", given + "fewer");
  for (std::size_t i = 0; i < count; ++i) {
    const LaunchArgument& argument = parts.parameters[i].argument;
    const bool is_real = argument.bytes == size_of(argument.type) && argument.type >= Type::f32;
    std::vector<int> kinds{is_real ? -argument.bytes : argument.bytes};
    if (argument.kind == LaunchArgument::Kind::buffer) {
      // Bytes may stand for anything.
      kinds = {-1};
      if (argument.type == Type::f32 || argument.type == Type::u8) kinds.push_back(-2);
      if (argument.type == Type::f64 || argument.type == Type::u8) kinds.push_back(-3);
    }
    text += insist(
        join(
            kinds, [&](int kind) { return fmt::format("{} == {}", kind_at(i), kind); }, " || "),
        fmt::format("{}, and {} takes another type there",
                    describe_argument(i, parts.parameters[i]), parts.kernel));
  }
  return text;
}

}  // namespace

bool is_identifier(std::string_view name) {
  return !name.empty() && !is_digit(name[0]) && std::ranges::all_of(name, is_word_character);
}

std::string member_names(std::string_view text) {
  constexpr std::string_view letters = "xyzw";
  std::string members, tested;
  bool is_continued = false, may_be_tested = false;
  for (const std::string& whole : split(text, '\n')) {
    const std::string line = " " + whole.substr(0, whole.find("//")) + " ";
    // A condition would take a variable for 0, also by way of another macro.
    if (!is_continued)
      may_be_tested = whole.starts_with('#') && whole.find("pragma") == std::string::npos;
    is_continued = whole.ends_with('\\');
    for (auto at = line.find_first_of(letters); at != std::string::npos;
         at = line.find_first_of(letters, at + 1)) {
      if (is_word_character(line[at - 1]) || is_word_character(line[at + 1])) continue;
      if (line[at - 1] == '.') {
        members += line[at];
      } else if (may_be_tested) {
        tested += line[at];
      }
    }
  }
  std::string names;
  for (const char letter : letters) {
    if (members.find(letter) != std::string::npos && tested.find(letter) == std::string::npos)
      names += letter;
  }
  return names;
}

std::string as_code(const Setting& value) {
  if (const bool* flag = std::get_if<bool>(&value)) return *flag ? "1" : "0";
  std::string text = to_string(value);
  if (std::holds_alternative<double>(value) && text.find_first_of(".en") == std::string::npos)
    text += ".0";
  if (text.find_first_of(std::string_view("\n\r\0", 3)) != std::string::npos ||
      trim(text).ends_with('\\') || text.find("/*") != std::string::npos) {
    throw UsageError(fmt::format("'{}' cannot be put in source: it would reach past its own line",
                                 harmless(text)));
  }
  return text;
}

std::string describe_argument(std::size_t position, const ExpectedParameter& parameter) {
  const LaunchArgument& argument = parameter.argument;
  const int lanes = argument.bytes / size_of(argument.type);
  return fmt::format("argument {}{} is {}", position + 1,
                     parameter.name.empty() ? "" : " ('" + parameter.name + "')",
                     argument.kind == LaunchArgument::Kind::buffer
                         ? fmt::format("a buffer of {}", to_string(argument.type))
                     : argument.kind == LaunchArgument::Kind::local ? "local memory"
                     : lanes > 1 ? fmt::format("a value of {} bytes", argument.bytes)
                                 : fmt::format("a scalar of {}", to_string(argument.type)));
}

std::string program_text(const ProgramParts& parts) {
  const bool is_cpp = traits_of(parts.language).is_cpp;
  std::string text(is_cpp ? signature_templates : "");
  if (!parts.includes_hash.empty())
    text += fmt::format("// included files: {}\n", parts.includes_hash);
  const auto is_macro = [&](const Settings::Item& item) {
    return std::ranges::count(parts.without_macro, item.name) == 0;
  };
  std::vector<Settings::Item> macros;
  std::ranges::copy_if(parts.macros, std::back_inserter(macros), is_macro);
  for (const Settings::Item& item : parts.implied) {
    if (is_macro(item) && parts.macros.find(item.name) == nullptr)
      text += definition(item.name, item.value);
  }
  for (const auto& [name, value] : macros) {
    const bool is_constant = is_cpp && name.size() == 1 &&
                             parts.members.find(name) != std::string_view::npos &&
                             !std::holds_alternative<std::string>(value);
    text += is_constant ? fmt::format("constexpr auto {} = {};\n", name, as_code(value))
                        : definition(name, value);
  }
  text += fmt::format("#line 1 \"{}\"\n", harmless(std::string(parts.file_name)));
  text += with_unroll_factors(parts.text, parts.macros);
  text += "\n#line 1 \"checks\"\n";
  for (const auto& [name, value] : macros) text += redefinition_check(name, value, parts.language);
  if (is_cpp) text += signature_check(parts);
  return text;
}

}  // namespace hone::detail
