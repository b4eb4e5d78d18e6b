#include "tuner/t1/compiler_options.hpp"

#include "dsl/hardware/backends.hpp"
#include "support/text.hpp"

namespace hone::t1 {
namespace {

constexpr std::string_view option_blanks = " \t\r\n";
constexpr std::string_view option_quotes = "\"'";

bool starts_an_option(std::string_view text) {
  if (text.find_first_of(option_quotes) == 0) text.remove_prefix(1);
  if (!text.starts_with('-')) return false;
  text.remove_prefix(text.starts_with("--") ? 2 : 1);
  return !text.empty() && detail::is_letter(text.front());
}

/// An option goes on up to the next word that starts like one, so `-D x` and `-DT=long long` stay
/// whole. Nothing between quotes starts one.
std::vector<std::string> options_in(std::string_view text) {
  std::vector<std::string> options;
  std::size_t start = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\\') {
      ++i;
    } else if (option_quotes.find(text[i]) != std::string_view::npos) {
      if (const std::size_t end = text.find(text[i], i + 1); end != std::string_view::npos) i = end;
    } else if (option_blanks.find(text[i]) != std::string_view::npos &&
               starts_an_option(text.substr(i + 1))) {
      options.emplace_back(detail::trim(text.substr(start, i - start)));
      start = i + 1;
    }
  }
  if (!text.empty()) options.emplace_back(text.substr(start));
  return options;
}

std::string without_quotes(std::string_view text) {
  text = detail::trim(text);
  const bool is_quoted = text.find_first_of(option_quotes) == 0 && text.size() > 1 &&
                         text.find(text.front(), 1) == text.size() - 1;
  return std::string(is_quoted ? text.substr(1, text.size() - 2) : text);
}

/// Nothing unless the option names an include path. Empty if that is the next option.
std::optional<std::string> include_path_in(const std::string& option) {
  for (const std::string_view flag : {"-I=", "-I", "--include-path=", "--include-path"}) {
    if (option.starts_with(flag)) return without_quotes(option.substr(flag.size()));
  }
  return std::nullopt;
}

/// NVRTC takes one option a string, and knows no quoting. It leaves double quotes around a macro's
/// value in place, as KTT and Kernel Tuner do, so they make a C string.
std::string as_one_argument(const std::string& option) {
  if (option.starts_with("-D") || option.starts_with("-U")) {
    const std::string_view given = detail::trim(std::string_view(option).substr(2));
    std::string macro = without_quotes(given);
    if (const std::size_t value = macro.find("='"); value != std::string::npos) {
      const std::string inner = without_quotes(macro.substr(value + 1));
      const bool is_character = inner.size() == 1 || inner.starts_with('\\');
      if (!is_character) macro = macro.substr(0, value + 1) + inner;
    }
    return macro == given ? option : option.substr(0, 2) + macro;
  }
  const std::size_t end = option.find_first_of(" \t=");
  if (!option.starts_with('-') || end == std::string::npos) return option;
  return option.substr(0, end) + "=" + without_quotes(option.substr(end + 1));
}

}  // namespace

CompilerOptions read_compiler_options(const Section& specification, Backend language) {
  CompilerOptions result;
  const auto add_path = [&](const std::string& path) {
    result.include_paths.push_back(specification.file().beside(path));
  };
  std::optional<Section> lacks_path;
  for (const Section& item : specification.items("CompilerOptions")) {
    const std::vector<std::string> given = options_in(item.text());
    std::vector<std::string> kept;
    for (const std::string& option : given) {
      const auto path =
          lacks_path ? without_quotes(option) : include_path_in(without_quotes(option));
      lacks_path = path && path->empty() ? std::optional(item) : std::nullopt;
      if (!path) kept.push_back(option);
      if (path && !lacks_path) add_path(*path);
    }
    if (detail::traits_of(language).is_cpp) {
      for (const std::string& option : kept)
        result.options.push_back(as_one_argument(without_quotes(option)));
    } else if (!kept.empty()) {
      // An OpenCL driver splits its options itself.
      result.options.push_back(kept.size() == given.size() ? item.text() : detail::join(kept, " "));
    }
  }
  if (lacks_path) lacks_path->fail("-I has no folder after it");
  return result;
}

}  // namespace hone::t1
