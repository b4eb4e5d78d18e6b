#include <map>

#include <sstream>

#include "tests/workloads/irregular_fixtures.hpp"
#include "workloads/tsp/graph.hpp"

namespace hone::test {
namespace {

TspGraph parsed(const std::string& text) { return detail::parse_tsplib(text, "a.tsp"); }

std::string matrix_file(const std::string& format, const std::string& numbers) {
  return "NAME: a\nTYPE: TSP\nDIMENSION: 4\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: " +
         format + "\nEDGE_WEIGHT_SECTION\n" + numbers + "\nEOF\n";
}

std::string points_file(const std::string& metric, const std::string& points) {
  return "DIMENSION: 2\nEDGE_WEIGHT_TYPE: " + metric + "\nNODE_COORD_SECTION\n" + points + "\n";
}

std::string everywhere(const std::string& text, char from, const std::string& to) {
  std::string result;
  for (const char c : text) result += c == from ? to : std::string(1, c);
  return result;
}

const TspGraph four_cities{4, {0, 1, 2, 3, 1, 0, 4, 5, 2, 4, 0, 6, 3, 5, 6, 0}};

TEST_CASE("the published tours have their published lengths" * doctest::test_suite("real_files")) {
  for (const auto& [name, optimum] :
       {std::pair{"bayg29", 1610}, std::pair{"att48", 10628}, std::pair{"eil51", 426}}) {
    const std::string path = sample_file(std::string("tsplib/") + name);
    const TspGraph graph = detail::parse_tsplib(read_text(path + ".tsp"), name, 51);
    const std::string text = read_text(path + ".opt.tour");
    std::istringstream numbers(text.substr(text.find("TOUR_SECTION") + 12));
    std::vector<int> tour(graph.cities);
    for (int& city : tour) numbers >> city;
    std::int64_t length = 0;
    for (int i = 0; i < graph.cities; ++i) {
      length += graph.weight(tour[i] - 1, tour[(i + 1) % graph.cities] - 1);
    }
    CHECK(length == optimum);
    check_holds(message_of<UsageError>([&] { read_tsplib(path + ".tsp"); }), "limit of 20");
  }
}

TEST_SUITE_BEGIN("files");

TEST_CASE("every matrix format gives the same graph") {
  for (const auto& [format, numbers] : std::vector<std::pair<std::string, std::string>>{
           {"FULL_MATRIX", "9999 1 2 3\n1 9999 4 5\n2 4 9999 6\n3 5 6 9999"},
           {"UPPER_ROW", "1 2 3\n4 5\n6"},
           {"LOWER_ROW", "1\n2 4\n3 5 6"},
           {"UPPER_DIAG_ROW", "0 1 2 3 0 4 5 0 6 0"},
           {"LOWER_DIAG_ROW", "0 1 0 2 4 0 3 5 6 0"},
           {"UPPER_COL", "1 2 4 3 5 6"},
           {"LOWER_COL", "1 2 3 4 5 6"},
           {"UPPER_DIAG_COL", "0 1 0 2 4 0 3 5 6 0"},
           {"LOWER_DIAG_COL", "0 1 2 3 0 4 5 0 6 0"}}) {
    CHECK_MESSAGE(parsed(matrix_file(format, numbers)) == four_cities, format);
  }
  const TspGraph directed = parsed(
      replaced(matrix_file("FULL_MATRIX", "0 1 2 3 -4 0 5 6 7 8 0 9 1 1 1 0"), "TSP", "ATSP"));
  CHECK(directed.weight(0, 1) == 1);
  CHECK(directed.weight(1, 0) == -4);
}

TEST_CASE("each metric rounds in its own way") {
  const auto distance = [](const std::string& metric, const std::string& points) {
    return parsed(points_file(metric, points)).weight(1, 0);
  };
  CHECK(distance("EUC_2D", "1 0 0\n2 1 1") == 1);
  CHECK(distance("EUC_2D", "2 1.5e0 2\n1 0 0") == 3);
  CHECK(distance("CEIL_2D", "1 0 0\n2 1 1") == 2);
  CHECK(distance("CEIL_2D", "1 0 0\n2 3 4") == 5);
  CHECK(distance("ATT", "1 0 0\n2 10 0") == 4);
  CHECK(distance("ATT", "1 0 0\n2 30 10") == 10);
  CHECK(distance("EUC_3D", "1 0 0 0\n2 2 3 6") == 7);
  CHECK(distance("MAN_2D", "1 0 0\n2 -3 4") == 7);
  CHECK(distance("MAX_2D", "1 0 0\n2 3 -4") == 4);
  // A degree of the equator is 111.3 km, and 0.30 is half a degree.
  CHECK(distance("GEO", "1 0 0\n2 0 1") == 112);
  CHECK(distance("GEO", "1 0 -0.30\n2 0 0.30") == 112);
}

TEST_CASE("edges that a file does not list are missing") {
  const std::string matrix = replaced(matrix_file("UPPER_ROW", "1 2 3 4 5 6"), "EOF\n", "");
  const TspGraph pairs =
      parsed(matrix + "EDGE_DATA_FORMAT: EDGE_LIST\nEDGE_DATA_SECTION\n1 2\n1 3\n4 3\n-1\n");
  CHECK(pairs.weight(2, 3) == 6);
  CHECK(pairs.weight(1, 2) == TspGraph::no_edge);
  CHECK(pairs ==
        parsed(matrix + "EDGE_DATA_FORMAT: ADJ_LIST\nEDGE_DATA_SECTION\n1 2 3 -1\n3 4 -1\n-1\n"));
}

TEST_CASE("files as people save them read like clean ones") {
  const TempFolder folder;
  const std::string clean = matrix_file("UPPER_ROW", "1 2 3\n4 5\n6");
  for (const std::string& text :
       {everywhere(clean, '\n', "\r\n"), everywhere(clean, '\n', "\r"), "\xEF\xBB\xBF" + clean,
        everywhere(clean, '\n', " \n\n\t"), everywhere(clean, ':', "  : "),
        everywhere(clean, ' ', "\t"), everywhere(clean, 'E', "e"), replaced(clean, "\nEOF\n", ""),
        replaced(clean, "DIMENSION: ", "DIMENSION:"), replaced(clean, "SECTION", "SECTION :"),
        replaced(clean, "TSP", "TSP (M.~Hofmeister)\nCOMMENT: a: b\nCOMMENT: \xC3\xA9"),
        replaced(clean, "4 5", "4.0 +5"), clean + "anything\n"}) {
    write_text(folder / "a.tsp", text);
    CHECK_MESSAGE(read_tsplib(folder / "a.tsp") == four_cities, text);
  }
  REQUIRE(shell("gzip " + folder / "a.tsp").status == 0);
  CHECK(read_tsplib(folder / "a.tsp.gz") == four_cities);
}

TEST_CASE("a bad file is refused with its line") {
  const std::string good = matrix_file("UPPER_ROW", "1 2 3\n4 5\n6");
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"", "a.tsp: has no DIMENSION"},
           {"1 2 3\n", "a.tsp:1: expected a keyword"},
           {replaced(good, ": 4", ": 99999999999"), "a.tsp:3: 99999999999 cities are above"},
           {replaced(good, ": 4", ": four"), "a.tsp:3: expected a number of cities"},
           {replaced(good, "TSP", "CVRP"), "a.tsp:2: the TYPE is 'cvrp'"},
           {replaced(good, "UPPER_ROW", "UP"), "a.tsp:5: the EDGE_WEIGHT_FORMAT is 'UP'; valid"},
           {replaced(good, "4 5", "4 5.5"), "a.tsp:8: expected a weight"},
           {replaced(good, "4 5", "4 1e15"), "a.tsp:8: expected a weight"},
           {replaced(good, "4 5", "x 5"), "a.tsp:8: expected a number or a keyword, found 'x'"},
           {replaced(good, "\n6", ""), "a.tsp:8: the EDGE_WEIGHT_SECTION of 4 cities needs 6"},
           {replaced(good, "\n6", "\n6\n7"), "a.tsp:10: the EDGE_WEIGHT_SECTION"},
           {replaced(good, "EOF", "FIXED_EDGES_SECTION"), "a.tsp:10: fixed edges"},
           {replaced(good, "EOF", "DIMENSION: 3"), "a.tsp:10: 'DIMENSION' is given twice"},
           {points_file("XRAY1", ""), "a.tsp:2: the EDGE_WEIGHT_TYPE is 'XRAY1'"},
           {points_file("GEO", "1 0 0\n1 1 1"), "a.tsp:5: city 1 is given twice"},
           {points_file("GEO", "1 0 0\n3 1 1"), "a.tsp:5: there is no city 3"},
           {points_file("GEO", "1 0 0\n2 1,5 1"), "a.tsp:5: expected a number, found '1,5'"},
           {points_file("EUC_2D", "1 0 0\n2 1e300 1"), "a.tsp:5: the distance to city 1"}}) {
    const std::string& file = text;
    check_holds(message_of<UsageError>([&] { parsed(file); }), message);
  }
}

TEST_CASE("a random graph is the same everywhere, and follows its options") {
  CHECK(random_graph(3).weights == std::vector<std::int64_t>{0, 90, 77, 31, 0, 95, 25, 13, 0});
  const TspGraph graph = random_graph(20, {.max_weight = 5, .missing = 0.25, .directed = false});
  std::map<std::int64_t, int> counts;
  for (int from = 0; from < 20; ++from) {
    for (int to = 0; to < from; ++to) {
      CHECK(graph.weight(from, to) == graph.weight(to, from));
      ++counts[graph.weight(from, to)];
    }
  }
  CHECK(std::abs(counts[TspGraph::no_edge] - 190 / 4) < 20);
  CHECK(counts.size() == 6);
  CHECK(counts.begin()->first == 1);
  CHECK(counts.contains(5));
}

TEST_SUITE_END();

}  // namespace
}  // namespace hone::test
