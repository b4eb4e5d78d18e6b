#include "runtime/compile/includes.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <set>

#include "hone/dsl/error.hpp"
#include "runtime/compile/misuse.hpp"
#include "support/files.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace hone::detail {
namespace {

constexpr std::int64_t max_source_bytes = 16 << 20;
constexpr std::size_t max_included_files = 4096;

/// The names in `#include` lines, and in `#define` lines too, since a macro may name a file.
std::vector<std::string> named_files(std::string_view text) {
  std::vector<std::string> names;
  for (const std::string& line : split(text, '\n')) {
    if (!line.starts_with('#')) continue;
    const std::string_view directive = trim(std::string_view(line).substr(1));
    if (!directive.starts_with("include") && !directive.starts_with("define")) continue;
    const std::size_t open = directive.find_first_of("\"<");
    if (open == std::string_view::npos) continue;
    const std::size_t close = directive.find(directive[open] == '<' ? '>' : '"', open + 1);
    if (close != std::string_view::npos)
      names.emplace_back(directive.substr(open + 1, close - open - 1));
  }
  return names;
}

}  // namespace

std::string clean_source(std::string_view text) {
  text = without_bom(text);
  text = text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
  std::string result;
  result.reserve(text.size());
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (!text.substr(i).starts_with("\r\n")) result += text[i] == '\r' ? '\n' : text[i];
  }
  return result + "\n";
}

std::string read_source(const std::string& path) {
  const std::string text = read_existing_file(path, max_source_bytes);
  if (text.find('\0') != std::string::npos) {
    throw UsageError(
        fmt::format("{}: it is not text, or is saved as UTF-16; save it as UTF-8", path));
  }
  return clean_source(text);
}

Includes find_includes(std::string_view text, const std::vector<std::string>& folders) {
  namespace fs = std::filesystem;
  Includes found;
  std::set<fs::path> seen;
  std::vector<std::pair<fs::path, std::vector<std::string>>> open{{"", named_files(text)}};
  while (!open.empty()) {
    const auto [own_folder, names] = std::move(open.back());
    open.pop_back();
    std::vector<fs::path> places(folders.begin(), folders.end());
    if (!own_folder.empty()) places.insert(places.begin(), own_folder);
    for (const std::string& name : names) {
      for (const fs::path& place : places) {
        std::error_code error;
        const fs::path path = fs::canonical(place / name, error);
        if (error || !fs::is_regular_file(path, error) || !seen.insert(path).second) continue;
        if (seen.size() > max_included_files) {
          throw UsageError(fmt::format("the source includes more than the limit of {} files",
                                       max_included_files));
        }
        const std::string contents = clean_source(read_file(path, max_source_bytes).value_or(""));
        found.files.push_back({path, hash(contents)});
        found.text += contents;
        open.emplace_back((place / name).parent_path(), named_files(contents));
      }
    }
  }
  return found;
}

bool has_own_header(const KernelSource& source, const std::string& name) {
  namespace fs = std::filesystem;
  const auto is_in = [&](const fs::path& folder) {
    std::error_code ignored;
    return fs::is_regular_file(folder / name, ignored);
  };
  const auto finds_beside_itself = [&](const IncludedFile& file) {
    return is_in(fs::path(file.path).parent_path()) &&
           read_file_or_empty(file.path).find('"' + name + '"') != std::string::npos;
  };
  for (std::size_t i = 0; i < source.options.size(); ++i) {
    const std::string& option = source.options[i];
    const std::string previous = i > 0 ? source.options[i - 1] : "";
    for (const std::string_view flag : {"-I", "--include-path"}) {
      if (previous == flag && is_in(option)) return true;
      if (!option.starts_with(flag) || option == flag) continue;
      if (is_in(trim(option.substr(flag.size() + (option[flag.size()] == '=' ? 1 : 0)))))
        return true;
    }
  }
  return std::ranges::any_of(source.include_paths, is_in) ||
         std::ranges::any_of(source.included, finds_beside_itself);
}

void check_includes(const KernelSource& source) {
  for (const IncludedFile& file : source.included) {
    if (hash(clean_source(read_file_or_empty(file.path))) == file.hash) continue;
    throw CompileError(
        fmt::format("{}{} has changed since the source was read, or is not on this machine",
                    misuse_mark, file.path));
  }
}

}  // namespace hone::detail
