#pragma once

// The one way in which hone writes a file.

#include "support/files.hpp"

namespace hone::detail {

/// Where the path leads if it is a symbolic link, whether or not a file is there yet.
std::string real_path(const std::string& path);

/// Whether it is a pipe, a device, or a descriptor of this process such as /dev/stdout. Those are
/// written through, and never read, locked or replaced.
bool is_stream(const std::string& path);
bool is_stdout(const std::string& path);

/// Opens the path if it is a stream. The reader of a named pipe goes away when its last writer
/// does, so whoever writes to the path several times holds this meanwhile. Throws UsageError.
Descriptor open_stream(const std::string& path);

/// Makes the folders above the file that the path leads to. Returns false with errno set.
bool make_folder_of(const std::string& path);

/// "PATH: cannot be written: " and the text of errno.
std::string write_failure(const std::string& path);

/// A file that takes the place of the old one once it is whole, with the old one's permissions,
/// and with its owner and group as far as this user may give those. Links are followed.
class OutputFile {
 public:
  struct Ending {
    /// Whether to wait for the disk.
    bool durable = true;
    /// Where the old file moves, if it is to be kept.
    std::string keep_old_as;
  };

  /// Makes the folder. Throws UsageError if the file cannot be written, or is read-only.
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  /// Without `finish`, the old file stays as it was.
  ~OutputFile();

  [[nodiscard]] int descriptor() const { return file_.get(); }

  // These throw Error.
  void write(std::string_view bytes);
  void finish(const Ending& ending);
  void finish() { finish(Ending()); }

 private:
  std::string path_, target_;
  /// Empty for a stream.
  std::string temporary_;
  Descriptor file_;
};

}  // namespace hone::detail
