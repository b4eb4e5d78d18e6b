#include "hone/dsl/settings.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <optional>

#include "dsl/describe/value_list.hpp"
#include "hone/dsl/error.hpp"
#include "support/text.hpp"

namespace hone {
namespace {

template <class Number>
std::optional<Number> parse_whole(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return number;
}

std::optional<std::int64_t> parse_integer(std::string text) {
  std::erase(text, '_');
  if (const auto exact = parse_whole<std::int64_t>(text)) return exact;
  // Only with an exponent: "1.000" is a thousand to some people and one to others.
  if (text.find_first_of("eE") == std::string::npos) return std::nullopt;
  const auto real = parse_whole<double>(text);
  if (!real || *real != std::floor(*real) || std::abs(*real) > 0x1p62) return std::nullopt;
  return static_cast<std::int64_t>(*real);
}

std::optional<bool> parse_boolean(const std::string& text) {
  if (text == "true" || text == "yes" || text == "on" || text == "1") return true;
  if (text == "false" || text == "no" || text == "off" || text == "0") return false;
  return std::nullopt;
}

/// Takes a value in quotes, and the comma after it, off the text. A doubled quote stands for one.
/// Quotes around a value with no comma are its own, as those of a C string are.
std::optional<std::string> take_quoted(std::string_view& text) {
  std::string_view rest = detail::trim(text);
  if (!rest.starts_with('"') && !rest.starts_with('\'')) return std::nullopt;
  const char quote = rest.front();
  std::string value;
  while (rest.starts_with(quote)) {
    const std::size_t end = rest.find(quote, 1);
    if (end == std::string_view::npos) return std::nullopt;
    value += rest.substr(1, rest.substr(end + 1).starts_with(quote) ? end : end - 1);
    rest.remove_prefix(end + 1);
  }
  rest = detail::trim(rest);
  if (value.find(',') == std::string::npos || (!rest.empty() && !rest.starts_with(',')))
    return std::nullopt;
  text = rest.substr(rest.empty() ? 0 : 1);
  return value;
}

/// Takes the text up to a comma, and the comma.
std::string_view take_piece(std::string_view& text) {
  const std::string_view piece = text.substr(0, text.find(','));
  text.remove_prefix(std::min(piece.size() + 1, text.size()));
  return piece;
}

/// Takes a value off the text. Without quotes, it goes on up to the next name=.
std::string take_value(std::string_view& text) {
  if (auto quoted = take_quoted(text)) return *quoted;
  const std::size_t equals = text.find('=', text.find(','));
  std::string_view value =
      text.substr(0, equals == std::string_view::npos ? equals : text.rfind(',', equals));
  text.remove_prefix(value.size());
  return std::string(detail::trim(value.substr(0, value.find_last_not_of(", \t\r\n") + 1)));
}

/// In quotes only where it would not be read back without, since a problem's text names journals.
std::string value_text(const Setting& value) {
  std::string text = to_string(value);
  if (text.find(',') == std::string::npos) return text;
  if (std::string_view rest = text;
      !text.starts_with('"') && !text.starts_with('\'') && take_value(rest) == text)
    return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + "\"";
}

}  // namespace

bool same_value(const Setting& a, const Setting& b) {
  const auto is_real_of = [](const Setting& real, const Setting& whole) {
    return std::holds_alternative<double>(real) && std::holds_alternative<std::int64_t>(whole) &&
           std::get<double>(real) == static_cast<double>(std::get<std::int64_t>(whole));
  };
  return a == b || is_real_of(a, b) || is_real_of(b, a);
}

Settings::Settings() = default;
Settings::Settings(const Settings& other) = default;
Settings::Settings(Settings&& other) noexcept = default;
Settings& Settings::operator=(const Settings& other) = default;
Settings& Settings::operator=(Settings&& other) noexcept = default;
Settings::~Settings() = default;

Settings::Settings(std::initializer_list<Item> items) {
  for (const Item& item : items) set(item.name, item.value);
}

void Settings::set(std::string_view name, Setting value) {
  const auto found = std::ranges::find(items_, name, &Item::name);
  if (found == items_.end()) {
    items_.push_back({std::string(name), std::move(value)});
  } else {
    found->value = std::move(value);
  }
}

const Setting* Settings::find(std::string_view name) const {
  const auto found = std::ranges::find(items_, name, &Item::name);
  return found == items_.end() ? nullptr : &found->value;
}

const Setting& Settings::at(std::string_view name) const {
  if (const Setting* value = find(name)) return *value;
  throw UsageError(fmt::format("no value for '{}' in {{{}}}", name, to_string(*this)));
}

bool Settings::operator==(const Settings& other) const {
  return size() == other.size() && std::ranges::all_of(items_, [&](const Item& item) {
           const Setting* value = other.find(item.name);
           return value != nullptr && same_value(*value, item.value);
         });
}

std::string to_string(const Setting& value) {
  return std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
}

std::string to_string(const Settings& settings) {
  return detail::join(
      settings, [](const auto& item) { return item.name + "=" + value_text(item.value); }, ",");
}

Setting parse_setting(std::string_view what, std::string_view text, const Setting& like) {
  std::string trimmed(detail::trim(text));
  const auto refuse = [&](std::string_view expected) {
    return UsageError(fmt::format("{}: expected {}, found '{}'", what, expected, text));
  };
  if (std::holds_alternative<bool>(like)) {
    if (const auto value = parse_boolean(detail::lower(trimmed))) return *value;
    throw refuse("true or false");
  }
  if (std::holds_alternative<std::int64_t>(like)) {
    if (const auto value = parse_integer(trimmed)) return *value;
    throw refuse("a whole number that fits in 64 bits");
  }
  if (std::holds_alternative<double>(like)) {
    if (const auto value = parse_whole<double>(trimmed); value && std::isfinite(*value)) {
      return *value;
    }
    throw refuse("a number");
  }
  return trimmed;
}

Settings parse_settings(std::string_view text) {
  Settings settings;
  while (!text.empty()) {
    const std::string_view from_name = text, piece = take_piece(text);
    if (detail::trim(piece).empty()) continue;
    const std::size_t equals = piece.find('=');
    const std::string_view name = detail::trim(piece.substr(0, equals));
    if (equals == std::string_view::npos || name.empty()) {
      throw UsageError(fmt::format("expected name=value, found '{}'", detail::trim(piece)));
    }
    if (settings.find(name) != nullptr) throw UsageError(fmt::format("'{}' is given twice", name));
    text = from_name.substr(equals + 1);
    settings.set(name, take_value(text));
  }
  return settings;
}

std::vector<std::string> detail::parse_values(std::string_view text) {
  std::vector<std::string> values;
  // With a comma after each value, an empty one at the end counts.
  const std::string ended = std::string(text) + ",";
  for (text = ended; !text.empty();) {
    const auto quoted = take_quoted(text);
    values.push_back(quoted ? *quoted : std::string(trim(take_piece(text))));
  }
  return values;
}

}  // namespace hone
