// A loop of GEMV calls that starts on a poor config, and is tuned while it runs.
//
//   online_gemv [SHARE...]

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <filesystem>
#include <numeric>

#include "bench/cuda_support.hpp"
#include "hone/gemv.hpp"
#include "hone/tuner/online.hpp"
#include "support/clock.hpp"

namespace {

using hone::detail::now;
using Gemv = hone::Gemv<float>;

const hone::GemvProblem problem{.rows = 4096, .cols = 8192};
/// The calls of a batch each have their own result, and take turns among a few vectors.
constexpr int batch = 100, vectors = 7;

constexpr double notable_us = 400;

struct Stretch {
  std::vector<double> call_us, batch_us;
  std::int64_t wrong = 0;
  /// When each began, and its µs.
  std::vector<std::pair<double, double>> long_calls;
};

class Loop {
 public:
  Loop() {
    std::vector<float> a(problem.rows * problem.cols), x(vectors * problem.cols);
    bench::check(cudaMemcpy(a.data(), a_.get(), 4 * a.size(), cudaMemcpyDefault), "copy");
    bench::check(cudaMemcpy(x.data(), x_.get(), 4 * x.size(), cudaMemcpyDefault), "copy");
    for (int v = 0; v < vectors; ++v) {
      for (std::int64_t row = 0; row < problem.rows; ++row) {
        expected_.push_back(
            float(std::inner_product(&x[v * problem.cols], &x[v * problem.cols] + problem.cols,
                                     &a[row * problem.cols], 0.0)));
      }
    }
    bench::check(cudaMallocHost(&seen_, 2 * results_bytes), "cudaMallocHost");
  }

  /// One batch is checked while the next runs, so the GPU is never idle.
  Stretch run(const hone::Launcher<Gemv>& gemv, const std::function<bool()>& goes_on) const {
    Stretch stretch;
    stretch.call_us.reserve(1 << 22);
    double last = now();
    for (int round = 0; round < 2 || goes_on(); ++round) {
      bench::check(cudaMemsetAsync(y_.get(), 0xFF, results_bytes, native()), "fill");
      for (int i = 0; i < batch; ++i) {
        const double start = now();
        gemv(stream_, problem, y_.get() + i * problem.rows, a_.get(),
             x_.get() + i % vectors * problem.cols);
        stretch.call_us.push_back(1e6 * (now() - start));
        if (stretch.call_us.back() > notable_us)
          stretch.long_calls.emplace_back(start, stretch.call_us.back());
      }
      bench::check(
          cudaMemcpyAsync(half(round), y_.get(), results_bytes, cudaMemcpyDefault, native()),
          "copy");
      if (round > 0) stretch.wrong += wrong_in(half(round - 1));
      stream_.synchronize();
      stretch.batch_us.push_back(1e6 * (now() - last));
      last = now();
    }
    stretch.wrong += wrong_in(half(int(stretch.batch_us.size()) - 1));
    return stretch;
  }

  /// As the tuner times it, in turns with the other.
  [[nodiscard]] double speed_against(const hone::Settings& config,
                                     const hone::Settings& other) const {
    const auto call_of = [&](const hone::Settings& pinned) {
      return [this, gemv = hone::Launcher<Gemv>({}, {.pinned = pinned})] {
        gemv(stream_, problem, y_.get(), a_.get(), x_.get());
      };
    };
    const std::vector<double> times = bench::median_us(native(), {call_of(config), call_of(other)});
    return times[1] / times[0];
  }

  [[nodiscard]] hone::Device device() const { return stream_.device(); }

 private:
  static inline const std::size_t results_bytes = 4 * batch * problem.rows;

  [[nodiscard]] cudaStream_t native() const { return static_cast<cudaStream_t>(stream_.native()); }
  [[nodiscard]] float* half(int round) const { return seen_ + round % 2 * batch * problem.rows; }

  [[nodiscard]] std::int64_t wrong_in(const float* results) const {
    std::int64_t wrong = 0;
    for (int i = 0; i < batch; ++i) {
      const float* right = &expected_[i % vectors * problem.rows];
      wrong += std::equal(right, right + problem.rows, results + i * problem.rows,
                          [](float a, float b) { return std::abs(a - b) < 2e-3F; })
                   ? 0
                   : 1;
    }
    return wrong;
  }

