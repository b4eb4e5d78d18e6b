// TTM on the command line: its options, and `hone run`.

#include <fmt/format.h>
#include <unistd.h>

#include <cmath>
#include <filesystem>

#include "support/clock.hpp"
#include "support/text.hpp"
#include "support/warn.hpp"
#include "workloads/input/options.hpp"
#include "workloads/ttm/host/host.hpp"
#include "workloads/ttm/host/request.hpp"

namespace hone {
namespace {

using detail::option_or;

double elapsed_us(const std::function<void()>& work) {
  const double start = detail::now();
  work();
  return 1e6 * (detail::now() - start);
}

/// Whatever does not fit is as invalid as the nearest number that does.
int int_option(const Settings& given, const std::string& name, std::int64_t fallback) {
  return int(std::clamp<std::int64_t>(option_or(given, name, fallback), -1'000'000, 1'000'000));
}

TnsForm requested_form(const Settings& given) {
  TnsForm form;
  if (given.find("header") != nullptr) form.header = option_or(given, "header", false);
  if (given.find("value-column") != nullptr) form.values = option_or(given, "value-column", false);
  if (given.find("index-base") != nullptr) form.index_base = int_option(given, "index-base", 1);
  return form;
}

/// Says each thing that was told from the file, with the option for the other reading.
void say_reading(const std::string& path, std::size_t order, const TnsForm& asked,
                 const TnsForm& taken) {
  const auto other = [](bool given, const std::string& option) {
    return given ? "" : " (else give --" + option + ")";
  };
  detail::say(fmt::format(
      "{}: read as order {}, with {} header{}, {} value column{}, indices from {}{}\n", path, order,
      *taken.header ? "a" : "no",
      other(asked.header.has_value(), *taken.header ? "header no" : "header yes"),
      *taken.values ? "a" : "no",
      other(asked.values.has_value(), *taken.values ? "value-column no" : "value-column yes"),
      *taken.index_base,
      other(asked.index_base.has_value() || *taken.index_base == 0, "index-base 0")));
}

/// Returns whether the file states its sizes.
template <class T>
bool open_tensor(const Settings& given, detail::TtmRequest<T>& request) {
  const std::string path = to_string(given.at("tensor"));
  const TnsForm asked = requested_form(given);
  TnsForm taken;
  const SparseTensor<T> tensor = read_tns<T>(path, asked, &taken);
  say_reading(path, tensor.sizes.size(), asked, taken);
  const int mode = int_option(given, "mode", 0);
  request.sort_us = elapsed_us([&] { request.fibres = sort_into_fibres(tensor, mode); });
  return *taken.header;
}

/// A matrix in a file sets the rank.
template <class T>
void open_matrix(const std::string& path, std::int64_t rows, bool size_is_stated, Settings& problem,
                 detail::TtmRequest<T>& request) {
  detail::DenseMatrix<T> matrix = detail::read_matrix<T>(path);
  if (const int rank = int_option(problem, "rank", matrix.columns); rank != matrix.columns) {
    throw UsageError(
        fmt::format("{}: has {} columns, and the rank is {}", path, matrix.columns, rank));
  }
  if (matrix.rows != rows) {
    const std::string counts =
        fmt::format("{}: has {} rows, and the mode has {} indices", path, matrix.rows, rows);
    // Without a header, a mode may well go on past its last entry.
    if (matrix.rows < rows || size_is_stated) throw UsageError(counts);
    detail::say(fmt::format("{}; the rest are not used\n", counts));
  }
  problem.set("rank", std::int64_t{matrix.columns});
  request.matrix_values = std::move(matrix.values);
}

/// Times the host's product, checks it against the reference, and returns it.
template <class T>
std::vector<T> run_on_host(const Ttm<T>& ttm, const TtmProblem& p, bool threads, Run& run) {
  const double bytes = Ttm<T>::work(p).bytes + double(p.fibres * p.rank) * sizeof(T);
  const std::int64_t memory = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  if (bytes > double(memory)) {
    throw UsageError(
        fmt::format("the problem's data takes {:.0f} bytes, and the host has {}", bytes, memory));
  }
  std::vector<std::int32_t> starts(p.fibres + 1), indices(p.nonzeros);
  std::vector<T> values(p.nonzeros), u(p.mode_size * p.rank), y(p.fibres * p.rank), expected = y;
  ttm.inputs(p, y, starts, indices, values, u);
  const auto multiply = [&](std::int64_t begin, std::int64_t end) {
    for (auto fibre = begin; fibre < end; ++fibre) {
      std::array<T, detail::max_rank> sums;
      std::fill_n(sums.begin(), p.rank, T{0});
      for (auto at = starts[fibre]; at < starts[fibre + 1]; ++at) {
        const T* row = &u[std::int64_t{indices[at]} * p.rank];
        for (int r = 0; r < p.rank; ++r) sums[r] += values[at] * row[r];
      }
      std::copy_n(sums.begin(), p.rank, &y[fibre * p.rank]);
    }
  };
  std::vector<double> times(run.timing_options().repeats);
  for (double& time : times) {
    time = elapsed_us(
        [&] { threads ? detail::share_fibres(starts, multiply) : multiply(0, p.fibres); });
  }
  run.report({Match::pinned, {{"cpu", std::string(threads ? "threads" : "serial")}}, "on the host"},
             Timing::of(times));

  const Tolerance tolerance = Ttm<T>::reference(p, expected, starts, indices, values, u);
  for (std::size_t i = 0; i < y.size(); ++i) {
    const double allowed = tolerance.absolute + tolerance.relative * std::abs(expected[i]);
    if (y[i] == expected[i] || std::abs(y[i] - expected[i]) <= allowed) continue;
    throw WrongResult(fmt::format("ttm: y[{}] is {}, expected {}", i, y[i], expected[i]));
  }
  return y;
}

}  // namespace

template <class T>
std::vector<Option> Ttm<T>::options() {
  return {{"tensor", "FILE", "a .tns file, gzipped or not, in place of a synthetic tensor"},
          {"mode", "N", "its mode to multiply along, from 0 (default: 0)"},
          {"header", "yes|no", "whether it starts with its sizes (default: told from the file)"},
          {"value-column", "yes|no", "whether its last column holds values (default: likewise)"},
          {"index-base", "0|1", "its first index (default: 0 if there is one, else 1)"},
          {"matrix", "FILE|ones|random", "U, with a row on each line (default: ones for a file)"},
          {"output", "FILE", "write Y here, in FROSTT form"},
          {"cpu", "serial|threads", "run on the host, for comparison"}};
}

template <class T>
Ttm<T> Ttm<T>::open(const Settings& given, Settings& problem) const {
  using Request = detail::TtmRequest<T>;
  Request asked;
  if (const Setting* cpu = given.find("cpu")) {
    const std::string how = detail::lower(to_string(*cpu));
    if (how != "serial" && how != "threads") {
      throw UsageError(fmt::format("--cpu {}: valid values: serial, threads", to_string(*cpu)));
    }
    asked.cpu = how == "serial" ? Request::Cpu::serial : Request::Cpu::threads;
  }
  const bool has_file = given.find("tensor") != nullptr;
  bool size_is_stated = true;
  if (has_file) {
    detail::refuse_with("tensor", problem,
                        {"fibres", "nonzeros", "mode_size", "spread", "longest"});
    size_is_stated = open_tensor(given, asked);
    for (const auto& [field, value] : detail::to_settings(ttm_problem(*asked.fibres, 1))) {
      if (field != "rank") problem.set(field, value);
    }
  }
  for (const char* option : {"mode", "header", "value-column", "index-base", "output"}) {
    if (has_file || given.find(option) == nullptr) continue;
    throw UsageError(fmt::format("--{} needs a --tensor", option));
  }
  if (const Setting* output = given.find("output")) asked.output = to_string(*output);
  for (const char* input : {"tensor", "matrix"}) {
    std::error_code absent;
    if (!std::filesystem::equivalent(option_or(given, input, std::string()), asked.output, absent))
      continue;
    throw UsageError(fmt::format("--output {} would replace the --{}", asked.output, input));
  }

  const std::string matrix = option_or(given, "matrix", std::string(has_file ? "ones" : "random"));
  asked.matrix = matrix == "ones"     ? Request::Matrix::ones
                 : matrix == "random" ? Request::Matrix::random
                                      : Request::Matrix::file;
  if (asked.matrix == Request::Matrix::file) {
    open_matrix(matrix, option_or(problem, "mode_size", default_problem({}).mode_size),
                size_is_stated, problem, asked);
  }
  return {std::make_shared<const Request>(std::move(asked))};
}

template <class T>
void Ttm<T>::run(const Problem& p, Run& run) const {
  using Cpu = typename detail::TtmRequest<T>::Cpu;
  const bool writes = request && !request->output.empty();
  run.result("nonzeros", p.nonzeros);
  run.result("fibres", p.fibres);
  if (request && request->fibres) run.result("sort_us", std::round(request->sort_us));
  std::vector<T> y;
  if (request && request->cpu != Cpu::no) {
    y = run_on_host(*this, p, request->cpu == Cpu::threads, run);
  } else {
    run.measure();
    if (writes) y = run.output<T>("y");
  }
  if (writes) write_tns(request->output, *request->fibres, p.rank, y);
}

template std::vector<Option> Ttm<float>::options();
template std::vector<Option> Ttm<double>::options();
template Ttm<float> Ttm<float>::open(const Settings&, Settings&) const;
template Ttm<double> Ttm<double>::open(const Settings&, Settings&) const;
template void Ttm<float>::run(const Problem&, Run&) const;
template void Ttm<double>::run(const Problem&, Run&) const;

}  // namespace hone
