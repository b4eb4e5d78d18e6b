#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "support/file_lock.hpp"
#include "support/output_file.hpp"
#include "tuner/journal/records.hpp"

namespace hone::detail {

template <class Read>
bool JournalWriter::is_readable(const std::string& line, const Read& read) const {
  if (path_.empty()) return false;
  try {
    read(parse_json(line));
    return true;
  } catch (const UsageError& error) {
    warn(give_up_, fmt::format("{}: a record is left out, since it could not be read back: {}",
                               path_, error.what()));
    return false;
  }
}

JournalWriter::JournalWriter(std::string path, const Conditions& conditions, bool section_exists,
                             Warn give_up)
    : path_(std::move(path)),
      id_(conditions.id()),
      description_(journal_line("tuning", id_, to_json(conditions))),
      is_described_(section_exists),
      give_up_(std::move(give_up)) {
  if (!is_readable(description_, conditions_of)) path_.clear();
  append("");
}

void JournalWriter::add(const Trial& trial) {
  const std::string line = journal_line("trial", id_, to_json(trial));
  if (is_readable(line, trial_of)) append(line);
}

void JournalWriter::add(const FinalRecord& final) {
  const std::string line = journal_line("final", id_, to_json(final));
  if (is_readable(line, final_of)) append(line);
}

void JournalWriter::add(const RangeRecord& range) {
  const std::string line = journal_line("range", id_, to_json(range));
  if (is_readable(line, range_record_of)) append(line);
}

void JournalWriter::append(const std::string& line) {
  if (path_.empty()) return;
  try {
    write_line(line);
  } catch (const Error& error) {
    if (!give_up_) throw;
    give_up_(fmt::format("the journal ends here, so this run cannot be resumed: {}", error.what()));
    path_.clear();
  }
}

void JournalWriter::write_line(const std::string& line) {
  const std::string header = journal_header();
  if (is_stream(path_)) {
    const std::string start = file_ ? "" : header + description_;
    if (!file_) file_ = open_stream(path_);
    if (!write_all(file_.get(), start + line)) throw Error(write_failure(path_));
    return;
  }

  const FileLock lock(path_);
  Descriptor file(open(path_.c_str(), O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0666));
  const std::int64_t size = file ? lseek(file.get(), 0, SEEK_END) : -1;
  if (size < 0) throw UsageError(write_failure(path_));
  // A killed writer may have left part of the header, or part of a line.
  const std::int64_t tail_size = std::min<std::int64_t>(size, std::ssize(header));
  const std::string tail = read_part(file, path_, size - tail_size, tail_size);
  const bool is_new = tail_size == size && header.starts_with(tail);
  std::string text = is_new ? header.substr(tail.size()) : tail.ends_with('\n') ? "" : "\n";
  if (!is_described_ || is_new || (file_ && !same_file(file, file_))) text += description_;
  text += line;
  check_size(path_, size + std::ssize(text), max_journal_bytes);
  // NFS holds data back until a descriptor is closed, and the next holder of the lock must see it.
  if (!write_all(file.get(), text) || close(fcntl(file.get(), F_DUPFD_CLOEXEC, 0)) != 0)
    throw Error(write_failure(path_));
  is_described_ = true;
  file_ = std::move(file);
}

}  // namespace hone::detail
