#include "tuner/research/tunings.hpp"

#include <fmt/format.h>

#include <unordered_map>
#include <unordered_set>

#include "dsl/hardware/backends.hpp"
#include "hone/dsl/error.hpp"
#include "runtime/launch/placed_range.hpp"
#include "support/reading.hpp"
#include "support/text.hpp"
#include "support/warn.hpp"
#include "tuner/search/measures.hpp"
#include "tuner/search/recording.hpp"

namespace hone::research {
namespace {

std::vector<Attempt> attempts_of(const std::vector<detail::Trial>& trials) {
  std::vector<Attempt> attempts;
  attempts.reserve(trials.size());
  for (const detail::Trial& trial : trials) {
    attempts.push_back({trial.config, std::string(to_string(trial.status)), trial.message,
                        trial.time(),
                        trial.time() ? std::optional(trial.timing.spread_us) : std::nullopt,
                        trial.resources, trial.metrics});
  }
  return attempts;
}

std::string arithmetic_of(const Settings& problem, const std::string& source) {
  for (const char* instruction : {"mma.sync", "mma_sync", "mma_async"}) {
    if (source.find(instruction) != std::string::npos) return "tensor cores";
  }
  if (const Setting* type = problem.find("type")) {
    if (to_string(*type) == "f32" || to_string(*type) == "f64") return to_string(*type);
  }
  if (source.find("double") != std::string::npos) return "f64";
  return source.find("float") != std::string::npos ? "f32" : "";
}

Tuning of_section(const detail::JournalSection& section) {
  const detail::Conditions& c = section.conditions;
  Tuning tuning{.id = section.id,
                .workload = c.workload,
                .problem = to_string(c.problem),
                .device = c.device.name,
                .details = {c.toolchain, "driver " + c.driver, c.cache + " cache"},
                .trials = attempts_of(section.trials),
                .default_config = c.default_config,
                .work = c.work};
  if (!section.finals.empty()) {
    const detail::FinalRecord& final = section.finals.back();
    tuning.finalists = attempts_of(final.results);
    tuning.winner = final.winner;
    tuning.peaks = final.peaks;
    tuning.source = final.source;
    tuning.axes = final.axes;
    tuning.front = final.front;
    if (detail::traits_of(c.device.backend).compiles_for_architecture)
      tuning.kernels = final.whole_kernels();
    tuning.architecture = c.device.architecture;
  }
  tuning.arithmetic = arithmetic_of(c.problem, tuning.source);
  return tuning;
}

/// The problems of a range are shown one by one only if its tuning has left no outcome.
std::vector<Tuning> of_journal(const detail::JournalContents& contents) {
  std::vector<Tuning> tunings;
  for (const auto& section : contents.sections) {
    for (const detail::RangeRecord& record : section.ranges) {
      Tuning own = of_section({.conditions = section.conditions});
      own.problem = detail::describe(record.tuned.range);
      own.id =
          fmt::format("{} {} {}", own.workload, own.device, detail::key_of(record.tuned.range));
      own.range = record;
      tunings.push_back(std::move(own));
    }
  }
  // Of two outcomes of one range, the later counts.
  std::ranges::stable_sort(tunings, {}, [](const Tuning& own) { return own.range->line; });
  const bool has_ranges = !tunings.empty();
  for (const auto& section : contents.sections) {
    if (!has_ranges || !section.conditions.inputs.starts_with(detail::range_mark))
      tunings.push_back(of_section(section));
  }
  return tunings;
}

/// Another tuner's word for a failure, as a journal's if there is one.
std::string status_of(const std::string& failure) {
  const std::string word = detail::lower(detail::trim(failure));
  if (word.starts_with("compil")) return "compile";
  if (word.starts_with("runtime") || word == "computationfailed" || word == "devicelimitsexceeded")
    return "launch";
  if (word == "timeout") return "timeout";
  if (word.starts_with("correct") || word == "validationfailed") return "wrong";
  return word.starts_with("invalid") || word == "constraints" ? "invalid" : "failed";
}

/// Of a config that was tried twice, the later result counts.
std::optional<Settings> best_by_objective(const detail::RecordedFile& file) {
  const detail::RecordedFile::Record* best = nullptr;
  std::unordered_set<std::string> seen;
  for (auto record = file.records.rbegin(); record != file.records.rend(); ++record) {
    if (!seen.insert(to_string(record->config)).second || !record->cost) continue;
    if (!record->time)
      throw UsageError(fmt::format("a report shows times, and it has {} alone", file.objective));
    if (best == nullptr || record->cost <= best->cost) best = &*record;
  }
  return best != nullptr ? std::optional(best->config) : std::nullopt;
}

Tuning of_recorded_file(const std::string& path) {
  detail::RecordedFile file = detail::read_recorded_file(path);
  const std::string name = std::filesystem::path(path).filename();
  Tuning tuning{.workload = file.kernel.empty() ? name : file.kernel,
                .problem = file.problem_size.empty() ? "" : "size=" + file.problem_size,
                .device = std::string(detail::trim(file.device)),
                .details = {name}};
  const double scale =
      detail::reading(path, [&] { return detail::microseconds_per(file.time_unit); });
  if (!file.objective.empty()) {
    tuning.details.push_back("the winner is the best by " + file.objective);
    tuning.winner = detail::reading(path, [&] { return best_by_objective(file); });
  }
  for (detail::RecordedFile::Record& record : file.records) {
    Attempt& attempt = tuning.trials.emplace_back(Attempt{
        std::move(record.config), record.time ? "ok" : status_of(record.failure), record.failure});
    if (record.time) attempt.time_us = *record.time * scale;
    if (record.runs.size() > 1) attempt.spread_us = Timing::of(record.runs).spread_us * scale;
  }
  return tuning;
}

std::vector<Tuning> of_file(const std::string& path) {
  std::vector<Tuning> tunings;
  if (detail::is_journal(path)) {
    const detail::JournalContents contents = detail::read_journal(path);
    if (!contents.damage.empty()) detail::warn(contents.damage);
    tunings = of_journal(contents);
  } else {
    tunings.push_back(of_recorded_file(path));
  }
  std::erase_if(
      tunings, [](const Tuning& t) { return t.trials.empty() && t.finalists.empty() && !t.range; });
  if (tunings.empty()) throw UsageError(fmt::format("{}: holds no trial", path));
  return tunings;
}

/// It keeps the place of the first, since an observer records a trial again long after its try.
void keep_last_of_each_config(std::vector<Attempt>& trials) {
  std::unordered_map<std::string, std::size_t> places;
  std::vector<Attempt> kept;
  for (Attempt& trial : trials) {
    std::vector<std::string> fields;
    for (const auto& [name, value] : trial.config) fields.push_back(name + "=" + to_string(value));
    std::ranges::sort(fields);
    const auto [place, is_new] = places.try_emplace(detail::join(fields), kept.size());
    (is_new ? kept.emplace_back() : kept[place->second]) = std::move(trial);
  }
  trials = std::move(kept);
}

}  // namespace

double Tuning::arithmetic_peak() const {
  return arithmetic == "f32"            ? peaks.f32_per_second
         : arithmetic == "f64"          ? peaks.f64_per_second
         : arithmetic == "tensor cores" ? peaks.tensor_per_second
                                        : 0;
}

const Attempt* Tuning::timed(const Settings& config) const {
  for (const auto* attempts : {&finalists, &trials}) {
    const auto found = std::ranges::find(*attempts, config, &Attempt::config);
    if (found != attempts->end()) return found->time_us ? &*found : nullptr;
  }
  return nullptr;
}

const Attempt* Tuning::best() const {
  const Attempt* fastest = winner ? timed(*winner) : nullptr;
  if (fastest != nullptr) return fastest;
  for (const Attempt& trial : trials) {
    if (trial.time_us && (fastest == nullptr || trial.time_us < fastest->time_us)) fastest = &trial;
  }
  return fastest;
}

std::vector<Tuning> read_tunings(const std::vector<std::string>& paths) {
  std::vector<Tuning> tunings;
  for (const std::string& path : paths) {
    for (Tuning& tuning : of_file(path)) {
      const auto same = std::ranges::find(tunings, tuning.id, &Tuning::id);
      if (tuning.id.empty() || same == tunings.end()) {
        tunings.push_back(std::move(tuning));
        continue;
      }
      std::vector<Attempt> trials = std::move(same->trials);
      trials.insert(trials.end(), tuning.trials.begin(), tuning.trials.end());
      if (tuning.winner || tuning.range) *same = std::move(tuning);
      same->trials = std::move(trials);
    }
  }
  for (Tuning& tuning : tunings) keep_last_of_each_config(tuning.trials);
  return tunings;
}

}  // namespace hone::research
