#include "tuner/exchange/merge.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "runtime/store/tuned_file.hpp"
#include "support/file_lock.hpp"
#include "support/text.hpp"
#include "tuner/journal/records.hpp"

namespace hone::detail {
namespace {

struct JournalInput {
  std::string path;
  std::vector<JournalSection> sections;
  std::set<std::string> problems;
};

JournalInput read_input(const std::string& path, std::string_view text, const Warn& warn) {
  JournalContents contents = parse_journal(path, text);
  if (!contents.damage.empty()) warn(contents.damage);
  JournalInput input{path, std::move(contents.sections)};
  for (const JournalSection& section : input.sections) {
    const Conditions& own = section.conditions;
    // Each tuning of a range draws its own problems.
    input.problems.insert(
        own.workload + " " +
        (own.inputs.starts_with(range_mark) ? "over a range" : to_string(own.problem)));
  }
  return input;
}

/// A shard of a sweep that was cut short has only some of the problems.
void check_same_problems(const std::vector<JournalInput>& inputs) {
  const JournalInput& widest = *std::ranges::max_element(
      inputs, {}, [](const JournalInput& input) { return input.problems.size(); });
  for (const JournalInput& input : inputs) {
    for (const std::string& problem : input.problems) {
      if (widest.problems.contains(problem)) continue;
      throw UsageError(
          fmt::format("the journals are of different problems: {} has {}, and {} has {}",
                      input.path, problem, widest.path, join(widest.problems, "; ")));
    }
  }
}

/// What keeps two tunings of one problem on one model of device apart.
std::string difference(const Conditions& a, const Conditions& b) {
  if (a.toolchain != b.toolchain || a.driver != b.driver)
    return fmt::format("{} and {} against {} and {}", a.toolchain, a.driver, b.toolchain, b.driver);
  return a.cache != b.cache ? "a cold cache against a warm one"
                            : "other input data, source or terms of verification";
}

/// A tuning on the joined journal could use only one of them.
void check_same_conditions(const std::vector<JournalInput>& inputs) {
  using Ids = std::set<std::string>;
  struct Holder {
    const std::string* path;
    const Conditions* conditions;
  };
  // By problem and device, each distinct set of tunings, and the first journal that has it.
  std::map<std::string, std::map<Ids, Holder>> seen;
  for (const JournalInput& input : inputs) {
    std::map<std::string, std::pair<Ids, const Conditions*>> own;
    for (const auto& [id, conditions, trials, finals, ranges] : input.sections) {
      const DeviceInfo& device = conditions.device;
      auto& held = own[fmt::format("{}\n{}\n{}\n{}", conditions.workload,
                                   key_of(conditions.problem), device_slug(device), device.name)];
      held.first.insert(id);
      held.second = &conditions;
    }
    for (const auto& [key, held] : own) {
      const Ids& ids = held.first;
      const Conditions& conditions = *held.second;
      for (const auto& [others, holder] : seen[key]) {
        if (std::ranges::any_of(others, [&](const std::string& id) { return ids.contains(id); }))
          continue;
        throw UsageError(
            fmt::format("{} and {} are of different problems, though both of {} {}: {}",
                        *holder.path, input.path, conditions.workload,
                        to_string(conditions.problem), difference(*holder.conditions, conditions)));
      }
      seen[key].try_emplace(ids, Holder{&input.path, &conditions});
    }
  }
}

/// The records of one tuning.
struct Pool {
  Conditions conditions;
  /// By config and plan.
  std::map<std::string, Trial> trials;
  std::map<std::string, FinalRecord> finals;
  std::map<std::string, RangeRecord> ranges;

  /// Returns the number of trials that are new to it.
  std::size_t add(const JournalSection& section) {
    const std::size_t before = trials.size();
    conditions = section.conditions;
    const auto rank = [](const Trial& trial) {
      return std::pair(trial.effort.started, to_line(to_json(trial)));
    };
    for (const Trial& trial : section.trials) {
      const auto [held, is_new] =
          trials.try_emplace(to_string(trial.config) + " " + trial.fingerprint, trial);
      if (!is_new && rank(trial) > rank(held->second)) held->second = trial;
    }
    for (const FinalRecord& final : section.finals) finals.emplace(to_line(to_json(final)), final);
    for (const RangeRecord& range : section.ranges) ranges.emplace(to_line(to_json(range)), range);
    return trials.size() - before;
  }

  /// In the order of their times, since of two records the later holds.
  [[nodiscard]] JournalSection section(const std::string& id) const {
    JournalSection result{id, conditions};
    for (const auto& [key, trial] : trials) result.trials.push_back(trial);
    for (const auto& [key, final] : finals) result.finals.push_back(final);
    for (const auto& [key, range] : ranges) result.ranges.push_back(range);
    std::ranges::stable_sort(result.trials, {},
                             [](const Trial& trial) { return trial.effort.started; });
    std::ranges::stable_sort(result.finals, {}, [](const FinalRecord& final) {
      return final.results.empty() ? 0 : final.results[0].effort.started;
    });
    return result;
  }
};

}  // namespace

Merged merge_journals(const std::vector<std::string>& inputs, const std::string& output,
                      const Warn& warn) {
  std::vector<JournalInput> journals(1);
  for (const std::string& path : inputs)
    journals.push_back(read_input(path, read_existing_file(path, max_journal_bytes), warn));
  prepare_folder_of(output);
  // A tuning that is adding to the output waits here, and then goes on in the new file.
  const FileLock lock(output);
  const std::string old_text = read_to_update(output, max_journal_bytes).value_or("");
  // Writing it anew would drop the lines that cannot be read.
  journals[0] = read_input(output, old_text, [](const std::string& damage) {
    throw UsageError(damage + ". Merge into a new file");
  });
  check_same_problems(journals);
  check_same_conditions(journals);

  std::map<std::string, Pool> pools;
  Merged merged;
  for (const JournalInput& journal : journals) {
    for (const JournalSection& section : journal.sections) {
      const std::size_t added = pools[section.id].add(section);
      merged.total += added;
      if (&journal != journals.data()) merged.added += added;
    }
  }
  std::vector<JournalSection> sections;
  sections.reserve(pools.size());
  for (const auto& [id, pool] : pools) sections.push_back(pool.section(id));
  std::ranges::stable_sort(sections, {}, [](const JournalSection& section) {
    return section.trials.empty() ? 0 : section.trials.back().effort.started;
  });
  const std::string text = journal_text(sections);
  check_size(output, std::ssize(text), max_journal_bytes);
  if (text != old_text) replace_file(output, text);
  return merged;
}

}  // namespace hone::detail
