#include <cmath>
#include <map>
#include <sstream>

#include "dsl/describe/workload.hpp"
#include "runtime/compile/nvrtc.hpp"
#include "tests/workloads/irregular_fixtures.hpp"
#include "workloads/ttm/host/host.hpp"

namespace hone::test {
namespace {

const LaunchOptions quiet{.warn = [](const std::string&) {}};

/// Small whole numbers, which make every product exact in any order of addition.
template <class T>
std::vector<T> whole_numbers(std::int64_t count, Random& random) {
  std::vector<T> numbers(count);
  for (T& number : numbers) number = T(random.below(9)) - 4;
  return numbers;
}

template <class T>
Fibres<T> synthetic_fibres(const TtmProblem& problem, Random& random) {
  const TtmProblem p = Ttm<T>::normalize(problem);
  Fibres<T> fibres{{std::int32_t(p.fibres + 1), std::int32_t(p.mode_size)}, 1};
  fibres.starts.resize(p.fibres + 1);
  fibres.indices.resize(p.nonzeros);
  fibres.values = whole_numbers<T>(p.nonzeros, random);
  detail::synthesize_fibres(p, fibres.starts, fibres.indices);
  return fibres;
}

/// With U and Y `offset` elements into their buffers.
template <class T>
void check_product(const TensorTimesMatrix<T>& ttm, const Fibres<T>& fibres, Random& random,
                   int offset = 4) {
  const TtmProblem p = ttm.problem();
  std::vector<T> u = whole_numbers<T>(offset + p.mode_size * p.rank, random);
  // A row that no entry names must not reach any sum, even times zero.
  std::vector<bool> used(p.mode_size);
  for (const std::int32_t index : fibres.indices) used[index] = true;
  for (std::int64_t row = 0; row < p.mode_size; ++row) {
    if (!used[row]) u[offset + row * p.rank] = std::numeric_limits<T>::quiet_NaN();
  }
  std::vector<T> expected(offset + p.fibres * p.rank + 1, 77);
  Buffer<T> y(stream(), expected);
  for (std::int64_t i = 0; i < p.fibres * p.rank; ++i) {
    T& sum = expected[offset + i] = 0;
    for (auto at = fibres.starts[i / p.rank]; at < fibres.starts[i / p.rank + 1]; ++at) {
      sum += fibres.values[at] * u[offset + fibres.indices[at] * p.rank + i % p.rank];
    }
  }
  const Buffer<T> matrix(stream(), u);
  ttm({y, offset}, {matrix, offset});
  CHECK(y.download(stream()) == expected);
}

TtmProblem random_problem(Random& random) {
  const auto up_to = [&](double most) { return std::int64_t(std::pow(most, random.uniform())); };
  TtmProblem p{.fibres = up_to(500), .mode_size = 40 + up_to(2000), .spread = 2 * random.uniform()};
  p.nonzeros = p.fibres * up_to(40);
  p.rank = int(random.below(2) == 0 ? 4 * up_to(65) : up_to(40));
  return p;
}

/// By turns: by fibres, evenly, and evenly with many slabs.
Settings kind_of_config(int turn) {
  if (turn % 3 == 0) return {{"split", "fibres"}};
  return {{"split", "nonzeros"}, {"shared_kib", std::int64_t{turn % 3 - 1}}};
}

template <class T>
void check_random_case(int seed) {
  Random random(seed);
  const TtmProblem p = random_problem(random);
  Fibres<T> fibres = synthetic_fibres<T>(p, random);
  // Half of the tensors leave whole slabs empty.
  if (seed % 4 < 2) fibres.sizes[1] *= 3;
  const Settings problem = detail::to_settings(ttm_problem(fibres, p.rank));
  const Settings config = any_config(Ttm<T>{}, problem, device().info(), random,
                                     seed < 30 ? kind_of_config(seed) : Settings{});
  INFO(to_string(problem), " with ", to_string(config));
  const TensorTimesMatrix<T> ttm(stream(), fibres, p.rank, {.pinned = config});
  // The second product uses the layout that the first has made.
  check_product(ttm, fibres, random);
  check_product(ttm, fibres, random);
}

TEST_CASE("random tensors, ranks, types and configs are exact") {
  for (int seed = 0; seed < case_count("HONE_TEST_TTM_CASES", 100, 6); ++seed) {
    (seed % 2 == 0 ? check_random_case<float> : check_random_case<double>)(seed);
  }
}

TEST_CASE("two tensors with one problem keep their own layouts") {
  Random random(1);
  const LaunchOptions options{
      .pinned = parse_settings("split=nonzeros,block=64,lanes=2,tile=16,vector=4,shared_kib=7,"
                               "narrow=true,chunk=16,unroll=4,ahead=true")};
  const TtmProblem p{.fibres = 200, .nonzeros = 9000, .mode_size = 700, .rank = 20, .spread = 1.5};
  const auto first = synthetic_fibres<float>(p, random),
             second = synthetic_fibres<float>(p, random);
  const TensorTimesMatrix a(stream(), first, p.rank, options), b(stream(), second, p.rank, options);
  check_product(a, first, random);
  check_product(b, second, random);
  check_product(a, first, random);
}

TEST_CASE("indices stay wide where 16 bits would not reach") {
  Random random(4);
  for (const auto& [split, size] : {std::pair{"nonzeros", 40'000}, std::pair{"fibres", 70'000}}) {
    const auto fibres = synthetic_fibres<float>({20, 400, size, 1}, random);
    const Settings config =
        parse_settings(std::string("narrow=true,chunk=8,unroll=2,split=") + split);
    check_product(TensorTimesMatrix(stream(), fibres, 1, {.pinned = config}), fibres, random);
  }
}

TEST_CASE("pointers that are not aligned, and a tensor with no entries, are served") {
  Random random(2);
  const bool gpu = device().info().kind == DeviceKind::gpu;
  for (const std::int64_t count : {0, gpu ? 40'000 : 50}) {
    const auto fibres = synthetic_fibres<float>({count, 100 * count, 9000, 16, 1}, random);
    const TensorTimesMatrix ttm(stream(), fibres, 16, quiet);
    for (const int offset : {4, 1, 4}) check_product(ttm, fibres, random, offset);
  }
}

TEST_CASE("the command line multiplies a file's tensor, and writes the result") {
  const TempFolder folder;
  write_text(folder / "x.tns", "2 1 1 5\n1 2 1 0.5\n1 1 1 1.0\n1 2 2 3\n1 2 1 1.5\n");
  write_text(folder / "u.txt", "1, 0.25\r\n-0.5, 10\r\n");
  for (const std::string where : {"", " --cpu serial", " --cpu threads"}) {
    const auto run =
        json_from(folder, "run ttm --tensor x.tns --mode 1 --matrix u.txt --output y.tns" + where);
    CHECK(run["verified"] == true);
    CHECK(run["result"]["nonzeros"] == 4);
    CHECK(run["result"]["fibres"] == 3);
    CHECK(read_text(folder / "y.tns") ==
          "1 2 1 20.25\n1 1 2 -1.5\n1 2 2 30.0\n2 1 1 5.0\n2 2 1 1.25\n");
    std::remove((folder / "y.tns").c_str());
  }
  const Finished ones = hone_in(folder, "run ttm --tensor x.tns --mode 2 --rank 1 --output y.tns");
  CHECK(read_text(folder / "y.tns") == "1 1 1 1.0\n1 2 1 5.0\n2 1 1 5.0\n");
  check_holds(ones.err, "x.tns: read as order 3, with no header (else give --header yes), a value");

  check_refused(folder, "run ttm --tensor x.tns --mode 3", "has the modes 0 to 2");
  check_refused(folder, "run ttm --tensor x.tns --rank 257", "valid values here are 1 to 256");
  check_refused(folder, "run ttm --tensor x.tns --matrix u.txt --rank 3", "has 2 columns");
  check_refused(folder, "run ttm --tensor x.tns --value-column no", "x.tns:2: expected an index");
  check_refused(folder, "run ttm --matrix u.txt", "has 2 rows, and the mode has 5000");
  check_refused(folder, "run ttm --output y.tns", "--output needs a --tensor");
  check_refused(folder, "run ttm --tensor x.tns --output ./x.tns", "would replace the --tensor");
  write_text(folder / "tall.tns", "2\n2000000000 1\n1 1 1.0\n");
  check_refused(folder, "run ttm --tensor tall.tns --rank 256", "bytes");
  check_refused(folder, "run ttm --tensor tall.tns --rank 256 --cpu serial", "bytes");
}

TEST_CASE("the CUDA form of random configs compiles" * doctest::test_suite("nvrtc")) {
  require_nvrtc();
  const DeviceInfo h100 = device_profile("h100");
  for (int seed = 0; seed < 6; ++seed) {
    Random random(seed);
    const Workload workload = seed % 2 == 0 ? Workload(Ttm<double>{}) : Workload(Ttm<float>{});
    const Settings problem = workload.problem(detail::to_settings(random_problem(random)), h100);
    const Settings config = any_config(workload, problem, h100, random, kind_of_config(seed));
    for (const auto& kernel : detail::make_plan(workload, problem, config, h100).kernels) {
      CHECK(detail::compile_cuda(kernel.source, 90).starts_with("\177ELF"));
    }
  }
}

TEST_CASE("every problem has configs to search, and a default" * doctest::test_suite("files")) {
  const Workload workload = Ttm<double>{};
  for (const char* profile : {"h100", "opencl-1.2"}) {
    const DeviceInfo info = device_profile(profile);
    for (const int rank : {1, 7, 256}) {
      for (const TtmProblem& p : {TtmProblem{0, 0, 1, rank}, TtmProblem{1, 70'000, 70'000, rank},
                                  TtmProblem{70'000, 70'000, 1, rank},
                                  TtmProblem{1'000'000, 2'147'483'647, 2'000'000'000, rank, 3}}) {
        const Settings problem = workload.problem(detail::to_settings(p), info);
        INFO(to_string(problem));
        CHECK_NOTHROW(SearchSpace(workload.space(problem, info)));
      }
    }
  }
}

TEST_CASE("a chunk that would leave a GPU idle is shortened" * doctest::test_suite("files")) {
  const DeviceInfo h100 = device_profile("h100");
  const Workload workload = Ttm<float>{};
  const auto source = [&](const char* nonzeros, const char* chunk) {
    const Settings problem = workload.problem({{"fibres", "1e5"}, {"nonzeros", nonzeros}}, h100);
    return workload.source(problem, {{"chunk", chunk}}, h100);
  };
  CHECK(source("1e6", "1024") == source("1e6", "128"));
  CHECK(source("1e6", "128") != source("1e6", "64"));
  CHECK(source("1e8", "1024") != source("1e8", "512"));
}

TEST_CASE("a synthetic tensor has its problem's statistics" * doctest::test_suite("files")) {
  Random random(3);
  for (const TtmProblem& p : {TtmProblem{3000, 684'000, 28'818, 16, 1.2, 9000},
                              TtmProblem{10, 50, 5, 1, 0, 5}, TtmProblem{10, 10, 5, 1, 0, 1}}) {
    CHECK(detail::to_settings(ttm_problem(synthetic_fibres<float>(p, random), p.rank)) ==
          detail::to_settings(p));
  }
}

struct Sample {
  const char* name;
  int header_lines, order;
  bool values;
  int base;
};

using Entries = std::vector<std::pair<std::vector<std::int32_t>, double>>;

/// Knows the file's form, and shares nothing with the reader.
Entries entries_of(const Sample& sample, const std::string& path) {
  std::istringstream file(read_text(path));
  std::string skipped;
  for (int i = 0; i < sample.header_lines; ++i) std::getline(file, skipped);
  Entries entries;
  while (true) {
    Entries::value_type entry{std::vector<std::int32_t>(sample.order), 1};
    for (std::int32_t& index : entry.first) {
      file >> index;
      index -= sample.base;
    }
    if (sample.values) file >> entry.second;
    if (!file) return entries;
    entries.push_back(entry);
  }
}

template <class T>
void check_mode_of(const SparseTensor<T>& tensor, const Entries& entries, int mode) {
  std::map<std::vector<std::int32_t>, std::vector<std::pair<std::int32_t, double>>> grouped;
  for (auto [indices, value] : entries) {
    const std::int32_t index = indices[mode];
    indices.erase(indices.begin() + mode);
    grouped[indices].emplace_back(index, value);
  }
  std::vector<std::int32_t> coordinates;
  for (const auto& fibre : grouped) {
    coordinates.insert(coordinates.end(), fibre.first.begin(), fibre.first.end());
  }
  const Fibres<T> fibres = sort_into_fibres(tensor, mode);
  REQUIRE(fibres.coordinates == coordinates);

  Random random(mode);
  for (const int rank : {1, 7, 16, 64}) {
    const std::vector<T> u = whole_numbers<T>(tensor.sizes[mode] * rank, random);
    std::vector<T> expected(grouped.size() * rank);
    T* row = expected.data();
    for (const auto& fibre : grouped) {
      for (const auto& [index, value] : fibre.second) {
        const T* factors = &u[index * rank];
        for (int r = 0; r < rank; ++r) row[r] += T(value) * factors[r];
      }
      row += rank;
    }
    Buffer<T> y(device(), std::ssize(expected));
    const Buffer<T> matrix(stream(), u);
    const TensorTimesMatrix ttm(stream(), fibres, rank, quiet);
    ttm(y, matrix);
    // The samples' values are whole numbers too.
    CHECK_MESSAGE(y.download(stream()) == expected, "mode ", mode, ", rank ", rank);
  }
}

TEST_CASE_TEMPLATE("every mode of every sample is right" * doctest::test_suite("real_files"), T,
                   float, double) {
  for (const Sample& sample :
       {Sample{"3D_12031", 2, 3, true, 1}, Sample{"3d_7", 2, 3, true, 1},
        Sample{"4d_3_16", 0, 4, true, 1}, Sample{"KG_JF17K_4_ids_1based", 0, 5, false, 1},
        Sample{"med", 0, 3, true, 1}, Sample{"small4", 1, 4, true, 1},
        Sample{"small4_zeroidx", 1, 4, true, 0}}) {
    const std::string path = sample_file("tensors/" + std::string(sample.name) + ".tns");
    INFO(path);
    TnsForm taken;
    const SparseTensor<T> tensor = read_tns<T>(path, {}, &taken);
    REQUIRE(taken == TnsForm{sample.header_lines == 2, sample.values, sample.base});
    const Entries entries = entries_of(sample, path);
    for (int mode = 0; mode < sample.order; ++mode) check_mode_of(tensor, entries, mode);
  }
}

}  // namespace
}  // namespace hone::test
