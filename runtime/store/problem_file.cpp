#include "runtime/store/problem_file.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/store/json.hpp"
#include "support/files.hpp"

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
        positions.try_emplace(item.workload + "\n" + to_string(item.problem), result.size());
    if (is_new) {
      result.push_back(std::move(item));
    } else {
      result[entry->second].count += item.count;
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
  const Descriptor lock = lock_folder_of(path);
  if (const auto text = read_file(path, max_json_file_bytes); text && !text->empty()) {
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
  replace_file(path, to_document(document, "problems"));
}

}  // namespace hone::detail
