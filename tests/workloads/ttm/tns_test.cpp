#include <fmt/format.h>

#include <map>

#include "tests/workloads/irregular_fixtures.hpp"
#include "workloads/ttm/host/host.hpp"

namespace hone::test {
namespace {

using Tensor = SparseTensor<float>;

detail::Lines at_once(std::string_view text) {
  return [text]() mutable { return std::exchange(text, {}); };
}

Tensor parsed(std::string_view text, const TnsForm& form = {}, TnsForm* taken = nullptr) {
  return detail::parse_tns<float>(at_once(text), "a.tns", form, taken);
}

std::string refusal(std::string_view text, const TnsForm& form = {}) {
  return message_of<UsageError>([&] { parsed(text, form); });
}

const Tensor two_entries{{2, 3, 4}, {0, 2, 0, 1, 0, 3}, {1.5F, -20}};

TEST_SUITE_BEGIN("files");

TEST_CASE("files as people save them read like clean ones") {
  for (const char* text :
       {"1 3 1 1.5\n2 1 4 -20\n", "1 3 1 1.5\n2 1 4 -20", "1 3 1 1.5\r\n2 1 4 -20\r\n",
        "1 3 1 1.5\r2 1 4 -20\r", "\xEF\xBB\xBF\n\n1 3 1 1.5\n \n2 1 4 -20\n\n",
        " 1\t3\t1 \t1.5 \n\t2 1 4 -20\t\n", "# a\n1 3 1 1.5 # b\n% c\n2 1 4 -20\n#",
        "1 3 1 +15e-1\n2 1 4 -2.0E+01\n", "1.0 3.000e+00 01 .15D1\n+2 1 4 -20.\n",
        "0 2 0 1.5\n1 0 3 -20\n", "3\n2 3 4\n1 3 1 1.5\n2 1 4 -20\n",
        "3 2\n# sizes\n2 3 4\n0 2 0 1.5\n1 0 3 -20\n", "2 3 4\n1 3 1 1.5\n2 1 4 -20\n"}) {
    CHECK_MESSAGE(parsed(text) == two_entries, std::string(text));
  }
  CHECK(parsed("1 1 1e-60\n").values == std::vector<float>{0});
  CHECK(parsed("3\n2 3 4\n") == Tensor{{2, 3, 4}, {}, {}});
}

TEST_CASE("a file with two readings says which was taken, and can be given the other") {
  const char* text = "3 3 2\n1 2 7\n3 1 9\n";
  TnsForm taken;
  CHECK(parsed(text, {}, &taken) == Tensor{{3, 3}, {2, 2, 0, 1, 2, 0}, {2, 7, 9}});
  CHECK(taken == TnsForm{false, true, 1});
  CHECK(parsed(text, {.header = true}, &taken) == Tensor{{3, 3}, {0, 1, 2, 0}, {7, 9}});
  CHECK(taken == TnsForm{true, true, 1});
  CHECK(parsed(text, {.values = false}) ==
        Tensor{{3, 3, 9}, {2, 2, 1, 0, 1, 6, 2, 0, 8}, {1, 1, 1}});
  CHECK(parsed(text, {.index_base = 0}) == Tensor{{4, 4}, {3, 3, 1, 2, 3, 1}, {2, 7, 9}});
  // A value of 0 says nothing about the indices, and two columns leave no room for values.
  CHECK(parsed("1 1 0\n") == Tensor{{1, 1}, {0, 0}, {0}});
  CHECK(parsed("1 2\n2 1\n") == Tensor{{2, 2}, {0, 1, 1, 0}, {1, 1}});
  CHECK(parsed("3\n5 5 5\n1 2 3\n") == Tensor{{5, 5, 5}, {0, 1, 2}, {1}});
}

TEST_CASE("whole numbers are values, unless they range over another column's entities") {
  std::string counts, triples;
  for (int i = 0; i < 500; ++i) {
    counts += fmt::format("{} {} {}\n", 1 + i % 7, 1 + 10 * i, i == 9 ? 4990 : 1 + i % 3);
    triples += fmt::format("{} {} {}\n", 1 + i % 7, 1 + 10 * i, 5000 - 10 * i);
  }
  CHECK(parsed(counts).sizes.size() == 2);
  CHECK(parsed(triples).sizes.size() == 3);
  CHECK(parsed(triples + "1 1 2.0\n").sizes.size() == 2);
}

TEST_CASE("a bad line is named by its number") {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"# only this\n", "a.tns: has no entries"},
           {"1 1 1 1.0\n\n# c\n1 1 1\n", "a.tns:4: expected 3 indices and a value, found 3 fields"},
           {"1 1 1.0\r\n1 2 1.0\r\n1 3 1.0\r\n1 x 1.0\r\n", "a.tns:4: expected an index of mode 1"},
           {"1 1 1.0\n1 -2 1.0\n", "a.tns:2: expected an index"},
           {"1 1 1.0\n1.5 2 1.0\n", "a.tns:2: expected an index"},
           {"1 1 1.0\n2147483648 2 1.0\n", "a.tns:2: expected an index"},
           {"1 1 1,5\n", "a.tns:1: expected a value, a finite f32 number, found '1,5'"},
           {"1 1 nan\n", "a.tns:1: expected a value"},
           {"1 1 1e39\n", "a.tns:1: expected a value"},
           {"1 1 1 1 1 1 1 1 1 1.0\n", "a.tns:1: the order is 9"},
           {"1 1 1\n2 2 2 2.0\n", "line 1 is a field short, so it was taken as a header"},
           {"1 1.5\n", "a.tns:1: expected an index"},
           {"9\n", "a.tns:1: expected a header's order, from 2 to 8"},
           {"3\n2 2\n", "a.tns:2: expected the 3 sizes"},
           {"2\n99999999999999999999 2\n1 1 1.0\n", "a.tns:2: expected a header's size"},
           {"3 999999999999\n2 2 2\n", "a.tns:1: expected a header's number of entries"},
           {"3 2000000000\n2 2 2\n1 1 1 1.0\n", "a.tns:1: the header promises 2000000000 entries"},
           {"2\n2 2\n1 3 1.0\n", "a.tns:3: expected an index of mode 1, a whole number up to 2"},
           {"2\n2 2\n1 2 1.0\n0 1 1.0\n", "a.tns:3: an index equals its mode's size"},
           {"\xFF\xFE", "a.tns: is UTF-16"}}) {
    check_holds(refusal(text), message);
  }
  check_holds(refusal("1 1 1.0\n0 1 1.0\n", {.index_base = 1}), "a.tns:2: an index is 0");
}

