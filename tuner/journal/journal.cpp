#include "tuner/journal/journal.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "runtime/store/json.hpp"
#include "runtime/store/paths.hpp"
#include "runtime/store/tuned_file.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"
#include "tuner/journal/records.hpp"

namespace hone::detail {
namespace {

constexpr std::string_view journal_format = "hone-journal";
constexpr int journal_version = 1;
constexpr std::int64_t max_journal_bytes = std::int64_t{1} << 30;

std::string header_line() {
  return to_line({{"format", journal_format}, {"version", journal_version}}) + "\n";
}

std::string line_of(const char* kind, const std::string& id, const Json& fields) {
  Json record{{"kind", kind}, {"tuning", id}};
  record.update(fields);
  return to_line(record) + "\n";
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
  if (kind == "tuning") return;
  if (section == sections.end()) throw UsageError("its tuning is not described");
  kind == "trial" ? section->trials.push_back(trial_of(record))
                  : section->finals.push_back(final_of(record));
}

}  // namespace

std::string Conditions::id() const {
  Hasher hasher;
  hasher << workload << to_string(problem) << device_slug(device) << toolchain << driver << cache
         << inputs;
  return hasher.digest().substr(0, 16);
}

JournalContents read_journal(const std::string& path) {
  return parse_journal(path, read_file(path, max_journal_bytes).value_or(""));
}

JournalContents parse_journal(const std::string& path, std::string_view text) {
  JournalContents contents;
  if (header_line().starts_with(text)) return contents;
  bool has_header = false;
  int line_number = 0, damaged = 0;
  text = without_bom(text);
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find('\n', start), text.size());
    const std::string_view line = trim(text.substr(start, end - start));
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

std::string journal_text(const std::vector<JournalSection>& sections) {
  std::string text = header_line();
  for (const JournalSection& section : sections) {
    text += line_of("tuning", section.id, to_json(section.conditions));
    for (const Trial& trial : section.trials) text += line_of("trial", section.id, to_json(trial));
    for (const FinalRecord& final : section.finals)
      text += line_of("final", section.id, to_json(final));
  }
  return text;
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
  if (!section_exists) append(line_of("tuning", id_, to_json(conditions)));
}

void JournalWriter::append(const std::string& text) {
  if (file_ && !write_all(file_.get(), text)) {
    throw Error(fmt::format("{}: cannot be written: {}", path_, system_error_text()));
  }
}

void JournalWriter::add(const Trial& trial) { append(line_of("trial", id_, to_json(trial))); }

void JournalWriter::add(const FinalRecord& final) { append(line_of("final", id_, to_json(final))); }

}  // namespace hone::detail
