#include "runtime/store/json.hpp"

#include <fmt/format.h>

#include <cmath>

#include "dsl/hardware/backends.hpp"
#include "runtime/store/escaped_text.hpp"
#include "support/text.hpp"

namespace hone::detail {
namespace {

void check_depth(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (in_string && c == '\\') {
      ++i;
    } else if (c == '"') {
      in_string = !in_string;
    } else if (!in_string && (c == '}' || c == ']')) {
      --depth;
    } else if (!in_string && (c == '{' || c == '[') && ++depth > max_json_depth) {
      throw UsageError(fmt::format("nested more than {} deep", max_json_depth));
    }
  }
}

const Json& member_of_kind(const Json& object, const char* key,
                           bool (Json::*is_kind)() const noexcept, const char* kind) {
  const Json& value = member(object, key);
  if ((value.*is_kind)()) return value;
  throw UsageError(
      fmt::format("\"{}\" must be {}, but is {}", key, kind, to_line(value).substr(0, 40)));
}

int count_at(const Json& object, const char* key, int least) {
  const std::int64_t value = integer_at(object, key);
  if (value < least || value > 1'000'000) {
    throw UsageError(fmt::format("\"{}\" is out of range: {}", key, value));
  }
  return static_cast<int>(value);
}

int fence_language_in(const Json& device) {
  const std::int64_t version =
      has(device, "fence_language") ? integer_at(device, "fence_language") : 0;
  if (version == 0 || version == 200 || version == 300) return static_cast<int>(version);
  throw UsageError(fmt::format("\"fence_language\" is {}; valid values: 0, 200, 300", version));
}

template <class Values, class Name>
auto named_at(const Json& object, const char* key, const Values& values, Name name_of) {
  const std::string text = text_at(object, key);
  const auto found = std::ranges::find(values, lower(text), name_of);
  if (found != values.end()) return *found;
  throw UsageError(
      fmt::format("\"{}\" is \"{}\"; valid values: {}", key, text, join(values, name_of)));
}

void unescape_texts(Json& value) {
  const auto is_escaped = [](const std::string& text) {
    return text.find(byte_mark) != std::string::npos;
  };
  if (auto* text = value.get_ptr<std::string*>(); text != nullptr && is_escaped(*text))
    *text = unescape_bytes(*text);
  if (!value.is_structured()) return;
  for (Json& inner : value) unescape_texts(inner);
  auto* object = value.get_ptr<Json::object_t*>();
  if (object == nullptr ||
      std::ranges::none_of(*object, [&](const auto& item) { return is_escaped(item.first); }))
    return;
  Json renamed = Json::object();
  for (auto& [key, inner] : *object) renamed[unescape_bytes(key)] = std::move(inner);
  value = std::move(renamed);
}

void append_text(std::string& line, const std::string& text) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (std::ranges::all_of(text, is_plain)) {
    line.append(1, '"').append(text).append(1, '"');
    return;
  }
  const std::string quoted = Json(escape_bytes(text)).dump();
  // Spelled out, since an editor shows nothing for the mark.
  std::size_t start = 0;
  for (std::size_t mark = 0; (mark = quoted.find(byte_mark, start)) != std::string::npos;
       start = mark + byte_mark.size()) {
    line.append(quoted, start, mark - start).append("\\ufdd0");
  }
  line.append(quoted, start);
}

void append_value(std::string& line, const Json& value);

/// The members of an object or the elements of an array.
void append_inner(std::string& line, const Json& value, std::string_view separator) {
  for (auto item = value.begin(); item != value.end(); ++item) {
    if (item != value.begin()) line += separator;
    if (value.is_object()) {
      append_text(line, item.key());
      line += ": ";
    }
    append_value(line, *item);
  }
}

void append_value(std::string& line, const Json& value) {
  if (value.is_structured()) {
    line += value.is_object() ? '{' : '[';
    append_inner(line, value, ", ");
    line += value.is_object() ? '}' : ']';
  } else if (value.is_string()) {
    append_text(line, value.get_ref<const std::string&>());
  } else if (value.type() == Json::value_t::number_integer) {
    line += std::to_string(value.get<std::int64_t>());
  } else {
    line += value.dump();
  }
}

}  // namespace

Json parse_json(std::string_view text) {
  if (has_utf16_bom(text)) {
    throw UsageError("is saved as UTF-16; save it as UTF-8");
  }
  check_depth(text);
  try {
    Json value = Json::parse(text, nullptr, true, true);
    unescape_texts(value);
    return value;
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw UsageError(fmt::format("not valid JSON: {}", message.substr(message.find(' ') + 1, 200)));
  }
}

std::string to_line(const Json& value) {
  std::string line;
  append_value(line, value);
  return line;
}

std::string to_element(const Json& object) {
  std::string text = "\n    {\n      ";
  append_inner(text, object, ",\n      ");
  return text.append("\n    }");
}

std::string to_document(const Json& value, const ListTexts& lists) {
  std::string text = "{\n  ";
  for (auto item = value.begin(); item != value.end(); ++item) {
    if (item != value.begin()) text += ",\n  ";
    append_text(text, item.key());
    text += ": ";
    if (const auto list = lists.find(item.key()); list != lists.end()) {
      text.append("[").append(list->second).append("\n  ]");
    } else {
      append_value(text, *item);
    }
  }
  text += "\n}\n";
  return text;
}

std::string to_document(const Json& value, std::string_view list) {
  return to_document(value, ListTexts{{std::string(list), join(value.at(list), to_element, ",")}});
}

