// Hand-written kernels from C++.

#include <filesystem>

#include "dsl/describe/workload.hpp"
#include "runtime/compile/misuse.hpp"
#include "runtime/compile/nvrtc.hpp"
#include "runtime/opencl/build_log.hpp"
#include "runtime/source/program_text.hpp"
#include "tests/support/skip.hpp"
#include "tests/tuner/problem_files.hpp"
#include "tests/tuner/toys.hpp"

namespace hone::test {
namespace {

/// out = factor * in, by whatever source it is given.
struct Scaled {
  static constexpr auto name = "scaled";
  using Problem = Length;
  struct Config {
    BOOST_HANA_DEFINE_STRUCT(Config, (int, loop_unroll_factor), (int, unused));
  };

  SourceCode source;
  std::function<void(SourceLaunch&)> adjust = [](SourceLaunch&) {};

  static Arguments arguments(const Length& p) { return {{"out", p.n}, {"in", p.n}, {"factor"}}; }
  static void space(Space<Config>& s, const Length&, const DeviceInfo&) {
    s.choose(&Config::loop_unroll_factor, {0, 2}, Default{0});
    s.choose(&Config::unused, {0, 1}, Default{0});
  }
  void plan(Plan& plan, const Length& p, const Config& c, Out<float> out, In<float> in,
            Scalar<float> factor) const {
    SourceLaunch launch{.kernel = "scale",
                        .grid = {2},
                        .block = {32},
                        .macros = macros_of(c),
                        .arguments = {out, in, factor, static_cast<int>(p.n)}};
    adjust(launch);
    source.launch(plan, launch);
  }
  static void reference(const Length&, std::span<float> out, std::span<const float> in,
                        float factor) {
    for (std::size_t i = 0; i < out.size(); ++i) out[i] = factor * in[i];
  }
};

constexpr auto scale_source = R"(#include "stride.h"
KERNEL void scale(GLOBAL float* out, GLOBAL const float* in, float factor, int n) {
#pragma unroll loop_unroll_factor
  for (int i = THREAD; i < n; i += STRIDE) out[i] = factor * in[i] * kernel_tuner;
})";

TEST_CASE("a file with includes tunes, launches, and goes stale when a header changes") {
  const Bench bench;
  std::filesystem::create_directory(bench.folder / "headers");
  write_text(bench.folder / "scale.txt", with_dialect(scale_source));
  write_text(bench.folder / "stride.h", "#pragma once\n#include <inner.h>\n");
  write_text(bench.folder / "headers/inner.h", "#define STRIDE (grid_size_x * block_size_x)\n");
  const auto load = [&] {
    return Scaled{SourceCode::from_file(bench.folder / "scale.txt", {bench.folder / "headers"},
                                        device().info().backend)};
  };
  const Scaled scaled = load();
  const TuneResult result = bench.tune(scaled, 1000);
  CHECK(result.evaluated == 4);
  CHECK(result.failed.total() == 0);

  const Launcher launcher(scaled, {.configs = bench.options.configs, .strict = true});
  Buffer<float> out(device(), 1000);
  launcher(stream(), {1000}, out, Buffer<float>(stream(), std::vector(1000, 2.F)), 4.F);
  CHECK(out.download(stream()) == std::vector(1000, 8.F));

  write_text(bench.folder / "headers/inner.h", "#define STRIDE 64\n");
  CHECK(Launcher(load(), {.configs = bench.options.configs}).look_up(device(), {1000}).match ==
        Match::stale);
  Scaled outdated = scaled;
  outdated.adjust = [](SourceLaunch& launch) { launch.grid.x = 3; };
  check_holds(message_of<UsageError>([&] { bench.tune(outdated, 1000); }),
              "inner.h has changed since the source was read");
}

TEST_CASE("configs that differ in a parameter that nothing reads are measured once" *
          doctest::test_suite("cuda")) {
  if (device().info().backend != Backend::cuda) skip("it needs CUDA, whose binaries show that");
  const Bench bench;
  const std::string source = replaced(scale_source, "#include \"stride.h\"", "#define STRIDE 64");
  const TuneResult result =
      bench.tune(Scaled{SourceCode::from_text(Backend::cuda, with_dialect(source))}, 1000);
  CHECK(result.evaluated == 4);
  CHECK(result.failed.total() == 0);
  const auto trials = detail::read_journal(result.journal).sections.at(0).trials;
  CHECK(std::ranges::count_if(
            trials, [](const detail::Trial& trial) { return trial.effort.started > 0; }) <= 2);
}

TEST_CASE("a log that counts the lines of the whole program gets the user's own") {
  const std::string program = "#define A 1\n#line 1 \"mine.cl\"\nfirst\nsecond\n";
  CHECK(detail::with_own_lines("<kernel>:4:3: error\n<kernel>:1:9: note", program) ==
        "mine.cl:2:3: error\n<kernel>:1:9: note");
}

/// Compiles the default config for an H100, with no device.
std::string compiled_for_cuda(
    const std::string& text,
    const std::function<void(SourceLaunch&)>& adjust = [](SourceLaunch&) {}) {
  const Workload workload = Scaled{SourceCode::from_text(Backend::cuda, text), adjust};
  const auto plan =
      detail::make_plan(workload, {{"n", std::int64_t{9}}},
                        {{"loop_unroll_factor", std::int64_t{0}}, {"unused", std::int64_t{0}}},
                        device_profile("h100"));
  return detail::compile_cuda(plan.kernels[0].source, 90);
}

TEST_CASE("NVRTC finds mangled names and templates, and has the CUDA headers" *
          doctest::test_suite("nvrtc")) {
  require_nvrtc();
  const std::string image =
      compiled_for_cuda(R"(#include <cuda_fp16.h>
    namespace demo {
    __constant__ float weights[2];
    template <class T, int n> __global__ void scale(T* __restrict__ out, const T* __restrict__ in, T factor, int) {
      out[n] = __half2float(__float2half(in[0])) * factor * weights[1];
    }})",
                        [](SourceLaunch& launch) {
                          launch.kernel = "demo::scale";
                          launch.template_arguments = {"float", std::int64_t{3}};
                        });
  std::string_view rest = image;
  CHECK(detail::take_kernel_symbol(rest).starts_with("_ZN4demo5scaleIfLi3E"));
  CHECK(rest.starts_with("\177ELF"));
  CHECK(rest.find(detail::variable_symbol("demo::weights")) != std::string_view::npos);
  // The minimal headers lack this.
  CHECK_NOTHROW(
      compiled_for_cuda("__global__ void scale(float* out, float*, float, int n) { *out = "
                        "tex1Dfetch<float>(n, 0); }"));
}

