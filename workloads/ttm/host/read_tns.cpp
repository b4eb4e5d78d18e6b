// Reads a .tns file: works out its form, and has all cores parse its entries.

#include <fmt/core.h>

#include <numeric>

#include "support/parallel.hpp"
#include "workloads/input/text_file.hpp"
#include "workloads/ttm/host/tns_entries.hpp"

namespace hone {
namespace detail {
namespace {

/// The lines of a header and of the first entry tell the form.
constexpr std::size_t telling_lines = 3;
constexpr std::int64_t least_run_bytes = 64 << 10;

template <class T>
class TnsReader {
  using Last = TnsColumns::Last;

 public:
  TnsReader(const std::string& name, const TnsForm& asked) : form(asked), name_(name) {
    if (form.index_base.value_or(0) != 0 && form.index_base != 1) {
      throw UsageError(fmt::format("indices count from 0 or 1, not {}", *form.index_base));
    }
    columns_.sizes.fill(max_tensor_size);
  }

  SparseTensor<T> read(const Lines& lines) {
    std::string_view text = without_byte_order_mark(lines(), name_);
    std::int64_t number = 0;
    std::vector<Line> first;
    while (first.size() < telling_lines && !text.empty()) {
      Line line{std::string(take_line(text)), ++number};
      line.fields = std::ssize(fields_of(line.text));
      if (line.fields > 0) first.push_back(std::move(line));
      if (text.empty()) text = lines();
    }
    if (first.empty()) throw UsageError(fmt::format("{}: has no entries", name_));
    const std::span<const Line> entries = std::span(first).subspan(read_header(first));
    if (!entries.empty()) choose_columns(entries.front());
    for (const Line& line : entries) {
      lines_ = line.number - 1;
      parse_runs(line.text);
    }
    for (lines_ = number; !text.empty(); text = lines()) parse_runs(text);
    if (stated_entries_ && *stated_entries_ != count_) {
      fail(first.front().number, fmt::format("the header promises {} entries, and there are {}",
                                             *stated_entries_, count_));
    }
    return assemble();
  }

  TnsForm form;

 private:
  struct Line {
    std::string text;
    std::int64_t number = 0, fields = 0;
  };
  struct Run {
    TnsEntries<T> entries;
    /// The lines before it.
    std::int64_t lines = 0;
  };

  [[noreturn]] void fail(std::int64_t line, const std::string& what) const {
    throw UsageError(fmt::format("{}:{}: {}{}", name_, line, what, guess_));
  }

  std::int64_t header_number(const Line& line, std::int64_t field, std::string_view what,
                             std::int64_t least, std::int64_t most) const {
    const std::string_view text = fields_of(line.text)[field];
    const std::optional<std::int64_t> number = parse_count(text);
    if (number && *number >= least && *number <= most) return *number;
    fail(line.number, fmt::format("expected a header's {}, from {} to {}, found {}", what, least,
                                  most, in_quotes(text)));
  }

  /// Returns its number of lines. It is the order, perhaps with the number of entries, and then the
  /// sizes; or one line of sizes, perhaps with the number of entries.
  std::size_t read_header(const std::vector<Line>& first) {
    const Line& top = first.front();
    const auto fields = [&](std::size_t i) { return i < first.size() ? first[i].fields : 0; };
    const bool order_first =
        top.fields == 1 || (top.fields == 2 && parse_count(fields_of(top.text)[0]) == fields(1) &&
                            (fields(1) > 2 || fields(2) == 3 || form.header == true));
    if (!form.header && !order_first && fields(1) == top.fields + 1) {
      guess_ = fmt::format(" (line {} is a field short, so it was taken as a header)", top.number);
    }
    if (!form.header) form.header = order_first || !guess_.empty();
    if (!*form.header) return 0;

    std::int64_t order = top.fields;
    if (order_first) {
      order = header_number(top, 0, "order", 2, max_order);
      if (fields(1) != order) {
        fail(first[std::min<std::size_t>(first.size() - 1, 1)].number,
             fmt::format("expected the {} sizes of the header, found {}", order, fields(1)));
      }
    } else if (fields(1) == top.fields && top.fields > 2 && form.values != false) {
      --order;
    }
    if (order > max_order) fail(top.number, too_many_modes(order));
    if (top.fields == (order_first ? 2 : order + 1)) {
      stated_entries_ = header_number(top, top.fields - 1, "number of entries", 0, max_tensor_size);
    }
    for (int mode = 0; mode < order; ++mode) {
      columns_.sizes[mode] =
          header_number(first[order_first ? 1 : 0], mode, "size", 1, max_tensor_size);
    }
    columns_.count = stated_order_ = int(order);
    columns_.last = Last::index;
    return order_first ? 2 : 1;
  }

  static std::string too_many_modes(std::int64_t order) {
    return fmt::format("the order is {}; valid orders are 2 to {}", order, max_order);
  }

  void choose_columns(const Line& entry) {
    if (stated_order_ > 0) {
      form.values = form.values.value_or(entry.fields != stated_order_);
      columns_.count = stated_order_ + int{*form.values};
    } else {
      if (!form.values && entry.fields <= 2) form.values = false;
      // A first value that no index could be settles it, and makes for clearer messages.
      const bool is_whole =
          fields_of(entry.text).back().find_first_not_of("0123456789") == std::string_view::npos;
      if (!form.values && (entry.fields > max_order || !is_whole)) form.values = true;
      const std::int64_t order = entry.fields - int{form.values.value_or(false)};
      if (order < 2 || order > max_order) fail(entry.number, too_many_modes(order));
      columns_.count = int(entry.fields);
    }
    columns_.last = !form.values ? Last::either : *form.values ? Last::value : Last::index;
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
    for (int mode = 0; mode < std::max(order, stated_order_); ++mode) {
      tensor.sizes.push_back(
          std::int32_t(stated_order_ > 0 ? columns_.sizes[mode] : largest(mode) + 1 - base));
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

  const std::string& name_;
  /// For messages: a reading that may be the real cause of an error.
  std::string guess_;
  TnsColumns columns_;
  int stated_order_ = 0;
  std::optional<std::int64_t> stated_entries_;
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
