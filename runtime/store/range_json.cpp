// A tuned range as JSON. Its selector's tests are text, such as "rows*cols < 5e+05",
// "ceil(m/128)*ceil(n/64) < 133" and "cols % 4 == 0".

#include <fmt/format.h>

#include <climits>
#include <cmath>

#include "runtime/store/tuned_json.hpp"
#include "support/text.hpp"

namespace hone::detail {
namespace {

using AllBounds = std::vector<SizeRange::Bounds>;

std::string test_text(const SizeTest& test, const AllBounds& sizes) {
  const auto name = [&](int position) { return sizes[position].name; };
  std::string text;
  for (std::size_t i = 0; i < test.over.size(); ++i) {
    text += i > 0 ? "*" : "";
    text += test.piece(i) == 1 ? name(test.over[i])
                               : fmt::format("ceil({}/{})", name(test.over[i]), test.pieces[i]);
  }
  if (test.multiple_of != 0) return fmt::format("{} % {} == 0", text, test.multiple_of);
  for (const int position : test.under) text += "/" + name(position);
  return fmt::format("{} < {}", text, test.below);
}

int size_named(const AllBounds& sizes, const std::string& name) {
  const auto found = std::ranges::find(sizes, name, &SizeRange::Bounds::name);
  if (found != sizes.end()) return static_cast<int>(found - sizes.begin());
  throw UsageError(fmt::format("'{}' is not one of its sizes, {}", name, join_names(sizes)));
}

void add_factor(SizeTest& test, const std::string& factor, const AllBounds& sizes) {
  const auto call = split(factor, '(');
  if (call.size() == 1) {
    test.over.push_back(size_named(sizes, factor));
    test.pieces.push_back(1);
    return;
  }
  const auto terms = split(call[1].substr(0, call[1].size() - 1), '/');
  const bool is_formed =
      call.size() == 2 && call[0] == "ceil" && factor.ends_with(')') && terms.size() == 2;
  const std::int64_t piece =
      is_formed ? std::get<std::int64_t>(parse_setting("if", terms[1], std::int64_t{})) : 0;
  if (piece < 1)
    throw UsageError(fmt::format("expected a factor like 'ceil(a/64)', found '{}'", factor));
  test.over.push_back(size_named(sizes, terms[0]));
  test.pieces.push_back(piece);
}

SizeTest quotient_of(const std::string& text, const AllBounds& sizes) {
  SizeTest test;
  // The divisors follow the last parenthesis.
  const std::size_t slash = text.find('/', text.rfind(')') + 1);
  for (const std::string& factor : split(text.substr(0, slash), '*'))
    add_factor(test, factor, sizes);
  if (slash == std::string::npos) return test;
  for (const std::string& name : split(text.substr(slash + 1), '/'))
    test.under.push_back(size_named(sizes, name));
  return test;
}

SizeTest test_of(const std::string& text, const AllBounds& sizes) {
  SizeTest test;
  if (const auto sides = split(text, '<'); sides.size() == 2) {
    test = quotient_of(sides[0], sizes);
    test.below = std::get<double>(parse_setting("if", sides[1], 0.0));
    return test;
  }
  const auto sides = split(text, '='), terms = split(sides[0], '%');
  if (sides.size() == 3 && sides[1].empty() && sides[2] == "0" && terms.size() == 2) {
    test.over = {size_named(sizes, terms[0])};
    test.multiple_of = std::get<std::int64_t>(parse_setting("if", terms[1], std::int64_t{}));
  }
  if (test.multiple_of > 0) return test;
  throw UsageError(
      fmt::format("expected a test like 'a*ceil(b/8)/c < 100' or 'a % 4 == 0', found '{}'", text));
}

Json node_json(const TunedRange& tuned, std::size_t position) {
  const Selector::Node& node = tuned.selector.nodes[position];
  if (!node.configs.empty()) return node.configs;
  return {{"if", test_text(node.test, tuned.range.sizes)},
          {"then", node_json(tuned, node.then)},
          {"else", node_json(tuned, node.otherwise)}};
}

std::size_t add_node(TunedRange& tuned, const Json& value) {
  const std::size_t position = tuned.selector.nodes.size();
  tuned.selector.nodes.emplace_back();
  Selector::Node node;
  if (value.is_array()) {
    const std::vector<std::int64_t> positions = integers_of(value, "position");
    const auto is_config = [&](std::int64_t own) {
      return own >= 0 && own < std::ssize(tuned.configs);
    };
    if (positions.empty() || !std::ranges::all_of(positions, is_config)) {
      throw UsageError(fmt::format("a leaf lists positions among its {}, from 0, unlike {}",
                                   counted(tuned.configs.size(), "config"), to_line(value)));
    }
    for (const std::int64_t own : positions) node.configs.push_back(int(own));
  } else {
    node.test = test_of(text_at(value, "if"), tuned.range.sizes);
    node.then = add_node(tuned, member(value, "then"));
    node.otherwise = add_node(tuned, member(value, "else"));
  }
  tuned.selector.nodes[position] = std::move(node);
  return position;
}

RangeConfig range_config_of(const Json& object, const AllBounds& sizes) {
  RangeConfig own{settings_at(object, "config"), {}, text_at(object, "fingerprint")};
  for (const auto& size : sizes)
    own.at.push_back(integer_at(member(object, "at"), size.name.c_str()));
  return own;
}

Json config_json(const RangeConfig& own, const AllBounds& sizes) {
  Json at = Json::object();
  for (std::size_t i = 0; i < own.at.size(); ++i) at[sizes[i].name] = own.at[i];
  return {{"config", to_json(own.config)}, {"at", at}, {"fingerprint", own.fingerprint}};
}

Json share_json(double share) { return std::round(share * 1000) / 1000; }

}  // namespace

SizeRange bounds_of(const Json& object) {
  SizeRange range{.problem = settings_at(object, "problem")};
  for (const Json& size : array_at(object, "sizes")) {
    const auto& bounds = range.sizes.emplace_back(
        SizeRange::Bounds{text_at(size, "name"), integer_at(size, "low"), integer_at(size, "high"),
                          has(size, "multiple_of") ? integer_at(size, "multiple_of") : 1});
    if (bounds.low < 1 || bounds.high < bounds.low || bounds.multiple_of < 1)
      throw UsageError(fmt::format("the bounds of '{}' hold no size from 1 up", bounds.name));
  }
  if (has(object, "min_bytes")) range.min_bytes = integer_at(object, "min_bytes");
  if (has(object, "max_bytes")) range.max_bytes = integer_at(object, "max_bytes");
  if (has(object, "max_configs"))
    range.max_configs =
        int(std::clamp<std::int64_t>(integer_at(object, "max_configs"), 1, INT_MAX));
  return range;
}

TunedRange range_of(const Json& object) {
  TunedRange tuned{.range = bounds_of(object), .found = provenance_of(member(object, "found"))};
  for (const Json& config : array_at(object, "configs"))
    tuned.configs.push_back(range_config_of(config, tuned.range.sizes));
  reading("selector", [&] { add_node(tuned, member(object, "selector")); });
  if (has(object, "held_out")) {
    const Json& own = member(object, "held_out");
    tuned.held_out = {integer_at(own, "problems"), number_at(own, "mean"), number_at(own, "worst")};
  }
  if (has(object, "reference_fingerprint"))
    tuned.reference_fingerprint = text_at(object, "reference_fingerprint");
  if (!has(object, "withdrawn")) return tuned;
  for (const Json& record : array_at(object, "withdrawn"))
    tuned.withdrawn.push_back(
        {range_config_of(record, tuned.range.sizes), text_at(record, "reason")});
  return tuned;
}

Json to_json(const SizeRange& range) {
  Json object{{"problem", to_json(range.problem)}, {"sizes", Json::array()}};
  for (const auto& [name, low, high, multiple_of] : range.sizes) {
    Json& size = object["sizes"].emplace_back(Json{{"name", name}, {"low", low}, {"high", high}});
    if (multiple_of != 1) size["multiple_of"] = multiple_of;
  }
  if (range.min_bytes != 0) object["min_bytes"] = range.min_bytes;
  if (range.max_bytes) object["max_bytes"] = *range.max_bytes;
  object["max_configs"] = range.max_configs;
  return object;
}

Json to_json(const TunedRange& tuned) {
  Json object = to_json(tuned.range), configs = Json::array();
  for (const RangeConfig& own : tuned.configs)
    configs.push_back(config_json(own, tuned.range.sizes));
  object["configs"] = std::move(configs);
  object["selector"] = node_json(tuned, 0);
  if (const auto& held = tuned.held_out) {
    object["held_out"] = {{"problems", held->problems},
                          {"mean", share_json(held->mean)},
                          {"worst", share_json(held->worst)}};
  }
  if (!tuned.reference_fingerprint.empty())
    object["reference_fingerprint"] = tuned.reference_fingerprint;
  for (const auto& [config, reason] : tuned.withdrawn)
    object["withdrawn"].emplace_back(config_json(config, tuned.range.sizes))["reason"] = reason;
  object["found"] = to_json(tuned.found);
  return object;
}

}  // namespace hone::detail
