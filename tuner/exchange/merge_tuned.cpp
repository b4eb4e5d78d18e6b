#include <fmt/format.h>

#include <filesystem>

#include "hone/dsl/error.hpp"
#include "runtime/store/tuned_file_cache.hpp"
#include "runtime/store/tuned_json.hpp"
#include "support/files.hpp"
#include "support/text.hpp"
#include "tuner/exchange/merge.hpp"

namespace hone::detail {
namespace {

namespace fs = std::filesystem;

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

/// By their results, the latest records of all these files.
using Withdrawals = std::map<std::string, const WithdrawnEntry*>;

void add_withdrawals(Withdrawals& latest, const TunedFile& file) {
  for (const WithdrawnEntry& record : file.withdrawn) {
    const WithdrawnEntry*& held = latest[result_key(record.entry)];
    if (held == nullptr ||
        std::tie(record.date, record.reason) > std::tie(held->date, held->reason))
      held = &record;
  }
}

/// What the copies have that is better than the output's own.
TunedChanges changes_from(const TunedFile& own, const std::vector<TunedFile>& copies) {
  Withdrawals own_records;
  add_withdrawals(own_records, own);
  Withdrawals records = own_records;
  for (const TunedFile& copy : copies) add_withdrawals(records, copy);
  const auto is_withdrawn = [&](const TunedEntry& entry) {
    const auto found = records.empty() ? records.end() : records.find(result_key(entry));
    return found != records.end() && found->second->covers(entry);
  };

  struct Leader {
    const TunedEntry* entry;
    bool is_own;
  };
  std::map<std::string, Leader> leaders;
  TunedChanges changes;
  for (const TunedEntry& entry : own.entries) {
    if (is_withdrawn(entry)) {
      own_records.erase(result_key(entry));  // Its record is written anew, which takes it out.
    } else {
      leaders.try_emplace(key_of(entry.problem), Leader{&entry, true});
    }
  }
  for (const TunedFile& copy : copies) {
    for (const TunedEntry& entry : copy.entries) {
      if (is_withdrawn(entry)) continue;
      Leader& held = leaders[key_of(entry.problem)];
      if (held.entry == nullptr || supersedes(entry, *held.entry)) held = {&entry, false};
    }
  }
  for (const auto& [problem, leader] : leaders) {
    if (!leader.is_own) changes.saved.push_back(*leader.entry);
  }
  for (const auto& [result, record] : records) {
    if (record != own_records[result]) changes.withdrawn.push_back(*record);
  }
  return changes;
}

/// Times of two ranges cannot be compared, so the later one with more trials is kept.
std::vector<TunedRange> better_ranges(const TunedFile& own, const std::vector<TunedFile>& copies) {
  const auto merit = [](const TunedRange& tuned) {
    const Provenance& found = tuned.found;
    return std::tuple(found.reference != "none", found.final, found.date, found.trials,
                      tuned.withdrawn.size(), to_line(to_json(tuned)));
  };
  std::map<std::string, TunedRange> best;
  for (const TunedFile& copy : copies) {
    for (const TunedRange& tuned : copy.ranges) {
      const auto held = best.find(key_of(tuned.range));
      const TunedRange* rival = held != best.end() ? &held->second : own.find(tuned.range);
      if (rival == nullptr || merit(tuned) > merit(*rival))
        best.insert_or_assign(key_of(tuned.range), tuned);
    }
  }
  // What any copy has found wrong stays withdrawn.
  std::vector<const TunedFile*> all{&own};
  for (const TunedFile& copy : copies) all.push_back(&copy);
  for (const TunedFile* file : all) {
    for (const TunedRange& tuned : file->ranges) {
      const std::string key = key_of(tuned.range);
      for (const WithdrawnConfig& record : tuned.withdrawn) {
        const TunedRange& kept = best.contains(key) ? best.at(key) : *own.find(tuned.range);
        if (!kept.has_withdrawn(record.config))
          best.try_emplace(key, kept).first->second.withdrawn.push_back(record);
      }
    }
  }
  std::vector<TunedRange> ranges;
  ranges.reserve(best.size());
  for (auto& [key, tuned] : best) ranges.push_back(std::move(tuned));
  return ranges;
}

/// Nor can two fronts' metrics.
std::vector<TunedFront> better_fronts(const TunedFile& own, const std::vector<TunedFile>& copies) {
  const auto merit = [](const TunedFront& front) {
    const Provenance& found = front.found;
    return std::tuple(found.reference != "none", found.final, found.date, found.trials,
                      to_line(to_json(front)));
  };
  std::map<std::string, const TunedFront*> best;
  for (const TunedFile& copy : copies) {
    for (const TunedFront& front : copy.fronts) {
      const auto held = best.find(key_of(front));
      const TunedFront* rival =
          held != best.end() ? held->second : own.find(front.problem, front.axes);
      if (rival == nullptr || merit(front) > merit(*rival)) best[key_of(front)] = &front;
    }
  }
  std::vector<TunedFront> fronts;
  fronts.reserve(best.size());
  for (const auto& [key, front] : best) fronts.push_back(*front);
  return fronts;
}

/// One file of the output, before and after.
struct FileMerge {
  TunedDocument before, after;
  std::size_t added = 0;

  FileMerge(const TunedDocument& own, const std::vector<TunedFile>& copies)
      : before(own), after(own) {
    for (const TunedFile& copy : copies) {
      if (same_model(copy.device, own.file()->device)) continue;
      throw UsageError(fmt::format("{}: is of {}, which would share the file {} with {}", copy.path,
                                   copy.device.name, own.file()->path, own.file()->device.name));
    }
    TunedChanges changes = changes_from(*own.file(), copies);
    for (const TunedFile& copy : copies) changes.devices.push_back(copy.device);
    std::ranges::stable_sort(changes.devices, {}, &DeviceInfo::fence_language);
    changes.ranges = better_ranges(*own.file(), copies);
    changes.fronts = better_fronts(*own.file(), copies);
    added = changes.saved.size() + changes.ranges.size() + changes.fronts.size();
    if (added > 0 || !changes.withdrawn.empty()) after = own.with(changes);
  }
};

}  // namespace

Merged merge_tuned_folders(const std::vector<std::string>& inputs, const std::string& output) {
  std::map<std::string, std::vector<TunedFile>> sources;
  for (const std::string& folder : inputs) {
    for (TunedFile& file : tuned_files_in(folder)) {
      const std::string path = tuned_file_path(output, file.workload, file.device);
      sources[path].push_back(std::move(file));
    }
  }
  TunedFileCache cache;
  std::map<std::string, FileMerge> merges;
  for (const auto& [path, copies] : sources) {
    const FileMerge& merge =
        merges
            .try_emplace(path, cache.read_to_change(path, copies[0].workload, copies[0].device),
                         copies)
            .first->second;
    if (merge.after.text() != merge.before.text()) prepare_folder_of(path);
  }
  Merged merged;
  for (auto& item : merges) {
    FileMerge& merge = item.second;
    const std::vector<TunedFile>& copies = sources[item.first];
    if (merge.after.text() != merge.before.text()) {
      cache.change(item.first, copies[0].workload, copies[0].device, [&](const TunedDocument& now) {
        // A tuning may have saved to it since it was read.
        if (now.text() != merge.before.text()) merge = FileMerge(now, copies);
        return merge.after;
      });
    }
    const TunedFile& file = *merge.after.file();
    merged.total += file.entries.size() + file.ranges.size() + file.fronts.size();
    merged.added += merge.added;
  }
  return merged;
}

}  // namespace hone::detail
