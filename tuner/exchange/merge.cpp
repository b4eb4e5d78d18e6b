#include "tuner/exchange/merge.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <map>
#include <set>

#include "runtime/store/tuned_file.hpp"
#include "support/text.hpp"
#include "tuner/journal/records.hpp"

namespace hone::detail {
namespace {

namespace fs = std::filesystem;

struct JournalInput {
  std::string path;
  std::vector<JournalSection> sections;
  std::set<std::string> problems;
};

JournalInput read_input(const std::string& path, const Warn& warn) {
  JournalContents contents = read_journal(path);
  if (!contents.damage.empty()) warn(contents.damage);
  JournalInput input{path, std::move(contents.sections)};
  for (const JournalSection& section : input.sections)
    input.problems.insert(section.conditions.workload + " " +
                          to_string(section.conditions.problem));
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

/// What keeps two tunings of one problem on one model of device apart, or "" if they are not that.
std::string difference(const Conditions& a, const Conditions& b) {
  if (a.workload != b.workload || a.problem != b.problem || !same_model(a.device, b.device))
    return "";
  if (a.toolchain != b.toolchain || a.driver != b.driver)
    return fmt::format("{} and {} against {} and {}", a.toolchain, a.driver, b.toolchain, b.driver);
  return a.cache != b.cache ? "a cold cache against a warm one"
                            : "other input data, source or terms of verification";
}

/// A tuning on the joined journal could use only one of them.
void check_same_conditions(const JournalInput& a, const JournalInput& b) {
  for (const JournalSection& own : a.sections) {
    std::string reason;
    bool is_shared = false;
    for (const JournalSection& other : b.sections) {
      const std::string found = difference(own.conditions, other.conditions);
      if (found.empty()) continue;
      reason = found;
      is_shared |= std::ranges::count(a.sections, other.id, &JournalSection::id) > 0;
    }
    if (reason.empty() || is_shared) continue;
    throw UsageError(fmt::format("{} and {} are of different problems, though both of {} {}: {}",
                                 a.path, b.path, own.conditions.workload,
                                 to_string(own.conditions.problem), reason));
  }
}

/// The records of one tuning.
struct Pool {
  Conditions conditions;
  /// By config and plan.
  std::map<std::string, Trial> trials;
  std::map<std::string, FinalRecord> finals;

  void add(const JournalSection& section) {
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
  }

  /// In the order of their times, since of two records the later holds.
  [[nodiscard]] JournalSection section(const std::string& id) const {
    JournalSection result{id, conditions};
    for (const auto& [key, trial] : trials) result.trials.push_back(trial);
    for (const auto& [key, final] : finals) result.finals.push_back(final);
    std::ranges::stable_sort(result.trials, {},
                             [](const Trial& trial) { return trial.effort.started; });
    std::ranges::stable_sort(result.finals, {}, [](const FinalRecord& final) {
      return final.results.empty() ? 0 : final.results[0].effort.started;
    });
    return result;
  }
};

bool supersedes(const TunedEntry& a, const TunedEntry& b) {
  const bool is_verified = a.found.reference != "none";
  if (is_verified != (b.found.reference != "none")) return is_verified;
  if (a.found.final != b.found.final) return a.found.final;
  const bool is_comparable =
      a.found.toolchain == b.found.toolchain && a.found.driver == b.found.driver &&
      a.found.cache == b.found.cache && a.found.objective.empty() && b.found.objective.empty() &&
      (a.best.config != b.best.config || a.best.fingerprint == b.best.fingerprint);
  if (!is_comparable && a.found.date != b.found.date) return a.found.date > b.found.date;
  return std::pair(a.best.time_us, a.best.fingerprint) <
         std::pair(b.best.time_us, b.best.fingerprint);
}

std::vector<TunedFile> tuned_files_in(const std::string& folder) {
  std::vector<TunedFile> files;
  std::error_code error;
  for (fs::recursive_directory_iterator next(folder, error), end; !error && next != end;
       next.increment(error)) {
    if (lower(next->path().extension().string()) != ".json" || !next->is_regular_file()) continue;
    if (auto file = read_tuned_file(next->path())) files.push_back(std::move(*file));
  }
  if (error) throw UsageError(fmt::format("{}: {}", folder, error.message()));
  if (files.empty()) throw UsageError(fmt::format("{}: it holds no tuned configs", folder));
  return files;
}

}  // namespace

Merged merge_journals(const std::vector<std::string>& inputs, const std::string& output,
                      const Warn& warn) {
  prepare_folder_of(output);
  const Descriptor lock = lock_folder_of(output);
  // Writing it anew would drop the lines that cannot be read.
  std::vector<JournalInput> journals{read_input(output, [](const std::string& damage) {
    throw UsageError(damage + ". Merge into a new file");
  })};
  for (const std::string& path : inputs) {
    if (std::error_code ignored; !fs::exists(path, ignored))
      throw UsageError(fmt::format("{}: there is no such file", path));
    journals.push_back(read_input(path, warn));
  }
  check_same_problems(journals);
  for (const JournalInput& a : journals) {
    for (const JournalInput& b : journals) check_same_conditions(a, b);
  }

  std::map<std::string, Pool> pools;
  Merged merged;
  std::size_t before = 0;
  for (const JournalInput& journal : journals) {
    for (const JournalSection& section : journal.sections) pools[section.id].add(section);
    merged.total = 0;
    for (const auto& [id, pool] : pools) merged.total += pool.trials.size();
    if (&journal == journals.data()) before = merged.total;
  }
  merged.added = merged.total - before;
  std::vector<JournalSection> sections;
  sections.reserve(pools.size());
  for (const auto& [id, pool] : pools) sections.push_back(pool.section(id));
  std::ranges::stable_sort(sections, {}, [](const JournalSection& section) {
    return section.trials.empty() ? 0 : section.trials.back().effort.started;
  });
  if (const std::string text = journal_text(sections); text != read_file_or_empty(output))
    replace_file(output, text);
  return merged;
}

Merged merge_tuned_folders(const std::vector<std::string>& inputs, const std::string& output) {
  struct Destination {
    TunedFile file;
    std::set<std::size_t> changed;
  };
  std::map<std::string, Destination> destinations;
  for (const std::string& folder : inputs) {
    for (const TunedFile& file : tuned_files_in(folder)) {
      const std::string path = tuned_file_path(output, file.workload, file.device);
      const auto [place, is_new] = destinations.try_emplace(path);
      auto& [own, changed] = place->second;
      if (is_new)
        own = read_tuned_file(path).value_or(TunedFile{path, file.workload, file.device, {}});
      for (const TunedEntry& entry : file.entries) {
        const std::size_t position =
            std::ranges::find(own.entries, entry.problem, &TunedEntry::problem) -
            own.entries.begin();
        if (position < own.entries.size() && !supersedes(entry, own.entries[position])) continue;
        (position < own.entries.size() ? own.entries[position] : own.entries.emplace_back()) =
            entry;
        changed.insert(position);
      }
    }
  }
  for (const auto& [path, destination] : destinations)
    check_can_save(path, destination.file.workload, destination.file.device);
  Merged merged;
  for (const auto& [path, destination] : destinations) {
    const TunedFile& file = destination.file;
    std::vector<TunedEntry> entries;
    entries.reserve(destination.changed.size());
    for (const std::size_t position : destination.changed)
      entries.push_back(file.entries[position]);
    if (!entries.empty()) save_entries(path, file.workload, file.device, entries);
    merged.total += file.entries.size();
    merged.added += entries.size();
  }
  return merged;
}

}  // namespace hone::detail
