// A loop whose launcher is tuned while it runs.

#include <atomic>
#include <cstdio>
#include <hone/tuner/online.hpp>

#include "row_sums.hpp"

int main() {
  const hone::Stream stream;
  const hone::Buffer<float> a(stream, std::vector(300 * 500, 0.5F));
  hone::Buffer<float> sums(stream.device(), 300);

  std::atomic<bool> is_tuned = false;
  const hone::OnlineTuner tuner = hone::online_tuner(
      {.share = 0.5, .budget = 4, .on_end = [&](const auto&, const auto&) { is_tuned = true; }});
  const hone::Launcher<example::RowSums> row_sums({}, {.online = tuner});

  // A problem that has an exact match is left alone.
  const auto match = [&] { return row_sums.look_up(stream.device(), {300, 500}).match; };
  for (is_tuned = match() == hone::Match::exact; !is_tuned;) {
    row_sums(stream, {.rows = 300, .cols = 500}, sums, a);
    if (sums.download(stream)[0] != 250) return 1;
  }
  std::printf("the match is %s\n", std::string(to_string(match())).c_str());
}
