#include "workloads/ttm/host/data_line.hpp"

#include <array>

#include "support/text.hpp"

namespace hone::detail {
namespace {

constexpr std::string_view between_fields = " \t,;\"";

bool is_capital(char c) { return c >= 'A' && c <= 'Z'; }

/// In any language, most are capitals and end in ! or ?.
bool is_spreadsheet_error(std::string_view word) {
  constexpr std::array others = {"#n/a", "#na", "#nv", "#n/d", "#n/b", "#n/v", "#getting_data"};
  if (std::ranges::count(others, lower(word)) > 0) return true;
  const auto is_small = [](char c) { return is_letter(c) && !is_capital(c); };
  return word.size() > 3 && (word.ends_with('!') || word.ends_with('?')) &&
         std::ranges::none_of(word, is_small);
}

/// `before` ends where the mark that starts `rest` begins.
bool is_part_of_value(std::string_view before, std::string_view rest) {
  const std::string_view word = rest.substr(0, rest.find_first_of(between_fields));
  const std::string_view after = rest.substr(word.size());
  const std::size_t next = after.find_first_not_of(between_fields);
  const bool prose_follows = next != std::string_view::npos && is_letter(after[next]);
  const char previous = before.empty() ? ' ' : before.back();
  if (word.starts_with('%')) return word == "%" && is_digit(previous) && !prose_follows;
  if (previous == '.' && word.size() > 1 && is_capital(word[1])) return true;
  // A number that is too wide for its column is shown, and may be saved, as a row of marks.
  if (word.find_first_not_of('#') == std::string_view::npos)
    return word.size() > 2 && after.find_first_of(",;\t") == 0 && !prose_follows;
  return is_spreadsheet_error(word) && !prose_follows;
}

/// Whether a field such as 2,5 stands between blanks, semicolons or quotes.
bool has_decimal_comma(std::string_view line) {
  constexpr std::string_view others = " \t;\"";
  if (line.find_first_of(others) == std::string_view::npos ||
      line.find('.') != std::string_view::npos)
    return false;
  while (!line.empty()) {
    const std::string_view field = line.substr(0, line.find_first_of(others));
    line.remove_prefix(std::min(field.size() + 1, line.size()));
    const std::size_t comma = field.find(',');
    if (comma != std::string_view::npos && comma == field.rfind(',') && comma > 0 &&
        comma + 1 < field.size() && is_digit(field[comma - 1]) && is_digit(field[comma + 1]))
      return true;
  }
  return false;
}

}  // namespace

std::string_view data_of(std::string_view line) {
  std::size_t mark = line.find_first_of("#%");
  while (mark != std::string_view::npos &&
         is_part_of_value(line.substr(0, mark), line.substr(mark)))
    mark = line.find_first_of("#%", line.find_first_of(between_fields, mark));
  return trim(line.substr(0, mark));
}

std::string punctuation_hint(std::string_view line, bool may_have_commas) {
  line = data_of(line);
  const char* wanted = may_have_commas ? "blanks or commas" : "blanks";
  const bool has_semicolon = line.find(';') != std::string_view::npos;
  std::string hint;
  if (has_semicolon)
    hint = std::string("; the line has a semicolon, and numbers need ") + wanted + " between them";
  if (has_decimal_comma(line)) return hint + "; a decimal comma must be saved as a point";
  if (!has_semicolon && !may_have_commas && line.find(',') != std::string_view::npos)
    return "; the line has a comma, and numbers need blanks between them";
  return hint;
}

}  // namespace hone::detail
