#include "workloads/input/text_file.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <charconv>
#include <cmath>

#include "hone/dsl/error.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace hone::detail {

TextFile::TextFile(std::string path)
    : path_(std::move(path)), file_(gzopen(path_.c_str(), "rbe"), gzclose) {
  if (!file_) throw UsageError(fmt::format("{}: cannot be read: {}", path_, system_error_text()));
  gzbuffer(file_.get(), 1 << 17);
  buffer_.resize(piece_bytes);
}

std::string_view TextFile::next() {
  std::char_traits<char>::move(buffer_.data(), buffer_.data() + taken_, filled_ - taken_);
  filled_ -= taken_;
  const int got = gzread(file_.get(), buffer_.data() + filled_, unsigned(piece_bytes - filled_));
  int status = Z_OK;
  if (gzerror(file_.get(), &status); status != Z_OK) {
    throw UsageError(fmt::format("{}: cannot be read: {}", path_,
                                 status == Z_ERRNO       ? system_error_text()
                                 : status == Z_BUF_ERROR ? "its gzip data is cut short"
                                                         : "its gzip data is damaged"));
  }
  filled_ += got;
  const std::string_view text(buffer_.data(), filled_);
  taken_ = filled_;
  if (filled_ == piece_bytes) {
    // A CR at the very end may be the first half of a CRLF.
    taken_ = text.find_last_of("\r\n", filled_ - (text.back() == '\r' ? 2 : 1)) + 1;
    if (taken_ == 0) {
      throw UsageError(fmt::format("{}: has a line that is longer than the limit of {} MiB", path_,
                                   piece_bytes >> 20));
    }
  }
  return text.substr(0, taken_);
}

std::string_view without_byte_order_mark(std::string_view text, const std::string& name) {
  if (has_utf16_bom(text)) {
    throw UsageError(fmt::format("{}: is UTF-16; save it as UTF-8", name));
  }
  return without_bom(text);
}

std::string_view take_line(std::string_view& text) {
  std::size_t end = 0;
  while (end < text.size() && text[end] != '\n' && text[end] != '\r') ++end;
  const std::string_view line = text.substr(0, end);
  text.remove_prefix(end);
  if (!text.empty()) text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
  return line;
}

std::string_view take_field(std::string_view& line) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  const std::string_view field = line.substr(0, line.find_first_of(" \t"));
  line.remove_prefix(field.size());
  return field;
}

template <class T>
std::optional<T> parse_real(std::string_view field) {
  if (field.starts_with('+') && !field.starts_with("+-")) field.remove_prefix(1);
  const char *begin = field.data(), *end = begin + field.size();
  T number = 0;
  const auto [stop, error] = std::from_chars(begin, end, number);
  if (field.empty() || stop == begin) return std::nullopt;
  if (stop != end && (*stop == 'D' || *stop == 'd') && field.find_first_of("eE") > field.size()) {
    // Fortran's exponent.
    std::string usual(field);
    usual[stop - begin] = 'e';
    return parse_real<T>(usual);
  }
  if (error == std::errc::result_out_of_range) {
    // What is too small for the type rounds to zero.
    long double wide = 0;
    if (std::from_chars(begin, end, wide).ec != std::errc{} || std::abs(wide) > 1) {
      return std::nullopt;
    }
    number = static_cast<T>(wide);
  }
  return stop == end && std::isfinite(number) ? std::optional(number) : std::nullopt;
}

template std::optional<float> parse_real(std::string_view);
template std::optional<double> parse_real(std::string_view);

std::string in_quotes(std::string_view text) {
  constexpr std::size_t most = 40;
  std::string shown;
  for (const char c : text.substr(0, most)) {
    shown += c >= ' ' && c <= '~' ? std::string(1, c) : fmt::format("\\x{:02x}", std::uint8_t(c));
  }
  return fmt::format("'{}{}'", shown, text.size() > most ? "..." : "");
}

}  // namespace hone::detail
