// Reads a .tns file: has all cores parse its entries, and joins them.

#include <fmt/format.h>

#include <numeric>

#include "support/parallel.hpp"
#include "workloads/input/text_file.hpp"
#include "workloads/ttm/host/tns_start.hpp"

namespace hone {
namespace detail {
namespace {

constexpr std::int64_t least_run_bytes = 64 << 10;

template <class T>
class TnsReader {
  using Last = TnsColumns::Last;

 public:
  TnsReader(const std::string& name, const TnsForm& asked) : name_(name), start_(name, asked) {}

  SparseTensor<T> read(const Lines& lines) {
    std::string_view text = without_byte_order_mark(lines(), name_);
    std::int64_t number = 0;
    for (bool needs_more = true; needs_more && !text.empty();) {
      needs_more = start_.add(take_line(text), ++number);
      if (text.empty()) text = lines();
    }
    const std::span<const TnsStart::Line> entries = start_.settle();
    form = start_.form;
    columns_ = start_.columns;
    for (const TnsStart::Line& line : entries) {
      lines_ = line.number - 1;
      parse_runs(line.text);
    }
    for (lines_ = number; !text.empty(); text = lines()) parse_runs(text);
    if (start_.stated_entries.value_or(count_) != count_) {
      fail(start_.stated_entries_line,
           fmt::format("the header promises {} entries, and there are {}", *start_.stated_entries,
                       count_));
    }
    SparseTensor<T> tensor = assemble();
    if (start_.mirror != Banner::Mirror::none) add_mirror_images(tensor);
    return tensor;
  }

  TnsForm form;

 private:
  struct Run {
    TnsEntries<T> entries;
    /// The lines before it.
    std::int64_t lines = 0;
  };

  [[noreturn]] void fail(std::int64_t line, const std::string& what) const {
    start_.fail(line, what);
  }

  void parse_runs(std::string_view text) {
    const auto count =
        std::clamp<std::int64_t>(std::ssize(text) / least_run_bytes, 1, core_count());
    std::vector<std::string_view> parts;
    for (auto left = count; left > 0; --left) {
      const std::size_t end = left > 1 ? text.find('\n', text.size() / left) : text.size();
      parts.push_back(text.substr(0, std::min(end, text.size()) + 1));
      text.remove_prefix(parts.back().size());
    }
    const std::size_t first = runs_.size();
    runs_.resize(first + count);
    parallel_for(count, [&](std::int64_t begin, std::int64_t end) {
      for (auto i = begin; i < end; ++i) {
        // Apart from its neighbours, with whose ends it would share cache lines.
        TnsEntries<T> own;
        own.parse(parts[i], columns_);
        runs_[first + i].entries = std::move(own);
      }
    });
    for (Run& run : std::span(runs_).subspan(first)) {
      run.lines = std::exchange(lines_, lines_ + run.entries.lines);
      count_ += run.entries.count;
      if (!run.entries.error.empty()) fail(lines_, run.entries.error);
      if (count_ > max_tensor_size) {
        fail(lines_, fmt::format("there are more than the limit of {} entries", max_tensor_size));
      }
      if (columns_.last == Last::either && std::ssize(run.entries.last) < run.entries.count) {
        form.values = true;
      }
    }
    if (form.values == true) columns_.last = Last::value;
  }

  [[nodiscard]] std::int64_t largest(int column) const {
    std::int64_t most = 0;
    for (const Run& run : runs_) most = std::max(most, run.entries.columns[column].largest);
    return most;
  }

  /// Whole values are counts or scores, and mostly small. A knowledge graph's last column is spread
  /// over the same long list of entities as another of its columns.
  [[nodiscard]] bool last_column_looks_like_indices() const {
    const int final = columns_.count - 1;
    const std::int64_t most = largest(final);
    double sum = 0;
    for (const Run& run : runs_) {
      sum = std::accumulate(run.entries.last.begin(), run.entries.last.end(), sum);
    }
    bool has_twin = false;
    for (int column = 0; column < final; ++column) {
      has_twin |= 50 * std::abs(largest(column) - most) <= most;
    }
    return count_ >= 100 && most > 1000 && has_twin && 10 * sum >= double(most * count_);
  }

