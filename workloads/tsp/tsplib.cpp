// Reads the TSP and ATSP files of TSPLIB95 (G. Reinelt).

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "support/text.hpp"
#include "workloads/input/text_file.hpp"
#include "workloads/tsp/graph.hpp"

namespace hone {
namespace detail {
namespace {

constexpr std::size_t max_tsplib_bytes = 4 << 20;

using Point = std::array<double, 3>;

double nearest_whole(double x) { return std::floor(x + 0.5); }

double squared_distance(const Point& a, const Point& b) {
  const double x = a[0] - b[0], y = a[1] - b[1], z = a[2] - b[2];
  return x * x + y * y + z * z;
}

double euclidean(const Point& a, const Point& b) {
  return nearest_whole(std::sqrt(squared_distance(a, b)));
}

double rounded_up(const Point& a, const Point& b) {
  return std::ceil(std::sqrt(squared_distance(a, b)));
}

double pseudo_euclidean(const Point& a, const Point& b) {
  return std::ceil(std::sqrt(squared_distance(a, b) / 10));
}

double manhattan(const Point& a, const Point& b) {
  return nearest_whole(std::abs(a[0] - b[0]) + std::abs(a[1] - b[1]) + std::abs(a[2] - b[2]));
}

double largest_difference(const Point& a, const Point& b) {
  return nearest_whole(
      std::max({std::abs(a[0] - b[0]), std::abs(a[1] - b[1]), std::abs(a[2] - b[2])}));
}

/// Coordinates are degrees, with minutes after the point. The published optima rest on this very
/// pi and radius.
double geographical(const Point& a, const Point& b) {
  const auto radians = [](double x) {
    return 3.141592 * (std::trunc(x) + 5 * (x - std::trunc(x)) / 3) / 180;
  };
  const double q1 = std::cos(radians(a[1]) - radians(b[1]));
  const double q2 = std::cos(radians(a[0]) - radians(b[0]));
  const double q3 = std::cos(radians(a[0]) + radians(b[0]));
  const double cosine = std::clamp(((1 + q1) * q2 - (1 - q1) * q3) / 2, -1.0, 1.0);
  return std::floor(6378.388 * std::acos(cosine) + 1);
}

struct Metric {
  std::string_view name;
  int dimensions;
  double (*distance)(const Point&, const Point&);
};

constexpr std::array<Metric, 10> metrics{{{"EXPLICIT", 0, nullptr},
                                          {"EUC_2D", 2, euclidean},
                                          {"EUC_3D", 3, euclidean},
                                          {"CEIL_2D", 2, rounded_up},
                                          {"GEO", 2, geographical},
                                          {"ATT", 2, pseudo_euclidean},
                                          {"MAN_2D", 2, manhattan},
                                          {"MAN_3D", 3, manhattan},
                                          {"MAX_2D", 2, largest_difference},
                                          {"MAX_3D", 3, largest_difference}}};

/// The cells that a format lists, row by row. A triangle by columns is the other one by rows.
struct MatrixFormat {
  std::string_view name;
  bool below, diagonal, above;
};

constexpr std::array<MatrixFormat, 9> matrix_formats{{{"FULL_MATRIX", true, true, true},
                                                      {"UPPER_ROW", false, false, true},
                                                      {"LOWER_ROW", true, false, false},
                                                      {"UPPER_DIAG_ROW", false, true, true},
                                                      {"LOWER_DIAG_ROW", true, true, false},
                                                      {"UPPER_COL", true, false, false},
                                                      {"LOWER_COL", false, false, true},
                                                      {"UPPER_DIAG_COL", true, true, false},
                                                      {"LOWER_DIAG_COL", false, true, true}}};

class TsplibParser {
 public:
  TsplibParser(std::string_view text, const std::string& name, int most_cities)
      : name_(name), most_cities_(most_cities) {
    text = without_byte_order_mark(text, name);
    for (std::int64_t number = 1; !text.empty(); ++number) {
      if (!read_line({trim(take_line(text)), number})) break;
    }
  }

  TspGraph graph() {
    if (cities_ == 0) throw UsageError(fmt::format("{}: has no DIMENSION", name_));
    if (const auto found = keywords_.find("type"); found != keywords_.end()) {
      // Some published files have a remark after the type.
      std::string_view rest = found->second.text;
      const std::string type = lower(take_field(rest));
      if (type != "tsp" && type != "atsp") {
        fail(found->second, fmt::format("the TYPE is {}; valid types: TSP, ATSP", in_quotes(type)));
      }
    }
    TspGraph result{cities_, std::vector<std::int64_t>(std::size_t(cities_) * cities_)};
    const Metric& metric = choice("EDGE_WEIGHT_TYPE", metrics);
    if (metric.distance == nullptr) {
      read_matrix(result);
    } else {
      read_points(metric, result);
    }
    if (sections_.contains("edge_data_section")) keep_listed_edges(result);
    return result;
  }

