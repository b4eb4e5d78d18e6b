#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <streambuf>
#include <string>

struct gzFile_s;

namespace hone::detail {

/// Streams a JSON file that may be gzipped, and may end at any byte. Python writes NaN and
/// Infinity, which JSON lacks: they come out as 0. Throws UsageError, without the file's name.
class JsonText final : public std::streambuf {
 public:
  static constexpr std::uint64_t most_bytes = std::uint64_t{4} << 30;

  explicit JsonText(const std::filesystem::path& path);

  /// Skips the rest of a word, and says whether a read has then run into the end of the file.
  bool ends_here();

 private:
  int_type underflow() override;
  void blank_non_finite();

  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::string buffer_;
  std::uint64_t bytes_ = 0;
  bool ended_ = false;
  bool in_string_ = false;
  bool escaped_ = false;
};

}  // namespace hone::detail
