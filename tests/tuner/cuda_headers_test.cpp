// What NVRTC makes of source that was written for nvcc. No test here needs a GPU.

#include <fmt/format.h>

#include <cfloat>
#include <climits>
#include <cmath>
#include <filesystem>

#include "runtime/compile/nvrtc.hpp"
#include "runtime/compile/standard_headers.hpp"
#include "tests/tuner/problem_files.hpp"

namespace hone::test {
namespace {

TEST_SUITE_BEGIN("nvrtc");

/// The compiler's log, or "nothing was thrown".
std::string log_of(const std::string& head, const std::string& body = "",
                   const std::vector<std::string>& options = {}) {
  require_nvrtc();
  return message_of<CompileError>([&] {
    detail::compile_to_ptx(
        {"k", head + "\n__global__ void k(float* out, int n) {" + body + "}", options, true}, 90);
  });
}

const std::string compiles = "nothing was thrown";

TEST_CASE("all of CUB that a kernel can call is in cub.cuh") {
  CHECK(log_of("#include <cub/cub.cuh>",
               "__shared__ cub::BlockReduce<float, 64>::TempStorage room;"
               "*out = cub::BlockReduce<float, 64>(room).Sum(out[threadIdx.x]);") == compiles);
}

TEST_CASE("the standard headers have their types, macros and functions") {
  std::string head = "#define T 1\n#define a 2\n#define x 3\n";
  for (const std::string name : {"math.h", "cstdint", "float.h", "climits", "stdio.h", "cassert",
                                 "cstdlib", "string.h", "stddef.h", "inttypes.h", "algorithm"})
    head += "#include <" + name + ">\n";
  // The host's compiler has the right values.
  for (const auto& [name, value] :
       std::vector<std::pair<std::string, double>>{{"FLT_MAX", FLT_MAX},
                                                   {"FLT_MIN", FLT_MIN},
                                                   {"FLT_EPSILON", FLT_EPSILON},
                                                   {"FLT_TRUE_MIN", FLT_TRUE_MIN},
                                                   {"DBL_MAX", DBL_MAX},
                                                   {"DBL_MIN", DBL_MIN},
                                                   {"DBL_EPSILON", DBL_EPSILON},
                                                   {"M_PI", M_PI},
                                                   {"M_E", M_E},
                                                   {"M_LOG2E", M_LOG2E},
                                                   {"M_LOG10E", M_LOG10E},
                                                   {"M_LN2", M_LN2},
                                                   {"M_LN10", M_LN10},
                                                   {"M_PI_2", M_PI_2},
                                                   {"M_PI_4", M_PI_4},
                                                   {"M_1_PI", M_1_PI},
                                                   {"M_2_PI", M_2_PI},
                                                   {"M_SQRT2", M_SQRT2},
                                                   {"M_2_SQRTPI", M_2_SQRTPI},
                                                   {"M_SQRT1_2", M_SQRT1_2},
                                                   {"INT_MIN", INT_MIN},
                                                   {"UINT_MAX", UINT_MAX},
                                                   {"SHRT_MIN", SHRT_MIN},
                                                   {"INT8_MIN", INT8_MIN},
                                                   {"UINT16_MAX", UINT16_MAX},
                                                   {"INT32_MIN", INT32_MIN},
                                                   {"INT64_MIN", INT64_MIN}})
    head += fmt::format("static_assert({} == {:.17e}, \"\");\n", name, value);
  head += R"(
    struct Pair { char first; std::int64_t second; };
    static_assert(offsetof(Pair, second) == 8 && sizeof(uintptr_t) == sizeof(void*), "");
    static_assert(uint16_t(-1) == UINT16_MAX && int8_t(-1) < 0 && ~UINT64_C(0) == SIZE_MAX, "");
    static_assert(sizeof(std::sqrt(1.0f)) == 4 && sizeof(sqrt(1)) == 8 && std::min(1, 2) == 1, "");
    __constant__ float ends[] = {-INFINITY, NAN};
    static_assert(INFINITY > FLT_MAX && HUGE_VAL > DBL_MAX, "");
    using namespace std;)";
  const std::string body = R"(
    assert(n > 0);
    std::printf("%" PRIu64, uint64_t(n));
    std::memcpy(out, ends, sizeof ends);
    out[2] = pow(2, n) + pow(*out, 2.0) + std::fmax(*out, 0) + std::abs(*out) + sqrtf(n) +
             std::isnan(*out) + min(n, 1) + max(*out, 1.0f) + uint(log2(n));)";
  CHECK(log_of(head, body) == compiles);
  CHECK(log_of(head, body, {"-std=c++11"}) == compiles);
}

TEST_CASE("the standard headers go with CUDA's own, before them or after") {
  std::string standard;
  for (const detail::StandardHeader& header : detail::standard_headers())
    standard += "#include <" + header.name + ">\n";
  const std::string toolkit =
      "#include <cuda.h>\n#include <cuda_runtime.h>\n#include <cuda_fp16.h>\n"
      "#include <cuda/std/cstdint>\n#include <cuda/std/cmath>\n#include <cuda_pipeline.h>\n";
  const std::string body = R"(
    static_assert(std::is_same<std::uint64_t, cuda::std::uint64_t>::value, "");
    const std::array<std::complex<float>, 1> z{};
    #if __CUDACC_VER_MAJOR__ >= 13  // The one of CUDA 12 takes no integer.
    *out = cuda::std::sqrt(n);
    #endif
    *out = std::numeric_limits<float>::max() + sqrt(n) + cuda::std::sqrt(*out) + INFINITY +
           __half2float(hsqrt(__float2half(*out))) + z[0].real();)";
  CHECK(log_of(standard + toolkit, body) == compiles);
  CHECK(log_of(toolkit + standard, body) == compiles);
}

TEST_CASE(
    "a header of the user's own wins over a standard one, and emit prints PTX for any -arch") {
  require_nvrtc();
  const Console console;
  std::filesystem::create_directory(console.folder / "lib");
  console.write("stdint.h", "#define OWN_A 1\n");
  console.write("lib/all.h", "#include \"float.h\"\n");
  console.write("lib/float.h", "#define OWN_B 2\n");
  console.write("lib/math.h", "#define OWN_C 3\n");
  console.write("kernel.txt", R"(#include <stdint.h>
    #include <math.h>
    #include "lib/all.h"
    #include "lib/math.h"
    __global__ void affine(float* out, const float*, int) { *out = OWN_A + OWN_B + OWN_C + M_PI; })");
  Document file = affine_problem();
  file["KernelSpecification"]["Language"] = "CUDA";
  for (const Document& options : Document::parse(
           R"([["-arch=sm_90a"], ["-arch", "sm_90a"], ["-lineinfo --gpu-architecture sm_90a"],
               ["--gpu-architecture=compute_90a"]])")) {
    file["KernelSpecification"]["CompilerOptions"] = options;
    console.write("problem.json", file.dump());
    const std::string ptx = console.expect("hone emit problem.json --target ptx");
    CHECK(ptx.starts_with("//"));
    check_holds(ptx, ".target sm_90a");
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace hone::test
