#include <fmt/format.h>

#include "dsl/emit/dialect.hpp"
#include "hone/dsl/error.hpp"
#include "support/text.hpp"

namespace hone::detail {
namespace {

constexpr Vocabulary cuda_words{
    .types = {"bool", "signed char", "unsigned char", "short", "unsigned short", "int", "unsigned",
              "long long", "unsigned long long", "", "unsigned short", "unsigned short", "float",
              "double"},
    .long_suffix = "LL",
    .helper = "static __device__ inline",
    .global = "",
    .shared_pointer = "",
    .shared_array = "__shared__ ",
    .constant_array = "__constant__ ",
    .restrict = "__restrict__",
    .barrier = "__syncthreads()"};

class Cuda final : public Dialect {
 public:
  explicit Cuda(const DeviceInfo& device) : Dialect(cuda_words, device) {}

  [[nodiscard]] std::string vector_type(Type element, int width) const override {
    const std::string base = element == Type::u32   ? "uint"
                             : element == Type::i64 ? "longlong"
                             : element == Type::u64 ? "ulonglong"
                                                    : type(element);
    return base + std::to_string(width);
  }

  [[nodiscard]] std::string make_vector(Type element, int width,
                                        std::string_view lanes) const override {
    return fmt::format("make_{}({})", vector_type(element, width), lanes);
  }

  [[nodiscard]] std::string kernel_head(const std::array<int, 3>& block,
                                        int min_blocks) const override {
    return fmt::format("extern \"C\" __global__ void __launch_bounds__({}{})\n",
                       block[0] * block[1] * block[2],
                       min_blocks > 0 ? fmt::format(", {}", min_blocks) : "");
  }

  [[nodiscard]] std::string extensions(bool, bool) const override { return ""; }
  [[nodiscard]] std::int64_t static_shared_limit() const override { return 48 * 1024; }
  [[nodiscard]] std::string position(Op op, int dimension) const override {
    const char* name = op == Op::thread_id  ? "threadIdx"
                       : op == Op::block_id ? "blockIdx"
                                            : "gridDim";
    return fmt::format("{}.{}", name, "xyz"[dimension]);
  }

  [[nodiscard]] std::string function(Op op, Type type) const override {
    if (is_real(type)) return std::string(operation(op).c.text) + (type == Type::f32 ? "f" : "");
    const bool is_long = size_of(type) == 8;
    switch (op) {
      case Op::min: return "min";
      case Op::max: return "max";
      case Op::abs: return is_long ? "llabs" : "abs";
      case Op::popcount: return is_long ? "__popcll" : "__popc";
      case Op::leading_zeros: return is_long ? "__clzll" : "__clz";
      case Op::mul_hi:
        return fmt::format("__{}mul{}hi", is_signed(type) ? "" : "u", is_long ? "64" : "");
      default: throw InternalError(fmt::format("CUDA has no {} of integers", operation(op).name));
    }
  }

  [[nodiscard]] std::string bit_cast(Type from, Type to) const override {
    if (size_of(to) == 8) return to == Type::f64 ? "__longlong_as_double" : "__double_as_longlong";
    return from == Type::f32 ? "__float_as_uint" : "__uint_as_float";
  }

  std::string half_conversion(bool to_float) override {
    if (to_float) {
      return helper("float", "hone_from_half", "unsigned short bits",
                    "float value;\n"
                    "asm(\"cvt.f32.f16 %0, %1;\" : \"=f\"(value) : \"h\"(bits));\n"
                    "return value;");
    }
    return helper("unsigned short", "hone_to_half", "float value",
                  "unsigned short bits;\n"
                  "asm(\"cvt.rn.f16.f32 %0, %1;\" : \"=h\"(bits) : \"f\"(value));\n"
                  "return bits;");
  }

  std::string atomic(Atomic kind, Type type, Storage, const std::string& address,
                     const std::vector<std::string>& operands) override {
    if (kind == Atomic::load) return fmt::format("*(volatile {}*)({})", this->type(type), address);
    if (kind == Atomic::count)
      return fmt::format("{}({}, {})", ptx_count(*this), address, operands[0]);
    if (is_real(type) && kind != Atomic::add)
      return fmt::format("{}({}, {})", real_extreme(kind, type), address, operands[0]);
    static constexpr std::array names = {"Add", "Min", "Max", "And", "Or", "Xor", "Exch", "CAS"};
    const char* name = names.at(static_cast<int>(kind));
    if (type == Type::i64 && kind != Atomic::min && kind != Atomic::max) {
      return fmt::format("(long long)atomic{}((unsigned long long*){}, {})", name, address,
                         join(operands));
    }
    return fmt::format("atomic{}({}, {})", name, address, join(operands));
  }

  std::string shuffle(Shuffle kind, Type, const std::string& value, const std::string& lane,
                      int lanes) override {
    static constexpr std::array names = {"", "_xor", "_up", "_down"};
    return fmt::format("__shfl{}_sync(0xffffffffu, {}, {}, {})", names.at(static_cast<int>(kind)),
                       value, lane, lanes);
  }

  std::string fence() override { return "__threadfence()"; }

 private:
  /// CUDA has no atomic minimum or maximum of reals. Most calls change nothing, and only read.
  std::string real_extreme(Atomic kind, Type element) {
    const Type word = element == Type::f64 ? Type::u64 : Type::u32;
    const Op op = kind == Atomic::min ? Op::min : Op::max;
    return helper(
        type(element), fmt::format("hone_atomic_{}_{}", operation(op).name, type(element)),
        fmt::format("{0}* address, {0} value", type(element)),
        fmt::format("{0} seen = *(volatile {0}*)address;\n"
                    "for (;;) {{\n"
                    "  const {0} assumed = seen, wanted = {1}({2}({3}(seen), value));\n"
                    "  if (wanted != assumed) seen = atomicCAS(({0}*)address, assumed, wanted);\n"
                    "  if (seen == assumed) return {3}(seen);\n"
                    "}}",
                    type(word), bit_cast(element, word), function(op, element),
                    bit_cast(word, element)));
  }
};

}  // namespace

std::unique_ptr<Dialect> cuda_dialect(const DeviceInfo& device) {
  return std::make_unique<Cuda>(device);
}

}  // namespace hone::detail
