#include <cstdio>
#include <hone/runtime.hpp>

#include "row_sums.hpp"

int main() {
  const hone::Stream stream;
  const hone::Buffer<float> a(stream, std::vector(300 * 500, 0.5F));
  hone::Buffer<float> sums(stream.device(), 300);

  const hone::Launcher<example::RowSums> row_sums;
  row_sums(stream, {.rows = 300, .cols = 500}, sums, a);

  const std::string match(to_string(row_sums.look_up(stream.device(), {300, 500}).match));
  std::printf("sums[0] = %g (%s)\n", sums.download(stream)[0], match.c_str());
}
