#include "runtime/store/problem_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/store/json.hpp"
#include "runtime/store/tuned_file.hpp"
#include "support/file_lock.hpp"
#include "support/text.hpp"
#include "support/warn.hpp"

namespace hone::detail {
namespace {

constexpr std::string_view problems_format = "hone-problems";
constexpr int problems_version = 1;

std::vector<RecordedProblem> parse(const std::string& path, std::string_view text) {
  return reading(path, [&] {
    const Json document = parse_json(text);
    check_format(document, problems_format, problems_version);
    std::vector<RecordedProblem> problems;
    for (const Json& item : array_at(document, "problems")) {
      problems.push_back(reading(fmt::format("problem {}", problems.size() + 1), [&] {
        return RecordedProblem{text_at(item, "workload"), settings_at(item, "problem"),
                               has(item, "count") ? integer_at(item, "count") : 1};
      }));
    }
    return problems;
  });
}

/// One item for each problem, most frequent first.
std::vector<RecordedProblem> totals(std::vector<RecordedProblem> problems) {
  std::map<std::string, std::size_t> positions;
  std::vector<RecordedProblem> result;
  for (RecordedProblem& item : problems) {
    const auto [entry, is_new] =
        positions.try_emplace(item.workload + "\n" + key_of(item.problem), result.size());
    if (is_new) {
      result.push_back(std::move(item));
    } else if (std::int64_t& count = result[entry->second].count;
               __builtin_add_overflow(count, item.count, &count)) {
      count = INT64_MAX;
    }
  }
  std::ranges::stable_sort(result, std::greater{}, &RecordedProblem::count);
  return result;
}

}  // namespace

std::vector<RecordedProblem> read_problems(const std::string& path) {
  return totals(parse(path, read_existing_file(path, max_json_file_bytes)));
}

void add_problems(const std::string& path, std::vector<RecordedProblem> problems) {
  // Such a problem, as one with a NaN, must cost the file neither the others nor its readers.
  std::erase_if(problems, [&](const RecordedProblem& item) {
    try {
      settings_at(parse_json(to_line({{"problem", to_json(item.problem)}})), "problem");
      return false;
    } catch (const UsageError& error) {
      warn(fmt::format("{}: {} {} cannot be recorded: {}", path, item.workload,
                       to_string(item.problem), error.what()));
      return true;
    }
  });
  const FileLock lock(path);
  if (const auto text = read_to_update(path, max_json_file_bytes);
      text && !trim(without_bom(*text)).empty()) {
    const auto earlier = parse(path, *text);
    problems.insert(problems.begin(), earlier.begin(), earlier.end());
  }
  Json list = Json::array();
  for (const RecordedProblem& item : totals(std::move(problems))) {
    if (list.size() == max_recorded_problems) break;
    list.push_back(
        {{"workload", item.workload}, {"problem", to_json(item.problem)}, {"count", item.count}});
  }
  const Json document{
      {"format", problems_format}, {"version", problems_version}, {"problems", list}};
  const std::string text = to_document(document, "problems");
  check_size(path, std::ssize(text), max_json_file_bytes);
  replace_file(path, text);
}

}  // namespace hone::detail