 private:
  struct Piece {
    std::string_view text;
    std::int64_t line = 0;
  };
  struct Section {
    Piece heading;
    std::vector<Piece> fields;
  };

  [[noreturn]] void fail(const Piece& where, const std::string& what) const {
    throw UsageError(fmt::format("{}:{}: {}", name_, where.line, what));
  }

  /// Returns false at the end.
  bool read_line(Piece line) {
    if (line.text.empty() || line.text.front() == '#') return true;
    const char first = lower(line.text.substr(0, 1)).front();
    if (first >= 'a' && first <= 'z') {
      const std::size_t end = std::min(line.text.find_first_of(": \t"), line.text.size());
      const Piece word{line.text.substr(0, end), line.line};
      const std::string key = lower(word.text);
      line.text = trim(line.text.substr(end));
      if (line.text.starts_with(':')) line.text = trim(line.text.substr(1));
      if (key == "eof") return false;
      if (!key.ends_with("_section")) {
        read_keyword(key, word, line);
        return true;
      }
      open_section(key, word);
    }
    if (open_ == nullptr) fail(line, "expected a keyword, found " + in_quotes(line.text));
    for (auto field = take_field(line.text); !field.empty(); field = take_field(line.text)) {
      open_->fields.push_back({field, line.line});
    }
    return true;
  }

  void read_keyword(const std::string& key, const Piece& word, const Piece& value) {
    constexpr std::array<std::string_view, 5> needed{"type", "dimension", "edge_weight_type",
                                                     "edge_weight_format", "edge_data_format"};
    constexpr std::array<std::string_view, 5> ignored{"name", "comment", "capacity",
                                                      "node_coord_type", "display_data_type"};
    const bool in_data = std::exchange(open_, nullptr) != nullptr;
    if (std::ranges::count(needed, key) == 0) {
      if (!in_data || std::ranges::count(ignored, key) > 0) return;
      fail(word, "expected a number or a keyword, found " + in_quotes(word.text));
    }
    if (!keywords_.emplace(key, value).second) fail(word, in_quotes(word.text) + " is given twice");
    if (key != "dimension") return;
    const std::int64_t cities = whole(value, "a number of cities");
    try {
      if (cities < 2 || cities > most_cities_) check_city_count(cities);
    } catch (const UsageError& error) {
      fail(value, error.what());
    }
    cities_ = static_cast<int>(cities);
  }

  void open_section(const std::string& key, const Piece& word) {
    if (key == "fixed_edges_section") fail(word, "fixed edges are not supported");
    const auto [section, is_new] = sections_.emplace(key, Section{word, {}});
    if (!is_new) fail(word, in_quotes(word.text) + " is given twice");
    open_ = &section->second;
  }

  template <class Choices>
  const typename Choices::value_type& choice(std::string_view keyword,
                                             const Choices& choices) const {
    const auto given = keywords_.find(lower(keyword));
    if (given == keywords_.end()) throw UsageError(fmt::format("{}: has no {}", name_, keyword));
    for (const auto& each : choices) {
      if (lower(each.name) == lower(given->second.text)) return each;
    }
    fail(given->second, fmt::format("the {} is {}; valid values: {}", keyword,
                                    in_quotes(given->second.text), join_names(choices)));
  }

  /// Its fields, of which there must be `count`.
  const std::vector<Piece>& section(std::string_view heading, std::size_t count) const {
    const auto found = sections_.find(lower(heading));
    if (found == sections_.end()) throw UsageError(fmt::format("{}: has no {}", name_, heading));
    const auto& [start, fields] = found->second;
    for (const Piece& field : fields) real(field);
    if (fields.size() == count) return fields;
    fail(fields.size() > count ? fields[count]
         : fields.empty()      ? start
                               : fields.back(),
         fmt::format("the {} of {} cities needs {} numbers, and has {}", heading, cities_, count,
                     fields.size()));
  }

  double real(const Piece& field) const {
    const std::optional<double> number = parse_real<double>(field.text);
    if (!number) fail(field, "expected a number, found " + in_quotes(field.text));
    return *number;
  }

  std::int64_t whole(const Piece& field, std::string_view what) const {
    const std::optional<double> number = parse_real<double>(field.text);
    if (!number || *number != std::floor(*number) || std::abs(*number) > TspGraph::max_weight) {
      fail(field, fmt::format("expected {}, a whole number up to 1e14, found {}", what,
                              in_quotes(field.text)));
    }
    return static_cast<std::int64_t>(*number);
  }

