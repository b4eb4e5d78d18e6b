#include "support/file_kind.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <fstream>

#include "hone/detail/error.hpp"
#include "support/output_file.hpp"
#include "support/text.hpp"

namespace hone::detail {
namespace {

/// All of a stored JSON file, since a tool that sorts its keys puts "format" after the rest.
constexpr std::uintmax_t telling_bytes = 64 << 20;
/// Room for a title above a CSV file's heading.
constexpr std::size_t heading_bytes = 8192;

struct KnownFile {
  FileKind kind = FileKind::other;
  std::string title;
};

/// In lower case, and without blanks and the zeros of UTF-16.
std::string telling_text(const std::string& path) {
  std::error_code missing;
  const std::uintmax_t size = std::filesystem::file_size(path, missing);
  std::string text(missing ? 0 : std::min(size, telling_bytes), '\0');
  std::ifstream(path, std::ios::binary).read(text.data(), std::ssize(text));
  std::erase_if(text, [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\0'; });
  return lower(text);
}

bool has_bench_heading(std::string_view text) {
  return std::ranges::any_of(split(text.substr(0, heading_bytes), '\n'), [](const auto& line) {
    const auto columns = {"label", "workload", "problem", "time_us", "error_us"};
    return std::ranges::all_of(columns,
                               [&](const char* name) { return line.find(name) < line.size(); });
  });
}

KnownFile recognise(const std::string& path) {
  std::string text = telling_text(path);
  if (text.starts_with("hone-prp-checkpoint")) return {FileKind::checkpoint, "a PRP checkpoint"};
  if (text.starts_with("\x1F\x8B")) return {FileKind::gzip, "a gzipped file"};
  if (has_bench_heading(text)) return {FileKind::stored, "a hone-bench file"};
  std::erase(text, '\n');
  const auto holds = [&](std::string_view part) { return text.find(part) != std::string::npos; };
  for (const char* format : {"journal", "tuned-configs", "problems", "bench", "capture"}) {
    if (holds(fmt::format(R"("format":"hone-{}")", format)))
      return {FileKind::stored, fmt::format("a hone-{} file", format)};
  }
  if (holds(R"("configurationspace":{)")) return {FileKind::t1, "a T1 file"};
  if (holds(R"("tune_params_keys":[)")) return {FileKind::trials, "a Kernel Tuner cache"};
  if (holds(R"("results":[)") && holds(R"("configuration":)"))
    return {FileKind::trials, "a file of tuning results"};
  return {};
}

}  // namespace

void check_may_replace(const std::string& output, FileKind own,
                       const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs) {
    if (std::error_code missing; std::filesystem::equivalent(input, output, missing))
      throw UsageError(fmt::format("the output {} is one of the files to read", output));
  }
  if (is_stream(output)) return;
  const KnownFile found = recognise(output);
  if (found.kind == FileKind::other || found.kind == own) return;
  throw UsageError(fmt::format(
      "{}: is {}, which hone does not replace with another kind. Name another file, or remove it",
      output, found.title));
}

}  // namespace hone::detail
