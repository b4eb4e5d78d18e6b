#include "tuner/t1/lexer.hpp"

#include <fmt/format.h>

#include <array>
#include <charconv>

#include "hone/dsl/error.hpp"
#include "support/text.hpp"

namespace hone::t1 {
namespace {

/// Letters, digits and dots, and in a decimal number the sign of an exponent.
std::size_t run_length(std::string_view text, bool is_decimal) {
  std::size_t size = 0;
  for (; size < text.size(); ++size) {
    const char c = text[size];
    const bool is_exponent_sign =
        is_decimal && size > 0 && (c == '+' || c == '-') && (text[size - 1] | 0x20) == 'e';
    if (!detail::is_word_character(c) && c != '.' && !is_exponent_sign) break;
  }
  return size;
}

int base_of(std::string_view number) {
  const std::string prefix = detail::lower(number.substr(0, 2));
  return prefix == "0x" ? 16 : prefix == "0o" ? 8 : prefix == "0b" ? 2 : 10;
}

Setting number_of(std::string_view spelling) {
  const int base = base_of(spelling);
  std::string digits(spelling.substr(base == 10 ? 0 : 2));
  std::erase(digits, '_');
  const char* const end = digits.data() + digits.size();
  std::int64_t integer = 0;
  double real = 0;
  const bool is_real = base == 10 && digits.find_first_of(".eE") != std::string::npos;
  const auto [stop, error] = is_real ? std::from_chars(digits.data(), end, real)
                                     : std::from_chars(digits.data(), end, integer, base);
  if (error == std::errc::result_out_of_range)
    throw UsageError(fmt::format("{} is past the limit of 64 bits", spelling));
  // C would read 010 as 8, so Python refuses it.
  const bool is_ambiguous = !is_real && base == 10 && digits.starts_with('0') && integer != 0;
  if (error != std::errc() || stop != end || is_ambiguous)
    throw UsageError(fmt::format("'{}' is not a number", spelling));
  return is_real ? Setting(real) : Setting(integer);
}

Token string_token(std::string_view text) {
  std::string value;
  for (std::size_t i = 1; i < text.size(); ++i) {
    if (text[i] == text[0]) return {Token::Kind::literal, text.substr(0, i + 1), 0, value};
    const bool is_escaped = text[i] == '\\';
    if (is_escaped) ++i;
    if (is_escaped &&
        (i == text.size() || std::string_view("\\'\"").find(text[i]) == std::string_view::npos)) {
      throw UsageError(
          "a backslash in a string may only stand before a quote or another backslash");
    }
    value += text[i];
  }
  throw UsageError("a string is not closed");
}

Token first_token(std::string_view text) {
  if (text[0] == '\'' || text[0] == '"') return string_token(text);
  if (detail::is_digit(text[0]) ||
      (text[0] == '.' && text.size() > 1 && detail::is_digit(text[1]))) {
    const std::string_view spelling = text.substr(0, run_length(text, base_of(text) == 10));
    return {Token::Kind::literal, spelling, 0, number_of(spelling)};
  }
  if (detail::is_letter(text[0]) || text[0] == '_')
    return {Token::Kind::word, text.substr(0, run_length(text, false))};
  for (const std::string_view sign : {"**", "//", "<<", ">>", "<=", ">=", "==", "!="}) {
    if (text.starts_with(sign)) return {Token::Kind::sign, text.substr(0, 2)};
  }
  if (text.starts_with("&&") || text.starts_with("||"))
    throw UsageError("this is Python: write 'and' and 'or'");
  if (std::string_view("+-*/%&|^~<>()[],:").find(text[0]) != std::string_view::npos)
    return {Token::Kind::sign, text.substr(0, 1)};
  throw UsageError(
      text[0] > ' ' && text[0] <= '~'
          ? fmt::format("unexpected '{}'", text[0])
          : fmt::format("unexpected byte {:#04x}", static_cast<unsigned char>(text[0])));
}

}  // namespace

std::vector<Token> tokens_of(std::string_view text) {
  std::vector<Token> tokens;
  for (std::size_t at = 0; (at = text.find_first_not_of(" \t\r\n", at)) != std::string_view::npos;
       at += tokens.back().text.size()) {
    try {
      tokens.emplace_back(first_token(text.substr(at))).column = at + 1;
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("at character {}: {}", at + 1, error.what()));
    }
  }
  tokens.push_back({Token::Kind::end, "", text.size() + 1});
  return tokens;
}

}  // namespace hone::t1
