#pragma once

// Text files of numbers, as people save them.

#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct gzFile_s;

namespace hone::detail {

/// Reads a file or a pipe, gzipped or not, in pieces of whole lines.
class TextFile {
 public:
  /// Also the limit of a line's length.
  static constexpr std::size_t piece_bytes = 4 << 20;

  /// Throws UsageError if it cannot be opened.
  explicit TextFile(std::string path);

  /// The next lines, which are valid until the next call. Empty at the end. Throws UsageError.
  std::string_view next();

 private:
  std::string path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::string buffer_;
  /// The part of the buffer that has been handed out, and the part that holds text.
  std::size_t taken_ = 0, filled_ = 0;
};

/// For the start of a file. Throws UsageError if the mark is that of UTF-16.
std::string_view without_byte_order_mark(std::string_view text, const std::string& name);

/// Takes a line, and its end (LF, CRLF or CR), off the text.
std::string_view take_line(std::string_view& text);

/// Takes the next run of what is not a space or a tab off a line. Empty if there is none.
std::string_view take_field(std::string_view& line);

/// Nothing unless the whole field is a number that is finite as a float or a double.
template <class T>
std::optional<T> parse_real(std::string_view field);

/// A piece of a file for a message: short, and printable.
std::string in_quotes(std::string_view text);

}  // namespace hone::detail