  hone::Stream stream_{hone::Device("cuda")};
  std::shared_ptr<float> a_ = bench::random_array<float>(problem.rows * problem.cols, 1),
                         x_ = bench::random_array<float>(vectors * problem.cols, 2),
                         y_ = bench::random_array<float>(batch * problem.rows, 3);
  std::vector<float> expected_;
  float* seen_ = nullptr;
};

std::function<bool()> for_seconds(double seconds) {
  return [end = now() + seconds] { return now() < end; };
}

/// Leaves a poor config as the nearest match.
hone::LaunchOptions with_poor_config(const Loop& loop, const std::string& folder) {
  hone::LaunchOptions options{
      .configs = folder, .installed_configs = false, .warn = [](const std::string&) {}};
  hone::TuneOptions poor{.journal = folder + "/poor.jsonl"};
  for (const auto& [name, value] : hone::parse_settings(
           "lanes=32,rows_per_block=32,vector=1,chunk=1,unroll=1,split=0,loads=normal,baked=false"))
    poor.slice.push_back({name, {value}});
  hone::tune(hone::Launcher<Gemv>({}, options), loop.device(), {.rows = 4000, .cols = 8000}, poor);
  return options;
}

bool tune_online(const Loop& loop, hone::LaunchOptions options, const hone::Settings& winner,
                 double share) {
  const hone::Launcher<Gemv> plain({}, options);
  loop.run(plain, for_seconds(0));
  const Stretch before = loop.run(plain, for_seconds(0.5));

  std::vector<std::pair<double, hone::Settings>> configs{
      {0, plain.look_up(loop.device(), problem).config}};
  std::atomic<bool> has_ended = false;
  const double start = now();
  options.warn = {};
  options.online =
      hone::online_tuner({.share = share,
                          .seconds = 15,
                          .on_takeover =
                              [&](const auto&, const hone::Choice& choice) {
                                configs.emplace_back(now() - start, choice.config);
                              },
                          .on_end =
                              [&](const auto&, const auto& result) {
                                fmt::print("share {}: {} trials, and the end after {:.1f} s\n",
                                           share, result ? result->evaluated : 0, now() - start);
                                has_ended = true;
                              }});
  const hone::Launcher<Gemv> tuned({}, options);
  // Any launcher's first call looks the problem up.
  static_cast<void>(tuned.bind(loop.device(), problem));
  Stretch during = loop.run(tuned, [&] { return !has_ended; });
  const Stretch ending = loop.run(tuned, for_seconds(1)), after = loop.run(tuned, for_seconds(0.5));
  during.call_us.insert(during.call_us.end(), ending.call_us.begin(), ending.call_us.end());

  const auto batch_us = [&](const hone::Settings& config) {
    const hone::Launcher<Gemv> pinned({}, {.pinned = config});
    loop.run(pinned, for_seconds(0));
    return bench::median(loop.run(pinned, for_seconds(0.1)).batch_us);
  };
  double reached = HUGE_VAL;
  for (const auto& [seconds, config] : configs) {
    const double speed = loop.speed_against(config, winner);
    reached = speed >= 0.95 ? std::min(reached, seconds) : HUGE_VAL;
    fmt::print("  at {:5.2f} s: {:.3f} of the offline winner, and {:.3f} in this loop  {}\n",
               seconds, speed, batch_us(winner) / batch_us(config), to_string(config));
  }
  const std::int64_t wrong = during.wrong + ending.wrong + after.wrong;
  const auto longest = std::ranges::max_element(during.call_us);
  fmt::print(
      "  0.95 after {:.2f} s (target: 15). {} calls, {} wrong. The longest took {:.0f} µs (target: "
      "1000)\n",
      reached, during.call_us.size(), wrong, *longest);
  for (const Stretch* own : {&std::as_const(during), &ending}) {
    for (const auto& [moment, us] : own->long_calls)
      fmt::print("    {:.0f} µs at {:.3f} s\n", us, moment - start);
  }
  fmt::print("  a call costs the host {:.2f} µs before, and {:.2f} after\n",
             bench::median(before.call_us), bench::median(after.call_us));
  const std::span late = std::span(during.batch_us).subspan(during.batch_us.size() / 2);
  fmt::print(
      "  in the later half of the tuning, the loop has {:.3f} of its speed afterwards\n",
      bench::median(after.batch_us) * double(late.size()) / std::reduce(late.begin(), late.end()));
  return reached <= 15 && wrong == 0 && *longest <= 1000;
}

}  // namespace

int main(int argc, char** argv) {
  return bench::run([&] {
    std::string folder = std::filesystem::temp_directory_path() / "online-gemv-XXXXXX";
    if (mkdtemp(folder.data()) == nullptr) throw hone::Error("no temporary folder can be made");
    const Loop loop;
    const hone::TuneResult offline =
        hone::tune(hone::Launcher<Gemv>({}, {.configs = folder + "/offline"}), loop.device(),
                   problem, {.budget = 400, .journal = folder + "/offline.jsonl"});
    fmt::print("offline: {:.2f} µs, {}\n", offline.best.time_us, to_string(offline.best.config));
    bool is_met = true;
    for (int i = 1; i < std::max(argc, 2); ++i) {
      // Nothing that was compiled or tried before may help.
      const std::string own = fmt::format("{}/{}", folder, i);
      const hone::LaunchOptions options = with_poor_config(loop, own);
      setenv("HONE_CACHE_DIR", (own + "/cache").c_str(), 1);
      is_met &= tune_online(loop, options, offline.best.config,
                            i < argc ? std::stod(argv[i]) : hone::OnlineOptions{}.share);
    }
    std::filesystem::remove_all(folder);
    return is_met;
  });
}