void check_format(const Json& object, std::string_view format, int newest) {
  if (!has(object, "format") || lower(text_at(object, "format")) != format) {
    throw UsageError(fmt::format(R"(is another kind of file: it lacks "format": "{}")", format));
  }
  const std::int64_t version = integer_at(object, "version");
  if (version < 1) throw UsageError(fmt::format("there is no version {}", version));
  if (version > newest) {
    throw UsageError(
        fmt::format("was written by a newer hone: it has version {}, and this hone "
                    "reads up to {}",
                    version, newest));
  }
}

bool has(const Json& object, const char* key) {
  return object.is_object() && object.contains(key) && !object[key].is_null();
}

const Json& member(const Json& object, const char* key) {
  if (!has(object, key)) throw UsageError(fmt::format("\"{}\" is missing", key));
  return object[key];
}

const Json& array_at(const Json& object, const char* key) {
  return member_of_kind(object, key, &Json::is_array, "a list");
}

std::string text_at(const Json& object, const char* key) {
  return member_of_kind(object, key, &Json::is_string, "text").get<std::string>();
}

std::vector<std::string> texts_at(const Json& object, const char* key) {
  const Json& list = array_at(object, key);
  if (!std::ranges::all_of(list, &Json::is_string))
    throw UsageError(fmt::format("'{}' must be a list of text", key));
  return list.get<std::vector<std::string>>();
}

double number_at(const Json& object, const char* key) {
  return member_of_kind(object, key, &Json::is_number, "a number").get<double>();
}

std::int64_t integer_at(const Json& object, const char* key) {
  // Some tools write every number as a real one.
  if (const Json& value = member(object, key); value.is_number_float()) {
    const auto real = value.get<double>();
    if (real == std::floor(real) && std::abs(real) < 0x1p53) return static_cast<std::int64_t>(real);
  }
  return member_of_kind(object, key, &Json::is_number_integer, "a whole number")
      .get<std::int64_t>();
}

std::vector<std::int64_t> integers_of(const Json& list, const char* noun) {
  std::vector<std::int64_t> numbers;
  numbers.reserve(list.size());
  for (const Json& item : list) numbers.push_back(integer_at(Json{{noun, item}}, noun));
  return numbers;
}

bool boolean_at(const Json& object, const char* key) {
  return member_of_kind(object, key, &Json::is_boolean, "true or false").get<bool>();
}

Settings settings_at(const Json& object, const char* key) {
  constexpr std::size_t max_settings = 1000;
  const Json& values = member_of_kind(object, key, &Json::is_object, "an object");
  if (values.size() > max_settings) {
    throw UsageError(fmt::format("\"{}\" has more than {} values", key, max_settings));
  }
  Settings settings;
  for (const auto& [name, value] : values.items()) {
    if (value.is_boolean()) {
      settings.set(name, value.get<bool>());
    } else if (value.is_number_integer()) {
      settings.set(name, value.get<std::int64_t>());
    } else if (value.is_number()) {
      settings.set(name, value.get<double>());
    } else if (value.is_string()) {
      settings.set(name, value.get<std::string>());
    } else {
      throw UsageError(
          fmt::format(R"("{}" in "{}" must be a number, text, true or false)", name, key));
    }
  }
  return settings;
}

DeviceInfo device_at(const Json& object, const char* key) {
  const Json& device = member(object, key);
  return reading(key, [&] {
    return DeviceInfo{
        .backend =
            named_at(device, "backend", backends, [](const BackendTraits& row) { return row.name; })
                .backend,
        .kind = named_at(device, "kind",
                         std::array{DeviceKind::gpu, DeviceKind::cpu, DeviceKind::other},
                         [](DeviceKind kind) { return to_string(kind); }),
        .name = text_at(device, "name"),
        .vendor = text_at(device, "vendor"),
        .architecture = count_at(device, "architecture", 0),
        .compute_units = count_at(device, "compute_units", 1),
        .max_block = count_at(device, "max_block", 1),
        .subgroup = count_at(device, "subgroup", 1),
        .max_shared_bytes = integer_at(device, "max_shared_bytes"),
        .cache_bytes = integer_at(device, "cache_bytes"),
        .memory_bytes = integer_at(device, "memory_bytes"),
        .max_allocation_bytes = integer_at(device, "max_allocation_bytes"),
        .has_f64 = boolean_at(device, "has_f64"),
        .has_64_bit_atomics = boolean_at(device, "has_64_bit_atomics"),
        .fence_language = fence_language_in(device),
        .subgroup_shuffles =
            has(device, "subgroup_shuffles") ? text_at(device, "subgroup_shuffles") : ""};
  });
}

Json to_json(const Setting& value) {
  return std::visit([](const auto& held) { return Json(held); }, value);
}

Json to_json(const Settings& settings) {
  Json object = Json::object();
  for (const auto& [name, value] : settings) object[name] = to_json(value);
  return object;
}

Json to_json(const DeviceInfo& device) {
  Json object{{"backend", to_string(device.backend)},
              {"kind", to_string(device.kind)},
              {"name", device.name},
              {"vendor", device.vendor},
              {"architecture", device.architecture},
              {"compute_units", device.compute_units},
              {"max_block", device.max_block},
              {"subgroup", device.subgroup},
              {"max_shared_bytes", device.max_shared_bytes},
              {"cache_bytes", device.cache_bytes},
              {"memory_bytes", device.memory_bytes},
              {"max_allocation_bytes", device.max_allocation_bytes},
              {"has_f64", device.has_f64},
              {"has_64_bit_atomics", device.has_64_bit_atomics}};
  if (device.fence_language != 0) object["fence_language"] = device.fence_language;
  if (!device.subgroup_shuffles.empty()) object["subgroup_shuffles"] = device.subgroup_shuffles;
  return object;
}

Json microseconds(double time_us) {
  const double rounded = std::round(time_us * 1000) / 1000;
  return std::isfinite(rounded) ? rounded : time_us;
}

}  // namespace hone::detail
