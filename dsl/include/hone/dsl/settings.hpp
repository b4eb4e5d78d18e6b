#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace hone {
namespace detail {
struct SettingsParts;
}

/// One value of a problem or a config. An enum is held as its enumerator's name.
using Setting = std::variant<bool, std::int64_t, double, std::string>;

/// Whether two values are equal. Tools that rewrite JSON turn 1.0 into 1 and back, so those are.
bool same_value(const Setting& a, const Setting& b);

/// A problem or a config without its C++ type: named values, in the order that they were set.
class Settings {
 public:
  struct Item {
    std::string name;
    Setting value;
  };

  // Out of line, like much in these headers, to keep a user's file quick to compile.
  Settings();
  Settings(const Settings& other);
  Settings(Settings&& other) noexcept;
  Settings& operator=(const Settings& other);
  Settings& operator=(Settings&& other) noexcept;
  ~Settings();
  Settings(std::initializer_list<Item> items);

  /// Replaces the value of that name, or appends it.
  void set(std::string_view name, Setting value);
  /// The value of that name, or null.
  [[nodiscard]] const Setting* find(std::string_view name) const;
  /// The value of that name. Throws UsageError if there is none.
  [[nodiscard]] const Setting& at(std::string_view name) const;

  [[nodiscard]] auto begin() const { return items_.begin(); }
  [[nodiscard]] auto end() const { return items_.end(); }
  [[nodiscard]] std::size_t size() const { return items_.size(); }
  [[nodiscard]] bool empty() const { return items_.empty(); }

  /// Equal when both hold the same names and values, in any order.
  bool operator==(const Settings& other) const;

 private:
  friend detail::SettingsParts;
  std::vector<Item> items_;
};

/// The value as text, the same in every locale. Real numbers round-trip.
std::string to_string(const Setting& value);
/// "name=value,name=value".
std::string to_string(const Settings& settings);

/// Reads `text` as a value of the same kind as `like`. Integers may be written as 3e8 or 1_000.
/// Throws UsageError, naming `what`, if it is not one.
Setting parse_setting(std::string_view what, std::string_view text, const Setting& like);

/// Reads "name=value,name=value". The values stay text until a space gives them their kinds.
Settings parse_settings(std::string_view text);

}  // namespace hone
