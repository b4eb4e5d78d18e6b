#include "workloads/ttm/host/tns_entries.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "support/text.hpp"
#include "workloads/input/text_file.hpp"
#include "workloads/ttm/host/data_line.hpp"

namespace hone::detail {
namespace {

bool is_blank(char c) { return c == ' ' || c == '\t'; }

/// Up to 10 digits. The text ends with a line's end, which stops every loop here.
std::int64_t take_digits(const char*& next) {
  std::int64_t number = 0;
  for (int digits = 0; digits < 10 && is_digit(*next); ++digits) {
    number = 10 * number + (*next++ - '0');
  }
  return number;
}

std::size_t line_feeds(std::string_view text) {
  std::size_t count = 0;
  for (auto at = text.find('\n'); at < text.size(); at = text.find('\n', at + 1)) ++count;
  return count;
}

std::string expected_fields(const TnsColumns& form) {
  switch (form.last) {
    case TnsColumns::Last::value: return fmt::format("{} indices and a value", form.count - 1);
    case TnsColumns::Last::index: return fmt::format("{} indices", form.count);
    default: return fmt::format("{} fields, as in the first entry", form.count);
  }
}

}  // namespace

std::optional<std::int64_t> parse_count(std::string_view field) {
  const std::optional<double> number = parse_real<double>(field);
  if (!number || *number < 0 || *number > 0x1p53 || *number != std::floor(*number)) {
    return std::nullopt;
  }
  return static_cast<std::int64_t>(*number);
}

std::vector<std::string_view> fields_of(std::string_view line) {
  std::vector<std::string_view> fields;
  line = data_of(line);
  while (!line.empty()) fields.push_back(take_field(line));
  return fields;
}

template <class T>
void TnsEntries<T>::parse(std::string_view text, const TnsColumns& form) {
  const bool ends_in_newline = text.ends_with('\n') || text.ends_with('\r');
  // The quick path may not be given a last line that has no end.
  const std::size_t unended = ends_in_newline ? 0 : text.size() - (text.find_last_of("\r\n") + 1);
  const std::size_t expected = std::min(line_feeds(text) + 1, text.size() / (2 * form.count - 1));
  leading.reserve(expected * (form.count - 1));
  if (form.last != TnsColumns::Last::index) values.reserve(expected);
  if (form.last != TnsColumns::Last::value) last.reserve(expected);
  while (!text.empty() && error.empty()) {
    ++lines;
    if (text.size() > unended && parse_plain(text, form)) continue;
    const std::string_view line = take_line(text);
    parse_line(line, form);
    if (!error.empty()) error += punctuation_hint(line, false);
  }
}

template <class T>
void TnsEntries<T>::note_index(int column, std::int64_t index, const TnsColumns& form) {
  Column& own = columns[column];
  own.largest = std::max(own.largest, index);
  if (index == 0 && own.zero_line == 0) own.zero_line = lines;
  if (index == form.sizes[column] && own.size_line == 0) own.size_line = lines;
}

/// Takes a line of nothing but valid numbers in their usual spelling. Otherwise it changes nothing.
template <class T>
bool TnsEntries<T>::parse_plain(std::string_view& text, const TnsColumns& form) {
  const int final = form.count - 1;
  const char* next = text.data();
  std::array<std::int64_t, max_order + 1> indices;
  for (int column = 0; column < final; ++column) {
    while (is_blank(*next)) ++next;
    indices[column] = take_digits(next);
    if (!is_blank(*next) || indices[column] > form.sizes[column]) return false;
  }
  while (is_blank(*next)) ++next;
  const char* start = next;
  indices[final] = take_digits(next);
  const bool is_index = next != start && (is_blank(*next) || *next == '\n' || *next == '\r') &&
                        indices[final] <= form.sizes[final];
  T value = static_cast<T>(indices[final]);
  if (!is_index) {
    const auto [stop, failure] = std::from_chars(start, text.data() + text.size(), value);
    if (form.last == TnsColumns::Last::index || failure != std::errc{} || !std::isfinite(value)) {
      return false;
    }
    next = stop;
  }
  while (is_blank(*next)) ++next;
  if (*next != '\n' && *next != '\r') return false;
  text.remove_prefix(next - text.data());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);

  for (int column = 0; column < final; ++column) {
    note_index(column, indices[column], form);
    leading.push_back(std::int32_t(indices[column]));
  }
  if (form.last != TnsColumns::Last::index) values.push_back(value);
  if (form.last != TnsColumns::Last::value && is_index) {
    note_index(final, indices[final], form);
    last.push_back(std::int32_t(indices[final]));
  }
  ++count;
  return true;
}

template <class T>
void TnsEntries<T>::parse_line(std::string_view line, const TnsColumns& form) {
  const std::vector<std::string_view> fields = fields_of(line);
  if (fields.empty()) return;
  if (std::ssize(fields) != form.count) {
    error = fmt::format("expected {}, found {} field{}", expected_fields(form), fields.size(),
                        fields.size() == 1 ? "" : "s");
    return;
  }
  const int final = form.count - 1;
  for (int column = 0; column < final + int{form.last == TnsColumns::Last::index}; ++column) {
    const std::optional<std::int64_t> index = parse_count(fields[column]);
    if (!index || *index > form.sizes[column]) {
      error = fmt::format("expected an index of mode {}, a whole number up to {}, found {}", column,
                          form.sizes[column], in_quotes(fields[column]));
      return;
    }
    note_index(column, *index, form);
    (column < final ? leading : last).push_back(std::int32_t(*index));
  }
  if (form.last != TnsColumns::Last::index) {
    const std::optional<T> value = parse_real<T>(fields[final]);
    if (!value) {
      error = fmt::format("expected a value, a finite {} number, found {}", to_string(type_of<T>),
                          in_quotes(fields[final]));
      return;
    }
    values.push_back(*value);
  }
  if (form.last == TnsColumns::Last::either && std::ranges::all_of(fields[final], is_digit)) {
    if (const auto index = parse_count(fields[final]); index && *index <= form.sizes[final]) {
      note_index(final, *index, form);
      last.push_back(std::int32_t(*index));
    }
  }
  ++count;
}

template struct TnsEntries<float>;
template struct TnsEntries<double>;

}  // namespace hone::detail