TEST_CASE("a parameter named x goes with threadIdx.x, and is never taken for 0" *
          doctest::test_suite("nvrtc")) {
  require_nvrtc();
  const auto with_x = [](SourceLaunch& launch) { launch.macros.set("x", std::int64_t{3}); };
  const std::string kernel =
      "__global__ void scale(float* out, float*, float, int) { out[threadIdx.x] = x; }";
  CHECK_NOTHROW(compiled_for_cuda("static_assert(x == 3);\n" + kernel, with_x));
  CHECK_THROWS_AS(compiled_for_cuda("#if x == 3\n#endif\n" + kernel, with_x), CompileError);
}

TEST_CASE(
    "NVRTC ignores an unused macro, and reports a redefined one and arguments that do not fit" *
    doctest::test_suite("nvrtc")) {
  require_nvrtc();
  const std::string kernel =
      "__global__ void scale(float* out, float*, float, int n) {\n#pragma unroll "
      "loop_unroll_factor\nfor (int i = 0; i < n; ++i) out[i] *= 3; }";
  const auto with = [](const char* name, const Setting& value) {
    return [=](SourceLaunch& launch) { launch.macros.set(name, value); };
  };
  CHECK(compiled_for_cuda(kernel) == compiled_for_cuda(kernel, with("unused", std::int64_t{1})));
  CHECK(compiled_for_cuda(kernel) ==
        compiled_for_cuda(replaced(kernel, "#pragma unroll loop_unroll_factor", "")));
  CHECK(compiled_for_cuda(kernel) !=
        compiled_for_cuda(kernel, with("loop_unroll_factor", std::int64_t{2})));
  CHECK_NOTHROW(compiled_for_cuda("#define unused 0\n" + kernel));

  const auto marked = [&](const std::string& text, std::string_view mark) {
    return detail::marked_text(
        message_of<CompileError>([&] { compiled_for_cuda(text, with("T", "float")); }), mark);
  };
  check_holds(marked("#define unused 7\n" + kernel, detail::misuse_mark),
              "redefines the parameter unused");
  check_holds(marked("#undef T\n#define T double\n" + kernel, detail::misuse_mark),
              "redefines the parameter T");
  CHECK(marked(replaced(kernel, "int n", "int n, int"), detail::mismatch_mark) ==
        "4 are given, and scale takes more");
  CHECK(marked(replaced(kernel, "float, int", "int"), detail::mismatch_mark) ==
        "4 are given, and scale takes fewer");
  check_holds(marked(replaced(kernel, "float, int", "int, int"), detail::mismatch_mark),
              "argument 3 ('factor') is a scalar of f32");
  check_holds(marked(replaced(kernel, "float*,", "long,"), detail::mismatch_mark),
              "argument 2 ('in') is a buffer");
  check_holds(
      marked(replaced(kernel, "float*,", "const double* __restrict__,"), detail::mismatch_mark),
      "a buffer of f32");
  CHECK(marked(replaced(kernel, "scale", "other"), detail::mismatch_mark).empty());
}

}  // namespace
}  // namespace hone::test
