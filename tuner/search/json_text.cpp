#include "tuner/search/json_text.hpp"

#include <zlib.h>

#include <cerrno>
#include <system_error>

#include "hone/dsl/error.hpp"
#include "support/text.hpp"

namespace hone::detail {
namespace {

constexpr unsigned chunk = 1 << 16;

}  // namespace

JsonText::JsonText(const std::filesystem::path& path)
    : file_(gzopen(path.c_str(), "rbe"), gzclose) {
  if (!file_) throw UsageError("cannot open it: " + std::generic_category().message(errno));
}

bool JsonText::ends_here() {
  // The parser stops at the first letter of a word that it does not know, such as half an Infinity.
  if (!ended_ && gptr() != eback() && is_letter(gptr()[-1])) {
    while (is_letter(static_cast<char>(sgetc()))) sbumpc();
  }
  return ended_;
}

JsonText::int_type JsonText::underflow() {
  buffer_.resize(chunk);
  const int count = gzread(file_.get(), buffer_.data(), chunk);
  if (count <= 0) {
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status == Z_ERRNO) {
      throw UsageError("cannot read it: " + std::generic_category().message(errno));
    }
    // Z_BUF_ERROR is a compressed stream that stops early.
    if (status != Z_OK && status != Z_BUF_ERROR) throw UsageError("its gzip data is damaged");
    ended_ = true;
    return traits_type::eof();
  }
  buffer_.resize(count);
  if (bytes_ == 0 && (has_utf16_bom(buffer_) || buffer_.find('\0') < 2)) {
    throw UsageError("it is UTF-16 or binary; save it as UTF-8");
  }
  if (bytes_ == 0 && trim(without_bom(buffer_)).starts_with("<?xml")) {
    throw UsageError("it is XML; have KTT save its results with the OutputFormat JSON");
  }
  // Finish the last word, so that none is split between two chunks.
  for (int c = 0; is_letter(buffer_.back()) && buffer_.size() < chunk + 8;) {
    if (c = gzgetc(file_.get()); c < 0) break;
    buffer_.push_back(static_cast<char>(c));
  }
  bytes_ += buffer_.size();
  if (bytes_ > most_bytes) throw UsageError("it holds more than the limit of 4 GiB of text");
  blank_non_finite();
  setg(buffer_.data(), buffer_.data(), buffer_.data() + buffer_.size());
  return traits_type::to_int_type(buffer_.front());
}

// The replacement is as long as the word, which keeps the columns in the parser's messages right.
void JsonText::blank_non_finite() {
  for (std::size_t i = 0; i < buffer_.size(); ++i) {
    const char c = buffer_[i];
    if (escaped_) {
      escaped_ = false;
    } else if (c == '"') {
      in_string_ = !in_string_;
    } else if (in_string_) {
      escaped_ = c == '\\';
    } else if (c == 'N' && buffer_.compare(i, 3, "NaN") == 0) {
      buffer_.replace(i, 3, "0  ");
    } else if (c == 'I' && buffer_.compare(i, 8, "Infinity") == 0) {
      buffer_.replace(i, 8, "0       ");
    }
  }
}

}  // namespace hone::detail
