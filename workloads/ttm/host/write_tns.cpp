#include <fcntl.h>
#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "support/file_kind.hpp"
#include "support/output_file.hpp"
#include "workloads/ttm/host/host.hpp"

namespace hone {
namespace {

/// Takes text in pieces, since all of Y's could outgrow memory.
class TnsOutput {
 public:
  explicit TnsOutput(const std::string& path)
      : path_(path),
        output_(path),
        file_(gzdopen(fcntl(output_.descriptor(), F_DUPFD_CLOEXEC, 0),
                      path.ends_with(".gz") ? "wb" : "wbT"),
              gzclose) {
    if (!file_) throw Error(detail::write_failure(path_));
  }

  void write(std::string_view text) {
    if (gzfwrite(text.data(), 1, text.size(), file_.get()) != text.size())
      throw Error(detail::write_failure(path_));
  }

  void finish() {
    if (gzclose(file_.release()) != Z_OK) throw Error(detail::write_failure(path_));
    output_.finish();
  }

 private:
  std::string path_;
  detail::OutputFile output_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
};

/// The number of entries. Throws UsageError if `read_tns` would refuse them.
template <class T>
std::int64_t count_entries(const std::string& path, std::span<const T> y) {
  const auto bad = std::ranges::find_if(y, [](T value) { return !std::isfinite(value); });
  if (bad != y.end()) {
    throw UsageError(
        fmt::format("{}: is not written: y[{}] is {}, and a tensor's values are finite", path,
                    bad - y.begin(), *bad));
  }
  const std::int64_t entries = std::ssize(y) - std::ranges::count(y, T{0});
  if (entries <= detail::max_tensor_size) return entries;
  throw UsageError(fmt::format("{}: is not written: {} entries are above the limit of {}", path,
                               entries, detail::max_tensor_size));
}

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
  std::string text, before, after;
  // A file without an entry has no order, and cannot be read.
  if (count_entries(path, y) == 0) {
    for (int i = 0; i <= others; ++i) text += "1 ";
    text += "0.0\n";
  }
  detail::check_may_replace(path, detail::FileKind::gzip);
  TnsOutput output(path);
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