  /// From 0.
  int city(const Piece& field) const {
    const std::int64_t number = whole(field, "a city");
    if (number < 1 || number > cities_) {
      fail(field, fmt::format("there is no city {}; valid cities are 1 to {}", number, cities_));
    }
    return static_cast<int>(number - 1);
  }

  void read_matrix(TspGraph& result) const {
    const MatrixFormat& format = choice("EDGE_WEIGHT_FORMAT", matrix_formats);
    const int n = cities_;
    const int count = (format.below + format.above) * n * (n - 1) / 2 + format.diagonal * n;
    auto next = section("EDGE_WEIGHT_SECTION", count).begin();
    for (int from = 0; from < n; ++from) {
      for (int to = 0; to < n; ++to) {
        if (from == to) next += format.diagonal;
        if (from == to || !(to < from ? format.below : format.above)) continue;
        const std::int64_t weight = result.weights[from * n + to] = whole(*next++, "a weight");
        if (format.below != format.above) result.weights[to * n + from] = weight;
      }
    }
  }

  void read_points(const Metric& metric, TspGraph& result) const {
    const auto& fields = section("NODE_COORD_SECTION", cities_ * (1 + metric.dimensions));
    std::vector<std::optional<Point>> points(cities_);
    for (auto next = fields.begin(); next != fields.end();) {
      const Piece& label = *next++;
      const int from = city(label);
      if (points[from]) fail(label, fmt::format("city {} is given twice", from + 1));
      Point& point = points[from].emplace();
      for (int axis = 0; axis < metric.dimensions; ++axis) point[axis] = real(*next++);
      for (int to = 0; to < cities_; ++to) {
        if (to == from || !points[to]) continue;
        const double distance = metric.distance(point, *points[to]);
        if (!(distance <= TspGraph::max_weight)) {
          fail(label, fmt::format("the distance to city {} is above the limit of 1e14", to + 1));
        }
        result.weights[from * cities_ + to] = result.weights[to * cities_ + from] =
            static_cast<std::int64_t>(distance);
      }
    }
  }

  /// A list is a city and its neighbours. It ends with -1, or in an EDGE_LIST after one neighbour.
  void keep_listed_edges(TspGraph& result) const {
    struct EdgeFormat {
      std::string_view name;
      bool pairs;
    };
    static constexpr std::array<EdgeFormat, 2> formats{{{"EDGE_LIST", true}, {"ADJ_LIST", false}}};
    const bool pairs = choice("EDGE_DATA_FORMAT", formats).pairs;
    const auto type = keywords_.find("type");
    const bool directed = type != keywords_.end() && lower(type->second.text).starts_with("atsp");
    std::vector<std::int64_t> kept(result.weights.size(), TspGraph::no_edge);
    for (int i = 0; i < cities_; ++i) kept[i * cities_ + i] = 0;
    const std::vector<Piece>& fields = sections_.at("edge_data_section").fields;
    int from = -1;
    for (const Piece& field : fields) {
      if (field.text == "-1" && (!pairs || from < 0)) {
        from = -1;
      } else if (from < 0) {
        from = city(field);
      } else {
        const int to = city(field);
        kept[from * cities_ + to] = result.weight(from, to);
        if (!directed) kept[to * cities_ + from] = result.weight(to, from);
        if (pairs) from = -1;
      }
    }
    if (pairs && from >= 0) fail(fields.back(), "the last edge has only one end");
    result.weights = std::move(kept);
  }

  const std::string& name_;
  int most_cities_;
  int cities_ = 0;
  std::map<std::string, Piece> keywords_;
  std::map<std::string, Section> sections_;
  Section* open_ = nullptr;
};

}  // namespace

TspGraph parse_tsplib(std::string_view text, const std::string& name, int most_cities) {
  return TsplibParser(text, name, most_cities).graph();
}

}  // namespace detail

TspGraph read_tsplib(const std::string& path) {
  std::string text;
  detail::TextFile file(path);
  for (std::string_view lines = file.next(); !lines.empty(); lines = file.next()) {
    text += lines;
    if (text.size() > detail::max_tsplib_bytes) {
      // A file of so many cities is better refused for their number.
      const detail::TsplibParser start(text, path, TspGraph::max_cities);
      throw UsageError(fmt::format("{}: is larger than the limit of 4 MiB", path));
    }
  }
  return detail::parse_tsplib(text, path);
}

}  // namespace hone
