// A user's program that tunes and then launches. It compares no output, since a stand-in driver
// computes none.
//
//   tune_then_launch [stream-first | keep-tuner | alone | stream-at-exit]

#include <cstdio>
#include <hone/tuner.hpp>

#include "examples/row_sums.hpp"

namespace {

struct LastWait {
  bool is_wanted = false;

  // NOLINTNEXTLINE(bugprone-exception-escape): that ends the program, and so fails the test.
  ~LastWait() {
    if (!is_wanted) return;
    hone::Stream().synchronize();
    std::puts("waited");
  }
} last_wait;

}  // namespace

int main(int argc, char** argv) try {
  const std::string way = argc > 1 ? argv[1] : "";
  const hone::Launcher<example::RowSums> row_sums;
  const hone::Device device;
  last_wait.is_wanted = way == "stream-at-exit";
  if (last_wait.is_wanted) return 0;
  std::optional<hone::Stream> stream;
  if (way == "stream-first") stream.emplace(device);

  const hone::TuneOptions options{.budget = 2, .verify = false, .mpi = way != "alone"};
  std::optional<hone::Tuner> tuner;
  if (way == "keep-tuner") {
    tuner.emplace(device).tune(example::RowSums{}, {{"rows", 8}, {"cols", 64}}, options);
  } else {
    hone::tune(row_sums, device, {8, 64}, options);
  }

  stream.emplace(device);
  hone::Buffer<float> sums(device, 8), a(device, 8 * 64);
  row_sums(*stream, {8, 64}, sums, a);
  stream->synchronize();
  std::printf("%s\n", std::string(to_string(row_sums.look_up(device, {8, 64}).match)).c_str());
} catch (const hone::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
