#include "runtime/compile/standard_headers.hpp"

#include <fmt/format.h>

#include "support/text.hpp"

// A config's parameters are macros by the time that these are read, so every name of their own
// starts with hone_. The types are those that CUDA's headers declare under NVRTC, since a kernel
// may include both.

namespace hone::detail {
namespace {

/// The pattern once for each word, which takes the place of {0}.
std::string for_each_word(std::string_view words, std::string_view pattern) {
  return join(
      split(words, ' '),
      [&](const std::string& word) { return fmt::format(fmt::runtime(pattern), word) + "\n"; }, "");
}

std::string also_in_std(std::string_view words) {
  return for_each_word(words, "namespace std {{ using ::{0}; }}");
}

/// From "NAME=value NAME=value". A macro that exists is left alone.
std::string defined_as(std::string_view items) {
  std::string text;
  for (const std::string& item : split(items, ' ')) {
    const std::size_t equals = item.find('=');
    text +=
        fmt::format("#ifndef {}\n#define {} {}\n#endif\n", item.substr(0, item.find_first_of("(=")),
                    item.substr(0, equals), item.substr(equals + 1));
  }
  return text;
}

std::string stddef_text() {
  return "namespace std { typedef decltype(nullptr) nullptr_t; }\n" +
         also_in_std("size_t ptrdiff_t") +
         defined_as("offsetof(hone_T,hone_m)=((size_t)__INTADDR__(&((hone_T*)0)->hone_m))");
}

std::string stdint_text() {
  struct Integer {
    int bits;
    const char *type, *most, *most_unsigned, *suffix, *unsigned_suffix, *length;
  };
  std::string text;
  for (const Integer& each : {Integer{8, "char", "127", "255", "", "", ""},
                              {16, "short", "32767", "65535", "", "", ""},
                              {32, "int", "2147483647", "4294967295U", "", "##U", ""},
                              {64, "long long", "9223372036854775807LL", "18446744073709551615ULL",
                               "##LL", "##ULL", "ll"}}) {
    const std::string bits = std::to_string(each.bits);
    std::vector<std::pair<std::string, std::string>> names{
        {bits, bits}, {"_least" + bits, "_LEAST" + bits}, {"_fast" + bits, "_FAST" + bits}};
    if (each.bits == 64) names.insert(names.end(), {{"ptr", "PTR"}, {"max", "MAX"}});
    for (const auto& [name, macro] : names) {
      text += fmt::format("typedef signed {0} int{1}_t;\ntypedef unsigned {0} uint{1}_t;\n",
                          each.type, name);
      text += also_in_std(fmt::format("int{0}_t uint{0}_t", name));
      text += defined_as(fmt::format("INT{0}_MAX={1} INT{0}_MIN=(-{1}-1) UINT{0}_MAX={2}", macro,
                                     each.most, each.most_unsigned));
    }
    text += defined_as(fmt::format("INT{0}_C(hone_n)=hone_n{1} UINT{0}_C(hone_n)=hone_n{2}", bits,
                                   each.suffix, each.unsigned_suffix));
    for (const char letter : std::string_view("diouxX"))
      text += defined_as(fmt::format("PRI{0}{1}=\"{2}{0}\"", letter, bits, each.length));
  }
  return text + defined_as(
                    "INTMAX_C(hone_n)=hone_n##LL UINTMAX_C(hone_n)=hone_n##ULL "
                    "SIZE_MAX=18446744073709551615UL PTRDIFF_MAX=9223372036854775807L "
                    "PTRDIFF_MIN=(-PTRDIFF_MAX-1)");
}

std::string limits_text() {
  return defined_as(
      "CHAR_BIT=8 SCHAR_MIN=(-128) SCHAR_MAX=127 UCHAR_MAX=255 CHAR_MIN=('\\xff'<0?-128:0) "
      "CHAR_MAX=('\\xff'<0?127:255) SHRT_MIN=(-32768) SHRT_MAX=32767 USHRT_MAX=65535 "
      "INT_MIN=(-INT_MAX-1) INT_MAX=2147483647 UINT_MAX=4294967295U LONG_MIN=(-LONG_MAX-1) "
      "LONG_MAX=9223372036854775807L ULONG_MAX=18446744073709551615UL LLONG_MIN=(-LLONG_MAX-1) "
      "LLONG_MAX=9223372036854775807LL ULLONG_MAX=18446744073709551615ULL");
}

std::string float_text() {
  return defined_as(
      "FLT_RADIX=2 FLT_ROUNDS=1 FLT_EVAL_METHOD=0 FLT_MANT_DIG=24 FLT_DIG=6 FLT_DECIMAL_DIG=9 "
      "FLT_MIN_EXP=(-125) FLT_MAX_EXP=128 FLT_MIN_10_EXP=(-37) FLT_MAX_10_EXP=38 "
      "FLT_MAX=3.40282346638528860e38F FLT_MIN=1.17549435082228751e-38F "
      "FLT_EPSILON=1.1920928955078125e-7F FLT_TRUE_MIN=1.40129846432481707e-45F "
      "DBL_MANT_DIG=53 DBL_DIG=15 DBL_DECIMAL_DIG=17 DBL_MIN_EXP=(-1021) DBL_MAX_EXP=1024 "
      "DBL_MIN_10_EXP=(-307) DBL_MAX_10_EXP=308 DBL_MAX=1.7976931348623157e308 "
      "DBL_MIN=2.2250738585072014e-308 DBL_EPSILON=2.2204460492503131e-16 "
      "DBL_TRUE_MIN=4.9406564584124654e-324");
}

/// NVRTC has the functions for float and double. C++ also takes integers and mixed pairs.
std::string math_text() {
  constexpr std::string_view of_one =
      "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 fabs floor "
      "ilogb lgamma llrint llround log log10 log1p log2 logb lrint lround nearbyint rint round "
      "sin sinh sqrt tan tanh tgamma trunc";
  constexpr std::string_view of_two =
      "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder";
  std::string text =
      "#include <hone-stdlib.h>\n"
      "typedef float float_t;\ntypedef double double_t;\n"
      "template <class hone_T> struct hone_number {};\n"
      "template <> struct hone_number<float> { typedef double hone_real; };\n"
      "template <> struct hone_number<double> { typedef double hone_real; };\n"
      "struct hone_integer { typedef double hone_real, hone_whole; };\n";
  for (const char* type :
       {"bool", "char", "signed char", "unsigned char", "short", "unsigned short", "int",
        "unsigned", "long", "unsigned long", "long long", "unsigned long long"})
    text += fmt::format("template <> struct hone_number<{}> : hone_integer {{}};\n", type);
  text += for_each_word(
      of_one,
      "template <class hone_T, class hone_R = typename hone_number<hone_T>::hone_whole> "
      "__device__ decltype({0}(hone_R())) {0}(hone_T hone_a) {{ return {0}(hone_R(hone_a)); }}");
  text += for_each_word(
      of_two,
      "template <class hone_T, class hone_U, class = typename hone_number<hone_T>::hone_real, "
      "class = typename hone_number<hone_U>::hone_real> __device__ double {0}(hone_T hone_a, "
      "hone_U hone_b) {{ return {0}(double(hone_a), double(hone_b)); }}");
  for (const std::string_view words :
       {of_one, of_two, std::string_view("fma frexp ldexp modf nan remquo scalbln scalbn")})
    text += also_in_std(words) + for_each_word(words, "namespace std {{ using ::{0}f; }}");
  return text + also_in_std("float_t double_t isfinite isinf isnan signbit") +
         defined_as(
             "INFINITY=__builtin_bit_cast(float,0x7f800000) "
             "NAN=__builtin_bit_cast(float,0x7fc00000) HUGE_VALF=INFINITY "
             "HUGE_VAL=__builtin_bit_cast(double,0x7ff0000000000000LL) "
             "MAXFLOAT=3.40282346638528860e38F M_E=2.7182818284590452354 "
             "M_LOG2E=1.4426950408889634074 M_LOG10E=0.43429448190325182765 "
             "M_LN2=0.69314718055994530942 M_LN10=2.30258509299404568402 "
             "M_PI=3.14159265358979323846 M_PI_2=1.57079632679489661923 "
             "M_PI_4=0.78539816339744830962 M_1_PI=0.31830988618379067154 "
             "M_2_PI=0.63661977236758134308 M_2_SQRTPI=1.12837916709551257390 "
             "M_SQRT2=1.41421356237309504880 M_SQRT1_2=0.70710678118654752440");
}

std::string stdlib_text() {
  return "#include <hone-stddef.h>\n"
         "typedef unsigned short ushort;\ntypedef unsigned uint;\ntypedef unsigned long ulong;\n"
         "typedef long ssize_t;\n" +
         also_in_std("abs labs llabs malloc free") +
         defined_as("EXIT_SUCCESS=0 EXIT_FAILURE=1 RAND_MAX=2147483647");
}

constexpr std::string_view algorithm_text = R"(namespace std {
template <class hone_T> __device__ constexpr const hone_T& min(const hone_T& hone_a, const hone_T& hone_b) { return hone_b < hone_a ? hone_b : hone_a; }
template <class hone_T> __device__ constexpr const hone_T& max(const hone_T& hone_a, const hone_T& hone_b) { return hone_a < hone_b ? hone_b : hone_a; }
template <class hone_T> __device__ constexpr const hone_T& clamp(const hone_T& hone_a, const hone_T& hone_least, const hone_T& hone_most) { return std::min(std::max(hone_a, hone_least), hone_most); }
}
)";

