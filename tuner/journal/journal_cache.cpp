#include <fcntl.h>
#include <sys/stat.h>

#include "support/output_file.hpp"
#include "tuner/journal/journal.hpp"

namespace hone::detail {

const JournalContents& JournalCache::read(const std::string& path) {
  constexpr std::size_t tail_bytes = 256;
  if (is_stream(path)) {
    if (path != path_) {
      *this = {};
      file_ = open_stream(path);
      path_ = path;
    }
    return parser_.contents;
  }

  // If anything below throws, the next call starts afresh.
  const std::string tail = std::exchange(tail_, "");
  Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  const bool has_only_grown =
      path == path_ && tail.ends_with('\n') && same_file(file, file_) &&
      fstat(file.get(), &status) == 0 && status.st_size <= max_journal_bytes &&
      status.st_size >= offset_ &&
      read_part(file, path, offset_ - std::ssize(tail), std::ssize(tail)) == tail;
  if (!has_only_grown) {
    parser_ = JournalParser(path);
    offset_ = 0;
  }
  const std::string text = has_only_grown ? read_part(file, path, offset_, status.st_size - offset_)
                                          : read_file(path, max_journal_bytes).value_or("");
  parser_.add(text);
  path_ = path;
  file_ = std::move(file);
  offset_ += std::ssize(text);
  tail_ = text.empty() && has_only_grown
              ? tail
              : text.substr(text.size() - std::min(text.size(), tail_bytes));
  return parser_.contents;
}

}  // namespace hone::detail
