#include <fmt/core.h>
#include <unistd.h>
#include <zlib.h>

#include <charconv>
#include <filesystem>

#include "support/files.hpp"
#include "workloads/ttm/host/host.hpp"

namespace hone {
namespace {

/// Takes text in pieces, since all of Y's could outgrow memory. A file appears only once it is
/// whole. A pipe or a device is written as it is.
class TnsOutput {
 public:
  explicit TnsOutput(const std::string& path) : path_(path), file_(nullptr, gzclose) {
    namespace fs = std::filesystem;
    std::error_code ignored;
    if (!fs::exists(path, ignored) || fs::is_regular_file(path, ignored)) {
      detail::prepare_folder_of(path);
      target_ = fs::is_symlink(path, ignored) ? fs::weakly_canonical(path, ignored).string() : path;
      temporary_ = fmt::format("{}.{}.tmp", target_, gettid());
    }
    file_.reset(gzopen((temporary_.empty() ? path : temporary_).c_str(),
                       path.ends_with(".gz") ? "wbe" : "wbeT"));
    if (!file_) throw UsageError(failure());
  }
  TnsOutput(const TnsOutput&) = delete;
  TnsOutput& operator=(const TnsOutput&) = delete;
  ~TnsOutput() {
    if (!temporary_.empty()) unlink(temporary_.c_str());
  }

  void write(std::string_view text) {
    if (gzfwrite(text.data(), 1, text.size(), file_.get()) != text.size()) throw Error(failure());
  }

  void finish() {
    if (gzclose(file_.release()) != Z_OK) throw Error(failure());
    if (!temporary_.empty() && rename(temporary_.c_str(), target_.c_str()) != 0) {
      throw Error(failure());
    }
    temporary_.clear();
  }

 private:
  [[nodiscard]] std::string failure() const {
    return fmt::format("{}: cannot be written: {}", path_, detail::system_error_text());
  }

  std::string path_, target_, temporary_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
};

/// The shortest text that gives the number back. A point keeps a value from looking like an index.
template <class Number>
void append_number(std::string& text, Number number, char after) {
  std::array<char, 32> digits;
  const std::string_view own(digits.data(),
                             std::to_chars(digits.begin(), digits.end(), number).ptr);
  text += own;
  if (std::is_floating_point_v<Number> && own.find_first_not_of("-0123456789") > own.size()) {
    text += ".0";
  }
  text += after;
}

}  // namespace

template <class T>
void write_tns(const std::string& path, const Fibres<T>& fibres, int rank,
               std::type_identity_t<std::span<const T>> y) {
  detail::check_mode(fibres.sizes, fibres.mode);
  const std::int64_t others = std::ssize(fibres.sizes) - 1;
  if (std::ssize(y) != fibres.count() * rank ||
      std::ssize(fibres.coordinates) != fibres.count() * others) {
    throw UsageError(
        fmt::format("{} fibres need {} values and {} coordinates each; found {} and {} in all",
                    fibres.count(), rank, others, y.size(), fibres.coordinates.size()));
  }
  TnsOutput output(path);
  std::string text, before, after;
  for (std::int64_t fibre = 0; fibre < fibres.count(); ++fibre) {
    before.clear();
    after.clear();
    for (int i = 0; i < others; ++i) {
      append_number(i < fibres.mode ? before : after, fibres.coordinates[fibre * others + i] + 1L,
                    ' ');
    }
    for (int column = 0; column < rank; ++column) {
      const T value = y[fibre * rank + column];
      if (value == 0) continue;
      text += before;
      append_number(text, column + 1, ' ');
      text += after;
      append_number(text, value, '\n');
    }
    if (text.size() < 1 << 20) continue;
    output.write(text);
    text.clear();
  }
  output.write(text);
  output.finish();
}

template void write_tns(const std::string&, const Fibres<float>&, int, std::span<const float>);
template void write_tns(const std::string&, const Fibres<double>&, int, std::span<const double>);

}  // namespace hone