std::vector<StandardHeader> make_headers() {
  std::vector<StandardHeader> all;
  // The text has a name of its own, so that it is still found where a user's file takes the other.
  const auto add = [&](const std::string& own, std::string_view names, const std::string& text) {
    all.push_back({"hone-" + own + ".h",
                   fmt::format("#ifndef hone_{0}_h\n#define hone_{0}_h\n{1}#endif\n", own, text)});
    for (const std::string& name : split(names, ' '))
      all.push_back({name, "#include <hone-" + own + ".h>\n"});
  };
  const std::string with_sizes = "#include <hone-stddef.h>\n";
  add("stddef", "stddef.h cstddef", stddef_text());
  add("stdint", "stdint.h cstdint inttypes.h cinttypes", with_sizes + stdint_text());
  add("limits", "limits.h climits", limits_text());
  add("float", "float.h cfloat", float_text());
  add("math", "math.h cmath", math_text());
  add("stdlib", "stdlib.h cstdlib sys/types.h", stdlib_text());
  add("stdio", "stdio.h cstdio", with_sizes + also_in_std("printf"));
  add("string", "string.h cstring memory.h", with_sizes + also_in_std("memcpy memset"));
  add("time", "time.h ctime", with_sizes + also_in_std("clock clock_t"));
  add("algorithm", "algorithm", with_sizes + std::string(algorithm_text));
  // NVRTC has all that device code can use of these.
  add("built_in", "assert.h cassert stdarg.h cstdarg stdbool.h initializer_list new iostream",
      with_sizes);
  // The Toolkit has these under another name.
  for (const std::string& name :
       split("array complex iterator limits tuple type_traits utility", ' ')) {
    add("cuda_" + name, name,
        fmt::format("{}#include <cuda/std/{}>\nnamespace std {{ using namespace ::cuda::std; }}\n",
                    with_sizes, name));
  }
  // The real one also has the algorithms that the host calls, which NVRTC refuses.
  std::string cub;
  for (const std::string& part :
       split("adjacent_difference discontinuity histogram radix_rank radix_sort run_length_decode "
             "shuffle",
             ' '))
    cub += fmt::format("#include <cub/block/block_{}.cuh>\n", part);
  for (const std::string& part : split("exchange load merge_sort reduce scan store", ' '))
    cub +=
        fmt::format("#include <cub/block/block_{0}.cuh>\n#include <cub/warp/warp_{0}.cuh>\n", part);
  add("cub", "cub/cub.cuh", cub);
  return all;
}

}  // namespace

const std::vector<StandardHeader>& standard_headers() {
  static const auto& headers = *new std::vector(make_headers());
  return headers;
}

}  // namespace hone::detail
