// Where the time of a PRP iteration goes, and how much round-off it has.
//
//   prp_kernels [--compile] < FILE
//
// Each line of the input is an exponent and, after a space, a config if it is not to be the tuned
// one. Each line of the output is CSV: the µs of an iteration, of its row kernels alone and of its
// column kernels alone, then the largest round-off and the residue after 100 squarings of 3. With
// --compile, it only fills the binary cache, which many processes can do at once.

#include <fmt/format.h>

#include <chrono>
#include <iostream>
#include <sstream>

#include "hone/prp.hpp"
#include "workloads/prp/residue.hpp"
#include "workloads/prp/stages.hpp"

namespace {

namespace mersenne = hone::mersenne;
namespace stage = hone::mersenne::stage;

void measure(const hone::Stream& stream, std::int64_t exponent,
             const hone::Bound<hone::Prp>& bound) {
  constexpr int squarings = 100;
  const hone::Buffer<std::uint32_t> start(stream, mersenne::small_residue(exponent, 3));
  hone::Buffer<std::uint32_t> residue(stream.device(), start.size());
  hone::Buffer<std::uint32_t> failures(stream.device(), 1);
  hone::Buffer<double> roundoff(stream.device(), 1);
  const auto run = [&](std::string_view name, int repeats) {
    const auto begin = std::chrono::steady_clock::now();
    bound.run(stream, name, repeats, residue, roundoff, failures, start);
    stream.synchronize();
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - begin)
               .count() /
           repeats;
  };
  run(stage::prepare, 1);
  const double first_us = run(stage::square, squarings);
  run("finish", 1);
  const int repeats = static_cast<int>(std::clamp(20'000 / first_us, 4.0, 1000.0));
  const double whole = run(stage::square, repeats);
  const double columns = run(stage::columns, repeats / 2);
  const double rows = run(stage::rows, repeats / 2);
  fmt::print("{},{:.1f},{:.1f},{:.1f},{:.3f},{:016x},\"{}\"\n", exponent, whole, rows, columns,
             roundoff.download(stream)[0], mersenne::low_64_bits(residue.download(stream)),
             to_string(bound.choice().config));
  std::fflush(stdout);
}

}  // namespace

int main(int count, char** words) try {
  const bool only_compiles = count > 1 && std::string_view(words[1]) == "--compile";
  const hone::Stream stream;
  if (!only_compiles)
    fmt::print("exponent,iteration_us,rows_us,columns_us,roundoff,res64,config\n");
  int status = 0;
  for (std::string line; std::getline(std::cin, line);) {
    std::int64_t exponent = 0;
    std::string config;
    std::istringstream(line) >> exponent >> config;
    try {
      hone::LaunchOptions options;
      if (!config.empty()) options.pinned = hone::parse_settings(config);
      const auto bound = hone::Launcher<hone::Prp>({}, options).bind(stream.device(), {exponent});
      if (!only_compiles) measure(stream, exponent, bound);
    } catch (const hone::Error& error) {
      fmt::print(stderr, "{}: {}\n", line, error.what());
      status = 1;
    }
  }
  return status;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
