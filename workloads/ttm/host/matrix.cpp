// Reads the dense matrix.

#include <fmt/format.h>

#include "support/csv.hpp"
#include "support/reading.hpp"
#include "workloads/input/text_file.hpp"
#include "workloads/ttm/host/banner.hpp"
#include "workloads/ttm/host/data_line.hpp"
#include "workloads/ttm/host/tns_entries.hpp"

namespace hone::detail {
namespace {

template <class T>
class MatrixReader {
 public:
  /// Throws UsageError with the cause alone.
  void add_line(std::string_view line) {
    if (matrix_.rows == 0 && !is_by_columns_ && read_banner(line, Wanted::matrix))
      is_by_columns_ = true;
    line = data_of(line);
    if (line.empty()) return;
    if (is_by_columns_)
      return matrix_.rows == 0 ? set_sizes(fields_of(line)) : add(fields_of(line));
    // A line has commas or blanks between its numbers, not both, so a decimal comma is refused.
    if (line.find(',') == std::string_view::npos) return add_row(fields_of(line));
    const std::vector<CsvRow> cells = parse_csv(line, ',');
    // A spreadsheet may save empty rows after the last.
    if (cells.empty()) {
      has_empty_row_ = true;
    } else {
      add_row(cells.front().cells);
    }
  }

  DenseMatrix<T> finish() && {
    const auto& [rows, columns, values] = matrix_;
    if (rows == 0) throw UsageError("has no rows");
    if (!is_by_columns_) return std::move(matrix_);
    if (std::ssize(values) != rows * columns) {
      throw UsageError(fmt::format("the header promises {} x {} numbers, and there are {}", rows,
                                   columns, values.size()));
    }
    DenseMatrix<T> by_rows = matrix_;
    for (std::int64_t i = 0; i < std::ssize(values); ++i)
      by_rows.values[i % rows * columns + i / rows] = values[i];
    return by_rows;
  }

 private:
  void set_sizes(const std::vector<std::string_view>& fields) {
    const std::int64_t rows = parse_count(fields.front()).value_or(0);
    const std::int64_t columns = parse_count(fields.back()).value_or(0);
    if (fields.size() != 2 || rows < 1 || rows > max_tensor_size || columns < 1 ||
        columns > max_rank) {
      throw UsageError(
          fmt::format("expected the numbers of rows, from 1 to {}, and of columns, from 1 to {}",
                      max_tensor_size, max_rank));
    }
    matrix_.rows = rows;
    matrix_.columns = int(columns);
  }

  void add_row(const auto& fields) {
    if (has_empty_row_) throw UsageError("a row before this one has empty cells alone");
    if (matrix_.rows++ == 0) matrix_.columns = int(std::min<std::size_t>(fields.size(), max_rank));
    if (std::ssize(fields) != matrix_.columns) {
      throw UsageError(fmt::format("expected {} numbers, {}, found {}", matrix_.columns,
                                   matrix_.rows == 1 ? "at most" : "as in the first row",
                                   fields.size()));
    }
    add(fields);
  }

  void add(const auto& fields) {
    for (const std::string_view field : fields) {
      const std::optional<T> value = parse_real<T>(field);
      if (!value) {
        throw UsageError(fmt::format("expected a finite {} number, found {}", to_string(type_of<T>),
                                     in_quotes(field)));
      }
      matrix_.values.push_back(*value);
    }
  }

  DenseMatrix<T> matrix_;
  /// Matrix Market has a line of sizes, and then one column after another.
  bool is_by_columns_ = false;
  bool has_empty_row_ = false;
};

}  // namespace

template <class T>
DenseMatrix<T> parse_matrix(const Lines& lines, const std::string& name) {
  MatrixReader<T> reader;
  std::int64_t number = 0;
  for (std::string_view text = without_byte_order_mark(lines(), name); !text.empty();
       text = lines()) {
    while (!text.empty()) {
      ++number;
      const std::string_view line = take_line(text);
      try {
        reader.add_line(line);
      } catch (const UsageError& error) {
        throw UsageError(
            fmt::format("{}:{}: {}{}", name, number, error.what(), punctuation_hint(line, true)));
      }
    }
  }
  return reading(name, [&] { return std::move(reader).finish(); });
}

template <class T>
DenseMatrix<T> read_matrix(const std::string& path) {
  TextFile file(path);
  return parse_matrix<T>([&] { return file.next(); }, path);
}

template DenseMatrix<float> parse_matrix(const Lines&, const std::string&);
template DenseMatrix<double> parse_matrix(const Lines&, const std::string&);
template DenseMatrix<float> read_matrix(const std::string&);
template DenseMatrix<double> read_matrix(const std::string&);

}  // namespace hone::detail
