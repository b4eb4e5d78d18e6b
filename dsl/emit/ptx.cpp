// Helper functions in inline PTX, for what neither CUDA C++ nor NVIDIA's OpenCL C can say.

#include <fmt/format.h>

#include "dsl/emit/dialect.hpp"

namespace hone::detail {
namespace {

/// The pieces of an instruction that moves `width` values named v0, v1 and so on.
struct Lanes {
  std::string suffix, registers, constraints, names;
};

Lanes lanes_of(Type type, int width, int first_register, std::string_view access) {
  const bool is_long = size_of(type) == 8;
  const char* constraint = is_real(type) ? (is_long ? "d" : "f") : (is_long ? "l" : "r");
  Lanes lanes;
  lanes.suffix = fmt::format("{}.{}{}", width > 1 ? fmt::format(".v{}", width) : "",
                             is_real(type) ? 'f' : 'b', 8 * size_of(type));
  for (int i = 0; i < width; ++i) {
    const char* comma = i > 0 ? ", " : "";
    lanes.registers += fmt::format("{}%{}", comma, first_register + i);
    lanes.constraints += fmt::format("{}\"{}{}\"(v{})", comma, access, constraint, i);
    lanes.names += fmt::format("{}v{}", comma, i);
  }
  if (width > 1) lanes.registers = "{" + lanes.registers + "}";
  return lanes;
}

const char* hint_name(Cache cache) {
  return cache == Cache::streaming ? "streaming" : cache == Cache::l2 ? "l2" : "prefetch";
}

}  // namespace

std::string ptx_load(Dialect& dialect, Cache cache, Type type, int width, bool read_only) {
  if (cache == Cache::normal || size_of(type) < 4) return "";
  if (!(cache == Cache::prefetch ? dialect.features.cache_prefetch : dialect.features.cache_hints))
    return "";
  const char* modifier = cache == Cache::streaming ? "cs"
                         : cache == Cache::l2      ? "cg"
                                                   : "L1::no_allocate.L2::256B";
  const Lanes lanes = lanes_of(type, width, 0, "=");
  return dialect.helper(
      width > 1 ? dialect.vector_type(type, width) : dialect.type(type),
      fmt::format("hone_{}_{}_{}x{}", read_only ? "read" : "load", hint_name(cache),
                  to_string(type), width),
      fmt::format("{}const void* address", dialect.words.global),
      fmt::format("{} {};\nasm volatile(\"ld.global.{}{} {}, [%{}];\"\n"
                  "    : {} : \"l\"(address){});\nreturn {};",
                  dialect.type(type), lanes.names, modifier, lanes.suffix, lanes.registers, width,
                  lanes.constraints, read_only ? "" : " : \"memory\"",
                  width > 1 ? dialect.make_vector(type, width, lanes.names) : lanes.names));
}

std::string ptx_store(Dialect& dialect, Cache cache, Type type, int width) {
  if (cache != Cache::streaming && cache != Cache::l2) return "";
  if (!dialect.features.cache_hints || size_of(type) < 4) return "";
  const Lanes lanes = lanes_of(type, width, 1, "");
  std::string parameters = fmt::format("{}void* address", dialect.words.global);
  for (int i = 0; i < width; ++i) parameters += fmt::format(", {} v{}", dialect.type(type), i);
  return dialect.helper(
      "void", fmt::format("hone_store_{}_{}x{}", hint_name(cache), to_string(type), width),
      parameters,
      fmt::format("asm volatile(\"st.global.{}{} [%0], {};\"\n"
                  "    : : \"l\"(address), {} : \"memory\");",
                  cache == Cache::streaming ? "cs" : "cg", lanes.suffix, lanes.registers,
                  lanes.constraints));
}

std::string ptx_count(Dialect& dialect) {
  const std::string word = dialect.type(Type::u32);
  return dialect.helper(word, "hone_count",
                        fmt::format("{0}{1}* counter, {1} last", dialect.words.global, word),
                        word +
                            " ticket;\n"
                            "asm volatile(\"atom.acq_rel.gpu.global.inc.u32 %0, [%1], %2;\"\n"
                            "    : \"=r\"(ticket) : \"l\"(counter), \"r\"(last) : \"memory\");\n"
                            "return ticket;");
}

std::string ptx_fence(Dialect& dialect) {
  return dialect.helper("void", "hone_fence", "void",
                        R"(asm volatile("membar.gl;" : : : "memory");)");
}

std::string ptx_ballot(Dialect& dialect) {
  const std::string word = dialect.type(Type::u32);
  return dialect.helper(
      word, "hone_ballot", "int vote",
      word +
          " votes;\n"
          "asm volatile(\"{ .reg .pred p; setp.ne.s32 p, %1, 0; \"\n"
          "    \"vote.sync.ballot.b32 %0, p, 0xffffffff; }\" : \"=r\"(votes) : \"r\"(vote));\n"
          "return votes;");
}

std::string ptx_shuffle(Dialect& dialect, Shuffle kind, Type type) {
  static constexpr std::array modes = {"idx", "bfly", "up", "down"};
  const char* mode = modes.at(static_cast<int>(kind));
  const std::string word = dialect.helper(
      "uint", fmt::format("hone_shuffle_{}", mode), "uint value, int lane, int lanes",
      fmt::format(
          "uint result;\n"
          "asm volatile(\"shfl.sync.{}.b32 %0, %1, %2, %3, 0xffffffff;\"\n"
          "    : \"=r\"(result) : \"r\"(value), \"r\"(lane), \"r\"((32 - lanes) << 8 | {}));\n"
          "return result;",
          mode, kind == Shuffle::up ? 0 : 31));
  const std::string name = dialect.type(type);
  return dialect.helper(
      name, fmt::format("{}_{}", word, to_string(type)),
      fmt::format("{} value, int lane, int lanes", name),
      size_of(type) == 4 ? fmt::format("return as_{}({}(as_uint(value), lane, lanes));", name, word)
                         : fmt::format("const uint low = {1}(as_uint2(value).x, lane, lanes);\n"
                                       "const uint high = {1}(as_uint2(value).y, lane, lanes);\n"
                                       "return as_{0}((uint2)(low, high));",
                                       name, word));
}

}  // namespace hone::detail
