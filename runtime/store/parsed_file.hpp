#pragma once

#include "runtime/store/tuned_file.hpp"

namespace hone::detail {

/// A file of tuned configs. Parsing a large one would be most of a process's first launch, so the
/// cache folder may hold it as plain data, which serves for as long as its text is the same.
class ParsedFile {
 public:
  /// Throws as `parse_tuned_file` does. It writes nothing.
  ParsedFile(const std::string& path, std::string_view text);

  [[nodiscard]] const std::shared_ptr<const TunedFile>& file() const { return file_; }
  /// Puts it in the cache folder, unless it came from there or is small.
  void keep() const;

 private:
  std::shared_ptr<const TunedFile> file_;
  /// Empty if there is nothing to keep.
  std::string cache_path_;
  std::string identity_;
};

}  // namespace hone::detail
