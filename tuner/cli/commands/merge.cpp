// hone merge: joins journals, or folders of tuned configs.

#include "tuner/exchange/merge.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "runtime/store/json.hpp"
#include "support/warn.hpp"
#include "tuner/cli/command.hpp"
#include "tuner/cli/output.hpp"

namespace hone::cli {
namespace {

void merge(const Invocation& call) {
  const std::string output = call.text("output");
  if (output.empty()) throw UsageError("merge needs --output");
  const auto is_folder = [](const std::string& path) {
    std::error_code ignored;
    return std::filesystem::is_directory(path, ignored);
  };
  const auto folder = std::ranges::find_if(call.files, is_folder),
             other = std::ranges::find_if_not(call.files, is_folder);
  const bool of_folders = folder != call.files.end();
  if (of_folders && other != call.files.end()) {
    throw UsageError(fmt::format(
        "merge takes journals or folders of tuned configs: {} is a folder, and {} is not", *folder,
        *other));
  }
  const detail::Merged merged =
      of_folders ? detail::merge_tuned_folders(call.files, output)
                 : detail::merge_journals(call.files, output,
                                          [](const std::string& text) { detail::warn(text); });
  const char* unit = of_folders ? "entries" : "trials";
  print_receipt(
      output,
      call.flag("json")
          ? detail::to_line({{"output", output}, {unit, merged.total}, {"added", merged.added}})
          : fmt::format("{} holds {} {}, of which {} are new", output, merged.total, unit,
                        merged.added));
}

}  // namespace

Command merge_command() {
  return {"merge",
          "Join journals, or folders of tuned configs",
          Command::Subject::files,
          {{"output", "PATH", "the journal or folder to add them to"}},
          merge};
}

}  // namespace hone::cli
