#include "tuner/t1/section.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "support/text.hpp"

namespace hone::t1 {

std::string Reading::beside(const std::string& relative) const {
  return std::filesystem::path(path).parent_path() / relative;
}

Section Section::below(const std::string& key, const detail::Json& value) const {
  return {*file_, value, keys_.empty() ? key : keys_ + "." + key};
}

std::optional<Section> Section::find(std::string_view key) const {
  if (!value_->is_object()) fail(fmt::format("expected an object, found {}", value_->type_name()));
  for (const auto& item : value_->items()) {
    if (item.value().is_null() || detail::lower(detail::trim(item.key())) != detail::lower(key))
      continue;
    file_->seen.insert(&item.value());
    return below(item.key(), item.value());
  }
  return std::nullopt;
}

Section Section::at(std::string_view key) const {
  const auto found = find(key);
  if (!found) fail(fmt::format("the key '{}' is missing", key));
  return *found;
}

std::vector<Section> Section::items() const {
  if (!value_->is_array()) return {*this};
  std::vector<Section> all;
  for (const detail::Json& item : *value_)
    all.push_back({*file_, item, fmt::format("{}[{}]", keys_, all.size())});
  return all;
}

std::vector<Section> Section::items(std::string_view key) const {
  const auto found = find(key);
  return found ? found->items() : std::vector<Section>{};
}

std::vector<std::pair<std::string, Section>> Section::members() const {
  if (!value_->is_object()) fail(fmt::format("expected an object, found {}", value_->type_name()));
  std::vector<std::pair<std::string, Section>> all;
  for (const auto& item : value_->items()) {
    file_->seen.insert(&item.value());
    all.emplace_back(item.key(), below(item.key(), item.value()));
  }
  return all;
}

void Section::skip(std::initializer_list<std::string_view> keys) const {
  for (const std::string_view key : keys) static_cast<void>(find(key));
}

std::string Section::text() const {
  if (!value_->is_string()) fail(fmt::format("expected a string, found {}", value_->type_name()));
  return std::string(detail::trim(value_->get_ref<const std::string&>()));
}

std::size_t Section::one_of(const std::vector<std::string>& names) const {
  const auto found = std::ranges::find(names, detail::lower(text()), detail::lower);
  if (found == names.end())
    fail(fmt::format("'{}' is unknown; valid values: {}", text(), detail::join(names)));
  return found - names.begin();
}

Expression Section::expression(const Scope& scope) const {
  return detail::reading(place(), [&] {
    return Expression(value_->is_string() ? text() : detail::to_line(*value_), scope);
  });
}

Setting Section::value(const Scope& scope) const {
  const Expression parsed = expression(scope);
  if (!parsed.variables().empty()) fail("it must not depend on the config");
  return detail::reading(place(), [&] { return parsed.value(); });
}

double Section::number(const Scope& scope) const {
  const Setting result = value(scope);
  return detail::reading(place(), [&] { return Object::of(result).as_real(); });
}

std::int64_t Section::count(const Scope& scope) const {
  const Setting result = value(scope);
  return detail::reading(place(), [&] { return as_count(result); });
}

std::string Section::place() const {
  return keys_.empty() ? file_->path : file_->path + ": " + keys_;
}

void Section::fail(const std::string& cause) const { throw UsageError(place() + ": " + cause); }

void Section::note(const std::string& text) const { file_->notes.push_back(place() + ": " + text); }

std::vector<std::string> Section::unread() const {
  std::vector<std::string> keys;
  const auto descend = [&](const Section& inner) {
    for (std::string& key : inner.unread()) keys.push_back(std::move(key));
  };
  if (value_->is_array()) std::ranges::for_each(items(), descend);
  if (!value_->is_object()) return keys;
  for (const auto& item : value_->items()) {
    const Section inner = below(item.key(), item.value());
    if (item.value().is_null()) continue;
    file_->seen.contains(&item.value()) ? descend(inner) : keys.push_back(inner.keys_);
  }
  return keys;
}

std::int64_t as_count(const Setting& value) {
  const Object number = Object::of(value);
  const std::int64_t whole = number.is_integer() ? number.integer : truncated(number.as_real());
  if (whole < 0 || static_cast<double>(whole) != number.as_real()) {
    throw UsageError(
        fmt::format("expected a whole number of 0 or more, found {}", to_string(value)));
  }
  return whole;
}

}  // namespace hone::t1