  /// The first such line among the indices, or 0.
  std::int64_t first_line(std::int64_t TnsEntries<T>::Column::* which, int order) const {
    for (const Run& run : runs_) {
      std::int64_t least = 0;
      for (int column = 0; column < order; ++column) {
        const std::int64_t line = run.entries.columns[column].*which;
        if (line > 0 && (least == 0 || line < least)) least = line;
      }
      if (least > 0) return run.lines + least;
    }
    return 0;
  }

  void choose_base(int order) {
    const std::int64_t zero = first_line(&TnsEntries<T>::Column::zero_line, order);
    const std::int64_t size = first_line(&TnsEntries<T>::Column::size_line, order);
    if (!form.index_base) form.index_base = zero > 0 ? 0 : 1;
    if (form.index_base == 1 && zero > 0) fail(zero, "an index is 0, but they count from 1");
    if (form.index_base == 0 && size > 0) {
      fail(size, fmt::format("an index equals its mode's size, but they count from 0{}",
                             zero > 0 ? fmt::format(", as on line {}", zero) : ""));
    }
  }

  SparseTensor<T> assemble() {
    if (!form.values) form.values = count_ > 0 && !last_column_looks_like_indices();
    const int leading = columns_.count - 1, order = *form.values ? leading : columns_.count;
    choose_base(order);
    const std::int32_t base = *form.index_base;
    SparseTensor<T> tensor;
    for (int mode = 0; mode < std::max(order, start_.stated_order); ++mode) {
      tensor.sizes.push_back(
          std::int32_t(start_.stated_order > 0 ? columns_.sizes[mode] : largest(mode) + 1 - base));
    }
    tensor.indices.reserve(count_ * order);
    tensor.values.reserve(count_);
    for (Run& run : runs_) {
      // Each run is freed as the tensor grows into its memory.
      const TnsEntries<T> own = std::move(run.entries);
      const std::size_t before = tensor.values.size();
      tensor.values.resize(before + own.count, T{1});
      tensor.indices.resize(tensor.values.size() * order);
      if (*form.values) std::ranges::copy(own.values, tensor.values.begin() + before);
      std::int32_t* next = tensor.indices.data() + before * order;
      for (std::int64_t i = 0; i < own.count; ++i) {
        for (int mode = 0; mode < leading; ++mode) *next++ = own.leading[i * leading + mode] - base;
        if (order > leading) *next++ = own.last[i] - base;
      }
    }
    return tensor;
  }

  void add_mirror_images(SparseTensor<T>& matrix) const {
    for (std::int64_t i = 0; i < count_; ++i) {
      const std::int32_t row = matrix.indices[2 * i], column = matrix.indices[2 * i + 1];
      if (row == column) continue;
      const T value = matrix.values[i];
      matrix.indices.insert(matrix.indices.end(), {column, row});
      matrix.values.push_back(start_.mirror == Banner::Mirror::same ? value : -value);
    }
  }

  const std::string& name_;
  TnsStart start_;
  TnsColumns columns_;
  std::vector<Run> runs_;
  std::int64_t lines_ = 0, count_ = 0;
};

}  // namespace

template <class T>
SparseTensor<T> parse_tns(const Lines& lines, const std::string& name, const TnsForm& form,
                          TnsForm* taken) {
  TnsReader<T> reader(name, form);
  SparseTensor<T> tensor = reader.read(lines);
  if (taken != nullptr) *taken = reader.form;
  return tensor;
}

template SparseTensor<float> parse_tns(const Lines&, const std::string&, const TnsForm&, TnsForm*);
template SparseTensor<double> parse_tns(const Lines&, const std::string&, const TnsForm&, TnsForm*);

}  // namespace detail

template <class T>
SparseTensor<T> read_tns(const std::string& path, const TnsForm& form, TnsForm* taken) {
  detail::TextFile file(path);
  return detail::parse_tns<T>([&] { return file.next(); }, path, form, taken);
}

template SparseTensor<float> read_tns(const std::string&, const TnsForm&, TnsForm*);
template SparseTensor<double> read_tns(const std::string&, const TnsForm&, TnsForm*);

}  // namespace hone
