#pragma once

#include <set>

#include "runtime/store/json.hpp"
#include "tuner/t1/expression.hpp"

namespace hone::t1 {

/// What the reader of one file keeps.
struct Reading {
  std::string path;
  detail::Json document;
  std::set<const detail::Json*> seen;
  /// For warnings.
  std::vector<std::string> notes;

  /// A path that the file names, which is relative to it.
  [[nodiscard]] std::string beside(const std::string& relative) const;
};

/// A value of a T1 file, with the keys that lead to it. Keys and names match in any letter case,
/// and null counts as absent. Everything throws UsageError with the file, the keys and the cause.
class Section {
 public:
  explicit Section(Reading& file) : Section(file, file.document, "") {}

  [[nodiscard]] std::optional<Section> find(std::string_view key) const;
  [[nodiscard]] Section at(std::string_view key) const;
  /// The elements of a list. Any other value counts as a list of one.
  [[nodiscard]] std::vector<Section> items() const;
  /// Those of a key that may be absent.
  [[nodiscard]] std::vector<Section> items(std::string_view key) const;
  [[nodiscard]] std::vector<std::pair<std::string, Section>> members() const;
  /// Marks keys that only describe the file as read.
  void skip(std::initializer_list<std::string_view> keys) const;

  [[nodiscard]] std::string text() const;
  /// The position of the text among the names.
  [[nodiscard]] std::size_t one_of(const std::vector<std::string>& names) const;
  /// A string is Python, and any other value stands for itself.
  [[nodiscard]] Expression expression(const Scope& scope) const;
  /// Of an expression that reads no variable.
  [[nodiscard]] Setting value(const Scope& scope = {}) const;
  [[nodiscard]] double number(const Scope& scope = {}) const;
  [[nodiscard]] std::int64_t count(const Scope& scope = {}) const;
  [[nodiscard]] const detail::Json& json() const { return *value_; }

  [[nodiscard]] Reading& file() const { return *file_; }
  /// "FILE: Key.Key[2]".
  [[nodiscard]] std::string place() const;
  [[noreturn]] void fail(const std::string& cause) const;
  void note(const std::string& text) const;

  /// The keys below it that nothing has asked for.
  [[nodiscard]] std::vector<std::string> unread() const;

 private:
  Section(Reading& file, const detail::Json& value, std::string keys)
      : file_(&file), value_(&value), keys_(std::move(keys)) {}
  [[nodiscard]] Section below(const std::string& key, const detail::Json& value) const;

  Reading* file_;
  const detail::Json* value_;
  std::string keys_;
};

/// A whole number of 0 or more, which may be written as a float. Throws UsageError.
std::int64_t as_count(const Setting& value);

}  // namespace hone::t1
