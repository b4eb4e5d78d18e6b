// A workload whose sizes are symbols: it is tuned as a range, and launched on a thousand sizes.

#include <cstdio>
#include <hone/tuner.hpp>
#include <hone/tuner/ranges.hpp>

using namespace hone;

struct AddBias {
  static constexpr auto name = "add_bias";
  struct Problem {
    BOOST_HANA_DEFINE_STRUCT(Problem, (std::int64_t, rows), (std::int64_t, cols));
  };
  struct Config {
    BOOST_HANA_DEFINE_STRUCT(Config, (int, block), (int, unroll));
  };

  static Arguments arguments(const Problem& p) {
    return {{"y", p.rows * p.cols}, {"bias", p.cols}};
  }

  static void space(Space<Config>& s, const Problem&, const DeviceInfo&) {
    s.choose(&Config::block, {64, 256}, Default{256});
    s.choose(&Config::unroll, {1, 4}, Default{1});
  }

  static void plan(Plan& plan, const Symbolic<Problem>& p, const Config& c, InOut<float> y,
                   In<float> bias) {
    const Size cols = p[&Problem::cols], count = p[&Problem::rows] * cols;
    plan.launch(name, SizeGrid{ceil_div(count, c.block * c.unroll)}, Block{c.block}, [&] {
      const Index n = argument("n", count), width = argument("width", cols);
      for (int step = 0; step < c.unroll; ++step) {
        const Index i = (block_id() * c.unroll + step) * c.block + thread_id();
        when(i < n, [&] { y[i] += bias[i % width]; });
      }
    });
  }

  static std::vector<SizeRange> ranges(const DeviceInfo&) {
    return {{.sizes = {{"rows", 1, 1000}, {"cols", 16, 1024}}, .max_configs = 2}};
  }
};

int main() {
  const Stream stream;
  const Launcher<AddBias> add_bias;
  const RangeResult result =
      tune_range(add_bias, stream.device(), AddBias::ranges(stream.device().info())[0],
                 {.budget = 20, .skip_if_tuned = true});

  const Buffer<float> bias(stream, std::vector(64, 1.F));
  Buffer<float> y(stream, std::vector(1000 * 64, 0.F));
  for (std::int64_t rows = 1; rows <= 1000; ++rows) add_bias(stream, {rows, 64}, y, bias);
  const float first = y.download(stream)[0];
  std::printf("%zu configs; y[0] = %g\n", result.configs.size(), first);
  return first == 1000 ? 0 : 1;
}
