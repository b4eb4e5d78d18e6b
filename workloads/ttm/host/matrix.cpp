// Reads the dense matrix.

#include <fmt/core.h>

#include "support/text.hpp"
#include "workloads/input/text_file.hpp"
#include "workloads/ttm/host/tns_entries.hpp"

namespace hone::detail {

template <class T>
DenseMatrix<T> parse_matrix(const Lines& lines, const std::string& name) {
  DenseMatrix<T> matrix;
  std::int64_t number = 0;
  const auto refuse = [&](const std::string& what) {
    return UsageError(fmt::format("{}:{}: {}", name, number, what));
  };
  const auto add_row = [&](const auto& fields) {
    if (matrix.rows++ == 0) matrix.columns = int(std::min<std::size_t>(fields.size(), max_rank));
    if (std::ssize(fields) != matrix.columns) {
      throw refuse(fmt::format("expected {} numbers, {}, found {}", matrix.columns,
                               matrix.rows == 1 ? "at most" : "as in the first row",
                               fields.size()));
    }
    for (const std::string_view field : fields) {
      const std::optional<T> value = parse_real<T>(field);
      if (!value) {
        throw refuse(fmt::format("expected a finite {} number, found {}", to_string(type_of<T>),
                                 in_quotes(field)));
      }
      matrix.values.push_back(*value);
    }
  };
  for (std::string_view text = without_byte_order_mark(lines(), name); !text.empty();
       text = lines()) {
    while (!text.empty()) {
      ++number;
      const std::string_view line = without_comment(take_line(text));
      // A line has commas or blanks between its numbers, not both, so a decimal comma is refused.
      if (line.find(',') != std::string_view::npos) {
        add_row(split(line, ','));
      } else if (!line.empty()) {
        add_row(fields_of(line));
      }
    }
  }
  if (matrix.rows == 0) throw UsageError(fmt::format("{}: has no rows", name));
  return matrix;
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
