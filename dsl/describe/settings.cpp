#include "hone/dsl/settings.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <optional>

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
      settings, [](const auto& item) { return item.name + "=" + to_string(item.value); }, ",");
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
  for (const std::string& piece : detail::split(text, ',')) {
    if (piece.empty()) continue;
    const std::size_t equals = piece.find('=');
    const std::string_view name = detail::trim(std::string_view(piece).substr(0, equals));
    if (equals == std::string::npos || name.empty()) {
      throw UsageError(fmt::format("expected name=value, found '{}'", piece));
    }
    if (settings.find(name) != nullptr) throw UsageError(fmt::format("'{}' is given twice", name));
    settings.set(name, std::string(detail::trim(std::string_view(piece).substr(equals + 1))));
  }
  return settings;
}

}  // namespace hone
