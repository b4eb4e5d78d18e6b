#include "tuner/tuning/journal.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "dsl/describe/hash.hpp"
#include "dsl/describe/text.hpp"
#include "runtime/store/json.hpp"
#include "runtime/store/paths.hpp"
#include "runtime/store/tuned_file.hpp"

namespace hone::detail {
namespace {

constexpr std::string_view journal_format = "hone-journal";
constexpr int journal_version = 1;
constexpr std::int64_t max_journal_bytes = std::int64_t{1} << 30;
constexpr std::size_t longest_message = 2000;

std::string header_line() {
  return to_line({{"format", journal_format}, {"version", journal_version}}) + "\n";
}

Json trial_json(Json record, const Trial& trial) {
  record["config"] = to_json(trial.config);
  record["fingerprint"] = trial.fingerprint;
  record["status"] = to_string(trial.status);
  if (trial.status == Status::ok) {
    record["time_us"] = microseconds(trial.timing.median_us);
    record["spread_us"] = microseconds(trial.timing.spread_us);
    record["repeats"] = trial.timing.repeats;
    record["general"] = trial.general;
  } else {
    record["message"] = trial.message.substr(0, longest_message);
    if (trial.status == Status::timeout) record["timeout_s"] = trial.timeout_seconds;
  }
  return record;
}

Trial trial_of(const Json& record) {
  Trial trial{settings_at(record, "config"), text_at(record, "fingerprint")};
  const auto* const status =
      std::ranges::find(status_names, lower(trim(text_at(record, "status"))));
  if (status == status_names.end())
    throw UsageError("unknown status; valid values: " + join(status_names));
  trial.status = static_cast<Status>(status - status_names.begin());
  if (trial.status != Status::ok) {
    trial.message = text_at(record, "message");
    if (trial.status == Status::timeout) trial.timeout_seconds = number_at(record, "timeout_s");
    return trial;
  }
  trial.timing.median_us = number_at(record, "time_us");
  trial.timing.spread_us = number_at(record, "spread_us");
  trial.timing.repeats = static_cast<int>(integer_at(record, "repeats"));
  trial.general = boolean_at(record, "general");
  if (trial.timing.median_us <= 0) throw UsageError("the time is not positive");
  return trial;
}

Conditions conditions_of(const Json& record) {
  return {text_at(record, "workload"),  settings_at(record, "problem"), device_at(record, "device"),
          text_at(record, "toolchain"), text_at(record, "driver"),      text_at(record, "cache"),
          text_at(record, "inputs"),    settings_at(record, "default")};
}

void read_record(const Json& record, std::vector<JournalSection>& sections) {
  if (has(record, "format")) return;  // Journals may have been joined end to end.
  const std::string kind = lower(trim(text_at(record, "kind")));
  if (kind != "tuning" && kind != "trial" && kind != "final") {
    throw UsageError(fmt::format("unknown kind '{}'; valid kinds: tuning, trial, final", kind));
  }
  const std::string id = text_at(record, "tuning");
  const auto section = std::ranges::find(sections, id, &JournalSection::id);
  if (kind == "tuning" && section == sections.end())
    sections.push_back({id, conditions_of(record), {}});
  if (kind != "trial") return;
  if (section == sections.end()) throw UsageError("its tuning is not described");
  section->trials.push_back(trial_of(record));
}

}  // namespace

std::string Conditions::id() const {
  Hasher hasher;
  hasher << workload << to_string(problem) << device_slug(device) << toolchain << driver << cache
         << inputs;
  return hasher.digest().substr(0, 16);
}

JournalContents read_journal(const std::string& path) {
  const std::string text = read_file(path, max_journal_bytes).value_or("");
  JournalContents contents;
  if (header_line().starts_with(text)) return contents;
  bool has_header = false;
  int line_number = 0, damaged = 0;
  for (std::size_t start = text.starts_with("\xEF\xBB\xBF") ? 3 : 0; start < text.size();) {
    const std::size_t end = std::min(text.find('\n', start), text.size());
    const std::string_view line = trim(std::string_view(text).substr(start, end - start));
    start = end + 1;
    ++line_number;
    if (line.empty()) continue;
    if (!std::exchange(has_header, true)) {
      reading(path + ": not a journal that this hone can use",
              [&] { check_format(parse_json(line), journal_format, journal_version); });
      continue;
    }
    try {
      read_record(parse_json(line), contents.sections);
    } catch (const UsageError& error) {
      const bool is_cut_short =
          line.starts_with('{') && std::ranges::count(line, '{') > std::ranges::count(line, '}');
      if (!is_cut_short && damaged++ == 0)
        contents.damage = fmt::format("{}:{}: {}", path, line_number, error.what());
    }
  }
  if (damaged > 0) contents.damage += fmt::format("; lines passed over: {}", damaged);
  if (!has_header)
    throw UsageError(fmt::format("{}: not a journal: it holds only blank lines", path));
  return contents;
}

bool is_journal(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string start(256, '\0');
  return read(file.get(), start.data(), start.size()) > 0 &&
         start.find(fmt::format("\"{}\"", journal_format)) != std::string::npos;
}

Prior prior_of(const JournalSection& section) {
  Prior prior;
  for (const Trial& trial : section.trials) {
    prior.results.push_back({trial.config, trial.time()});
  }
  return prior;
}

std::string default_journal(const std::string& workload, const Settings& problem,
                            const DeviceInfo& device) {
  return in_cache(fmt::format("journals/{}/{}-{}.jsonl", path_component(workload),
                              device_slug(device),
                              (Hasher() << to_string(problem)).digest().substr(0, 16)));
}

JournalWriter::JournalWriter(std::string path, const Conditions& conditions, bool section_exists)
    : path_(std::move(path)), id_(conditions.id()) {
  if (path_.empty()) return;
  const Descriptor lock = lock_folder_of(path_);
  file_ = Descriptor(open(path_.c_str(), O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0666));
  if (!file_)
    throw UsageError(fmt::format("{}: cannot be written: {}", path_, system_error_text()));

  // A killed writer may have left part of the header, or part of a line.
  const std::string header = header_line();
  const off_t size = lseek(file_.get(), 0, SEEK_END);
  std::string tail(std::min<std::size_t>(size, header.size()), '\0');
  if (pread(file_.get(), tail.data(), tail.size(), size - std::ssize(tail)) < 0) tail.clear();
  if (std::ssize(tail) == size && header.starts_with(tail)) {
    append(header.substr(tail.size()));
  } else if (!tail.ends_with('\n')) {
    append("\n");
  }
  if (section_exists) return;
  append(to_line({{"kind", "tuning"},
                  {"tuning", id_},
                  {"workload", conditions.workload},
                  {"problem", to_json(conditions.problem)},
                  {"device", to_json(conditions.device)},
                  {"toolchain", conditions.toolchain},
                  {"driver", conditions.driver},
                  {"cache", conditions.cache},
                  {"inputs", conditions.inputs},
                  {"default", to_json(conditions.default_config)}}) +
         "\n");
}

void JournalWriter::append(const std::string& text) {
  if (file_ && !write_all(file_.get(), text)) {
    throw Error(fmt::format("{}: cannot be written: {}", path_, system_error_text()));
  }
}

void JournalWriter::add(const Trial& trial) {
  append(to_line(trial_json({{"kind", "trial"}, {"tuning", id_}}, trial)) + "\n");
}

void JournalWriter::add_final(const std::vector<Trial>& finalists, const Settings& winner) {
  Json results = Json::array();
  for (const Trial& trial : finalists) results.push_back(trial_json(Json::object(), trial));
  append(
      to_line(
          {{"kind", "final"}, {"tuning", id_}, {"winner", to_json(winner)}, {"results", results}}) +
      "\n");
}

}  // namespace hone::detail
