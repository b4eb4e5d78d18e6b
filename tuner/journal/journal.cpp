#include "tuner/journal/journal.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "runtime/store/json.hpp"
#include "runtime/store/paths.hpp"
#include "runtime/store/tuned_file.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"
#include "tuner/journal/records.hpp"

namespace hone::detail {

std::string Conditions::id() const {
  Hasher hasher;
  hasher << workload << to_string(problem) << device_slug(device) << toolchain << driver << cache
         << inputs;
  return hasher.digest().substr(0, 16);
}

void JournalParser::add(std::string_view text) {
  // A killed writer may have left part of the header.
  if (!has_header_ && journal_header().starts_with(text) && !text.ends_with('\n')) return;
  if (!has_header_) text = without_bom(text);
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find('\n', start), text.size());
    const std::string_view line = trim(text.substr(start, end - start));
    start = end + 1;
    ++lines_;
    if (line.empty()) continue;
    if (!std::exchange(has_header_, true)) {
      reading(path_ + ": not a journal that this hone can use",
              [&] { check_format(parse_json(line), journal_format, journal_version); });
      continue;
    }
    try {
      add_record(line);
    } catch (const UsageError& error) {
      const bool is_cut_short =
          line.starts_with('{') && std::ranges::count(line, '{') > std::ranges::count(line, '}');
      if (!is_cut_short && damaged_++ == 0)
        first_damage_ = fmt::format("{}:{}: {}", path_, lines_, error.what());
    }
  }
  if (damaged_ > 0)
    contents.damage = fmt::format("{}; lines passed over: {}", first_damage_, damaged_);
  if (!has_header_)
    throw UsageError(fmt::format("{}: not a journal: it holds only blank lines", path_));
}

void JournalParser::add_record(std::string_view line) {
  const Json record = parse_json(line);
  if (has(record, "format")) return;  // Journals may have been joined end to end.
  const std::string kind = lower(trim(text_at(record, "kind")));
  if (kind != "tuning" && kind != "trial" && kind != "final" && kind != "range") {
    throw UsageError(
        fmt::format("unknown kind '{}'; valid kinds: tuning, trial, final, range", kind));
  }
  const std::string id = text_at(record, "tuning");
  const auto place = places_.find(id);
  if (kind == "tuning" && place == places_.end()) {
    contents.sections.push_back({id, conditions_of(record), {}});
    places_.emplace(id, contents.sections.size() - 1);
  }
  if (kind == "tuning") return;
  if (place == places_.end()) throw UsageError("its tuning is not described");
  JournalSection& section = contents.sections[place->second];
  if (kind == "range")
    return void(section.ranges.emplace_back(range_record_of(record)).line = lines_);
  kind == "trial" ? section.trials.push_back(trial_of(record))
                  : section.finals.push_back(final_of(record));
}

JournalContents read_journal(const std::string& path) {
  return parse_journal(path, read_file(path, max_journal_bytes).value_or(""));
}

JournalContents parse_journal(const std::string& path, std::string_view text) {
  JournalParser parser(path);
  parser.add(text);
  return std::move(parser.contents);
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
  std::string text = journal_header();
  for (const JournalSection& section : sections) {
    text += journal_line("tuning", section.id, to_json(section.conditions));
    for (const Trial& trial : section.trials)
      text += journal_line("trial", section.id, to_json(trial));
    for (const FinalRecord& final : section.finals)
      text += journal_line("final", section.id, to_json(final));
    for (const RangeRecord& range : section.ranges)
      text += journal_line("range", section.id, to_json(range));
  }
  return text;
}

}  // namespace hone::detail
