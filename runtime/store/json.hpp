#pragma once

// JSON for the files that hone stores. For source files only: the library is slow to compile.

#include <map>
#include <nlohmann/json.hpp>

#include "hone/dsl/device_info.hpp"
#include "hone/dsl/error.hpp"
#include "hone/dsl/settings.hpp"
#include "support/reading.hpp"

namespace hone::detail {

using Json = nlohmann::ordered_json;

inline constexpr int max_json_depth = 32;
inline constexpr std::int64_t max_json_file_bytes = 64 << 20;

/// Throws UsageError with the place and the cause. The caller adds the file's name.
Json parse_json(std::string_view text);
/// One line, with a space after commas and colons. Bytes that are not UTF-8 are escaped, so that
/// `parse_json` gives them back.
std::string to_line(const Json& value);
/// A file's text: one line for each key, and for the elements of the array `list` as well.
std::string to_document(const Json& value, std::string_view list);
/// An object as an element of such an array.
std::string to_element(const Json& object);
/// By an array's key, its elements as text, with commas between them.
using ListTexts = std::map<std::string, std::string>;
/// A file's text, with these in place of the arrays of their keys.
std::string to_document(const Json& value, const ListTexts& lists);

/// Throws UsageError unless the object says that it is this format, in a version up to `newest`.
void check_format(const Json& object, std::string_view format, int newest);

// Each of these throws UsageError, naming the key, if it is missing or of another kind.
const Json& member(const Json& object, const char* key);
const Json& array_at(const Json& object, const char* key);
std::string text_at(const Json& object, const char* key);
std::vector<std::string> texts_at(const Json& object, const char* key);
double number_at(const Json& object, const char* key);
std::int64_t integer_at(const Json& object, const char* key);
/// Each element of a list, as `integer_at` reads it. `noun` names one in a message.
std::vector<std::int64_t> integers_of(const Json& list, const char* noun);
bool boolean_at(const Json& object, const char* key);
Settings settings_at(const Json& object, const char* key);
DeviceInfo device_at(const Json& object, const char* key);
/// Whether the key is there and not null.
bool has(const Json& object, const char* key);

Json to_json(const Setting& value);
Json to_json(const Settings& settings);
Json to_json(const DeviceInfo& device);
/// Rounded to nanoseconds.
Json microseconds(double time_us);

}  // namespace hone::detail
