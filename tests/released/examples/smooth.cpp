// A hand-written OpenCL kernel, tuned and launched from C++.

#include <cstdio>
#include <hone/tuner.hpp>

using namespace hone;

struct Smooth {
  static constexpr auto name = "smooth";
  struct Problem {
    BOOST_HANA_DEFINE_STRUCT(Problem, (std::int64_t, n));
  };
  struct Config {
    BOOST_HANA_DEFINE_STRUCT(Config, (int, block_size_x), (int, TILE), (int, loop_unroll_factor));
  };

  SourceCode source = SourceCode::from_file(KERNEL_FOLDER "/smooth.cl");

  static Arguments arguments(const Problem& p) { return {{"out", p.n}, {"in", p.n + 8}}; }

  static void space(Space<Config>& s, const Problem&, const DeviceInfo&) {
    s.choose(&Config::block_size_x, powers_of_two(32, 256), Default{64});
    s.choose(&Config::TILE, {1, 2, 4}, Default{1});
    s.choose(&Config::loop_unroll_factor, {0, 3, 9}, Default{0});
  }

  void plan(Plan& plan, const Problem& p, const Config& c, Out<float> out, In<float> in) const {
    source.launch(plan, {.kernel = "smooth",
                         .grid = {ceil_div(p.n, std::int64_t{c.block_size_x} * c.TILE)},
                         .block = {c.block_size_x},
                         .macros = macros_of(c),
                         .arguments = {out, in, static_cast<int>(p.n)}});
  }
};

int main() {
  const Launcher<Smooth> smooth;
  const std::int64_t n = 100'000;
  const Stream stream(Device("opencl"));
  Buffer<float> out(stream.device(), n), in(stream, std::vector(n + 8, 2.F));

  tune(smooth, stream.device(), {n}, {.budget = 3, .skip_if_tuned = true});
  smooth(stream, {n}, out, in);
  std::printf("out[0] = %g\n", out.download(stream)[0]);
}