TEST_CASE("a file of many pieces is read whole, gzipped or not") {
  const TempFolder folder;
  constexpr int count = 100'000;
  Tensor expected{{count, 3}, {}, {}};
  std::string text;
  for (int i = 0; i < count; ++i) {
    text += fmt::format("{:>40} {} {}.5\r\n", i + 1, 1 + i % 3, i);
    expected.indices.insert(expected.indices.end(), {i, i % 3});
    expected.values.push_back(float(i) + 0.5F);
  }
  const std::string path = folder / "a.tns";
  const auto failure = [](const std::string& file) {
    return message_of<UsageError>([&] { read_tns<float>(file); });
  };
  write_text(path, text);
  CHECK(read_tns<float>(path) == expected);
  REQUIRE(shell("gzip -1 " + path).status == 0);
  CHECK(read_tns<float>(path + ".gz") == expected);
  write_text(path, read_text(path + ".gz").substr(0, 50'000));
  check_holds(failure(path), "its gzip data is cut short");
  write_text(path, text + "1 1\r\n");
  check_holds(failure(path), "a.tns:100001: expected 2 indices and a value");
  write_text(path, std::string(5 << 20, '1'));
  check_holds(failure(path), "longer than the limit of 4 MiB");
  check_holds(failure(folder.path()), "Is a directory");
}

TEST_CASE("sorting groups entries and sums duplicates, also where indices outgrow a key") {
  Random random(0);
  for (const auto& [order, size] : {std::pair{3, 50}, std::pair{8, 2'000'000'000}}) {
    SparseTensor<double> tensor{std::vector<std::int32_t>(order, size), {}, {}};
    constexpr int mode = 1;
    std::map<std::vector<std::int32_t>, std::map<std::int32_t, double>> grouped;
    for (int entry = 0; entry < (order == 3 ? 70'000 : 2000); ++entry) {
      std::vector<std::int32_t> own(order);
      for (std::int32_t& index : own) index = size - 1 - int(random.below(order == 3 ? size : 2));
      tensor.indices.insert(tensor.indices.end(), own.begin(), own.end());
      tensor.values.push_back(entry);
      const std::int32_t index = own[mode];
      own.erase(own.begin() + mode);
      grouped[own][index] += entry;
    }
    Fibres<double> expected;
    for (const auto& [coordinates, fibre] : grouped) {
      for (const std::int32_t each : coordinates) expected.coordinates.push_back(each);
      for (const auto& [index, value] : fibre) {
        expected.indices.push_back(index);
        expected.values.push_back(value);
      }
      expected.starts.push_back(std::int32_t(expected.values.size()));
    }
    const Fibres<double> fibres = sort_into_fibres(tensor, mode);
    CHECK(fibres.coordinates == expected.coordinates);
    CHECK(fibres.starts == expected.starts);
    CHECK(fibres.indices == expected.indices);
    CHECK(fibres.values == expected.values);
  }
}

TEST_CASE("an invalid tensor, and invalid fibres, are refused") {
  const auto sorting = [](const Tensor& tensor) {
    return message_of<UsageError>([&] { sort_into_fibres(tensor, 0); });
  };
  check_holds(sorting({{2}, {0}, {1}}), "2 to 8 modes");
  check_holds(sorting({{2, 2}, {0}, {1}}), "found 1 indices and 1 values");
  check_holds(sorting({{2, 2}, {0, 2}, {1}}), "entry 0 has the index 2 in mode 1");
  const auto binding = [](const Fibres<float>& fibres) {
    return message_of<UsageError>([&] { ttm_problem(fibres, 1); });
  };
  check_holds(binding({{2, 2}, 1, {}, {0, 0, 1}, {0}, {1}}), "no fibre empty");
  check_holds(binding({{2, 2}, 1, {}, {0, 2}, {1, 0}, {1, 1}}), "indices of fibre 0 must rise");
  check_holds(binding({{2, 2}, 1, {}, {0, 1}, {2}, {1}}), "within 0 to 1; found 2");
}

TEST_CASE_TEMPLATE("written values come back exactly", T, float, double) {
  using Limits = std::numeric_limits<T>;
  const TempFolder folder;
  const std::vector<T> y{T(1) / 3, Limits::max(), Limits::denorm_min(), -16'777'216, T(1e22)};
  const Fibres<T> fibre = sort_into_fibres(SparseTensor<T>{{1, 1}, {0, 0}, {1}}, 0);
  for (const char* name : {"y.tns", "new/y.tns.gz"}) {
    write_tns(folder / name, fibre, 5, y);
    CHECK(read_tns<T>(folder / name).values == y);
  }
  CHECK(read_text(folder / "new/y.tns.gz").starts_with("\x1F\x8B"));
  CHECK(files_below(folder.path()).size() == 2);
  check_holds(message_of<UsageError>([&] { write_tns(folder / "y.tns/z", fibre, 5, y); }),
              "cannot be written");
}

TEST_CASE("a written tensor can be read, also if it is all zeros") {
  const TempFolder folder;
  const Fibres<float> fibre = sort_into_fibres(SparseTensor<float>{{1, 1}, {0, 0}, {1}}, 0);
  write_tns(folder / "y.tns", fibre, 2, std::vector<float>{0, 0});
  const std::vector<float> overflowed{1, std::numeric_limits<float>::infinity()};
  check_holds(message_of<UsageError>([&] { write_tns(folder / "y.tns", fibre, 2, overflowed); }),
              "y[1] is inf");
  CHECK(read_tns<float>(folder / "y.tns").values == std::vector<float>{0});
}

TEST_CASE("a matrix has a row on each line") {
  const auto matrix = [](std::string_view text) {
    return detail::parse_matrix<float>(at_once(text), "u.txt");
  };
  for (const char* text : {"1 2\n3 4e0\n", "\xEF\xBB\xBF# U\r\n1,2\r\n\r\n3, 4", "1\t2\n 3  4 \n",
                           "\"1\",\"2\"\n3,4\n,\n"}) {
    CHECK(matrix(text).values == std::vector<float>{1, 2, 3, 4});
    CHECK(matrix(text).columns == 2);
  }
  check_holds(message_of<UsageError>([&] { matrix("1 2\n\n3\n"); }), "u.txt:3: expected 2 numbers");
  check_holds(message_of<UsageError>([&] { matrix("1,5 2,5\n"); }), "found '5 2'");
}

std::string matrix_refusal(std::string_view text) {
  return message_of<UsageError>([&] { detail::parse_matrix<float>(at_once(text), "u.txt"); });
}

TEST_CASE("Tensor Toolbox's and Matrix Market's files are read as their banners say") {
  CHECK(parsed("SpTensor \r\n3\r\n2 3 4 \r\n2\r\n1 3 1 1.5\r\n2 1 4 -20\r\n") == two_entries);
  CHECK(parsed("sptensor\n2\n5 6\n0\n") == Tensor{{5, 6}, {}, {}});
  check_holds(refusal("sptensor\n2\n5 6\n2\n1 1 1\n"), "a.tns:4: the header promises 2 entries");
  check_holds(refusal("sptensor\n2\n5 6\n1\n0 1 1\n"), "a.tns:5: an index is 0");
  const std::string market = "%%MatrixMarket matrix coordinate ";
  CHECK(parsed(market + "integer general\n% c\n4 5 1\n2 1 7\n") == Tensor{{4, 5}, {1, 0}, {7}});
  CHECK(parsed(market + "pattern symmetric\n3 3 2\n1 1\n3 2\n") ==
        Tensor{{3, 3}, {0, 0, 2, 1, 1, 2}, {1, 1, 1}});
  CHECK(parsed(market + "real skew-symmetric\n2 2 1\n2 1 7\n") ==
        Tensor{{2, 2}, {1, 0, 0, 1}, {7, -7}});
  check_holds(refusal(market + "real symmetric\n3 2 1\n3 1 7\n"), "must be square");

  const std::string array = "%%MatrixMarket matrix array real general\n2 3\n1\n2\n3\n4\n5\n";
  CHECK(detail::parse_matrix<float>(at_once(array + "6\n"), "u").values ==
        std::vector<float>{1, 3, 5, 2, 4, 6});
  check_holds(matrix_refusal(array), "promises 2 x 3 numbers, and there are 5");
}

TEST_CASE("any other format is refused by its name") {
  for (const auto& [text, name] : std::vector<std::pair<std::string, std::string>>{
           {"tensor\n2\n1 1\n5\n", ":1: this is a Tensor Toolbox tensor"},
           {"\nmatrix\n2\n1 1\n5\n", ":2: this is a Tensor Toolbox matrix"},
           {"ktensor\n", "Tensor Toolbox ktensor"},
           {"%%MatrixMarket matrix coordinate complex general\n1 1 1\n1 1 2 3\n", "complex"},
           {"%%MatrixMarket matrix array real symmetric\n1 1\n1\n", "Matrix Market"},
           {"# name: a\n# type: diagonal matrix\n1\n2\n", "Octave"},
           {"\x93NUMPY\x01", "NumPy"},
           {"MATLAB 5.0 MAT-file", "MATLAB"}}) {
    check_holds(refusal(text), name);
    check_holds(matrix_refusal(text), name);
  }
  check_holds(matrix_refusal("sptensor\n"), "sptensor, which hone does not read as a dense matrix");
  check_holds(matrix_refusal("%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 2\n"),
              "Matrix Market");
}

TEST_CASE("no value is taken for a comment, and no empty row is passed over") {
  for (const std::string value :
       {"#N/A", "#DIV/0!", "#VALUE!", "#NAME?", "#WERT!", "#n/a", "1.#INF", "50%"}) {
    const std::string found = "found '" + value + "'";
    check_holds(matrix_refusal(value + ",2\n3,4\n"),
                "u.txt:1: expected a finite f32 number, " + found);
    check_holds(matrix_refusal(fmt::format("1 {0}\n3 {0}\n", value)), found);
    check_holds(matrix_refusal("1\n" + value + "\n"), found);
    check_holds(refusal("1 1 " + value + "\n"), found);
    check_holds(refusal("1 1 1.5\n" + value + " 1 1.5\n"), found);
  }
  check_holds(matrix_refusal("1,2\n,\n3,4\n"), "u.txt:3: a row before this one has empty cells");
  check_holds(matrix_refusal("#####,2\n3,4\n"), "found '#####'");
  CHECK(parsed("#####\n#N/A is left out\n#1 1 1 9\n1 3 1 1.5#a\n2 1 4 -20% b\n") == two_entries);
}

TEST_CASE("a semicolon or a decimal comma is named as the cause") {
  for (const char* text : {"1;1;2.5\n2;2;3.5\n", "1 1 2.5\n1; 2; 3.5\n"}) {
    check_holds(refusal(text), "semicolon");
    check_holds(matrix_refusal(text), "semicolon");
  }
  for (const char* text : {"1 1 2,5\n", "1\t1\t2,5\n", "1;1;2,5\n", "1 1 2.5\n1 2 3,5\n"}) {
    check_holds(refusal(text), "decimal comma");
    check_holds(matrix_refusal(text), "decimal comma");
  }
  check_holds(refusal("1,1,2.5\n"), "the line has a comma");
  CHECK(matrix_refusal("1,2\n3,x\n").ends_with("found 'x'"));
}

TEST_SUITE_END();

}  // namespace
}  // namespace hone::test
