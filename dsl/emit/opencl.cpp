#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "dsl/emit/dialect.hpp"
#include "support/text.hpp"

namespace hone::detail {
namespace {

constexpr Vocabulary opencl_words{
    .types = {"bool", "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "",
              "ushort", "ushort", "float", "double"},
    .long_suffix = "L",
    .helper = "static inline",
    .global = "__global ",
    .shared_pointer = "__local ",
    .shared_array = "__local ",
    .constant_array = "__constant ",
    .restrict = "restrict",
    .barrier = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)"};

class OpenCl final : public Dialect {
 public:
  OpenCl(const DeviceInfo& device, const Usage& usage)
      : Dialect(opencl_words, device),
        language_(device.fence_language),
        scoped_(has_scoped_atomics(device) && (usage.fences || usage.counts)),
        has_fence_(usage.fences),
        shuffles_(usage.shuffles ? device.subgroup_shuffles : ""),
        subgroup_(device.subgroup) {}

  [[nodiscard]] std::string vector_type(Type element, int width) const override {
    return type(element) + std::to_string(width);
  }

  [[nodiscard]] std::string make_vector(Type element, int width,
                                        std::string_view lanes) const override {
    return fmt::format("({})({})", vector_type(element, width), lanes);
  }

  [[nodiscard]] std::string kernel_head(const std::array<int, 3>& block, int) const override {
    return fmt::format(
        "{}__kernel __attribute__((reqd_work_group_size({}, {}, {}))) void\n",
        shuffles_ == "intel"
            ? fmt::format("__attribute__((intel_reqd_sub_group_size({})))\n", subgroup_)
            : "",
        block[0], block[1], block[2]);
  }

  [[nodiscard]] std::string extensions(bool f64, bool long_atomics) const override {
    std::string text;
    const auto enable = [&](const char* name) {
      text += fmt::format("#pragma OPENCL EXTENSION cl_khr_{} : enable\n", name);
    };
    if (f64) enable("fp64");
    if (long_atomics) enable("int64_base_atomics");
    if (long_atomics) enable("int64_extended_atomics");
    if (shuffles_ == "khr") enable("subgroups");
    return text.empty() ? text : text + "\n";
  }

  [[nodiscard]] std::int64_t static_shared_limit() const override {
    return std::numeric_limits<std::int64_t>::max();
  }
  [[nodiscard]] std::string position(Op op, int dimension) const override {
    const char* name = op == Op::thread_id  ? "local_id"
                       : op == Op::block_id ? "group_id"
                                            : "num_groups";
    return fmt::format("get_{}({})", name, dimension);
  }

  [[nodiscard]] std::string function(Op op, Type type) const override {
    if (is_real(type)) return std::string(operation(op).c.text);
    return std::string(op == Op::leading_zeros ? "clz" : operation(op).name);
  }

  [[nodiscard]] std::string bit_cast(Type, Type to) const override { return "as_" + type(to); }

  std::string half_conversion(bool to_float) override {
    if (to_float) {
      return helper("float", "hone_from_half", "ushort bits",
                    "return vload_half(0, (const half*)&bits);");
    }
    return helper("ushort", "hone_to_half", "float value",
                  "ushort bits;\nvstore_half_rte(value, 0, (half*)&bits);\nreturn bits;");
  }

  std::string atomic(Atomic kind, Type element, Storage storage, const std::string& address,
                     const std::vector<std::string>& operands) override {
    if (kind == Atomic::load && !(scoped_ && storage == Storage::global)) {
      return fmt::format("*(volatile __{} {}*)({})",
                         storage == Storage::shared ? "local" : "global", type(element), address);
    }
    return fmt::format("{}({}, {})", atomic_function(kind, element, storage), address,
                       join(operands));
  }

  std::string shuffle(Shuffle kind, Type element, const std::string& value, const std::string& lane,
                      int lanes) override {
    return fmt::format(
        "{}({}, {}, {})",
        shuffles_.empty() ? ptx_shuffle(*this, kind, element) : subgroup_shuffle(kind, element),
        value, lane, lanes);
  }

  std::string fence() override {
    if (scoped_) return scoped_fence(*this) + "()";
    // mem_fence orders accesses for the block only, which is enough on a CPU alone.
    return features.inline_ptx ? ptx_fence(*this) + "()" : "mem_fence(CLK_GLOBAL_MEM_FENCE)";
  }

  std::string atomic_load(Type element) override {
    return scoped_ ? scoped_load(*this, element) : "";
  }

  [[nodiscard]] std::vector<std::string> options(std::vector<std::string> given) const override {
    const bool is_chosen = std::ranges::any_of(given, [](const std::string& option) {
      return option.find("-cl-std=CL2") != std::string::npos ||
             option.find("-cl-std=CL3") != std::string::npos;
    });
    if (!(scoped_ || shuffles_ == "khr") || is_chosen) return given;
    std::erase_if(given, [](const std::string& option) { return option == "-cl-std=CL1.2"; });
    given.push_back(fmt::format("-cl-std=CL{}.0", language_ == 200 ? 2 : 3));
    return given;
  }

 private:
  /// The lanes are a power of two. It counts from the thread's own, so a sub-group may be wider
  /// than hone expects.
  std::string subgroup_shuffle(Shuffle kind, Type element) {
    static constexpr std::array names{"index", "xor", "up", "down"};
    static constexpr std::array sources{"(lane & (lanes - 1))", "((own ^ lane) & (lanes - 1))",
                                        "(lane <= own ? own - lane : own)",
                                        "(lane < lanes - own ? own + lane : own)"};
    const std::string name = type(element);
    const bool is_amd = shuffles_ == "amd";
    const std::string read = is_amd                 ? amd_permute(element)
                             : shuffles_ == "intel" ? "intel_sub_group_shuffle"
                                                    : "sub_group_shuffle";
    return helper(
        name, fmt::format("hone_shuffle_{}_{}", names.at(int(kind)), to_string(element)),
        fmt::format("{} value, uint lane, uint lanes", name),
        fmt::format("const uint self = {};\n"
                    "const uint own = self & (lanes - 1);\n"
                    "return {}(value, self - own + {});",
                    is_amd ? "__builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0u))"
                           : "get_sub_group_local_id()",
                    read, sources.at(int(kind))));
  }

  /// The instruction moves 32 bits, and takes a lane's number in bytes.
  std::string amd_permute(Type element) {
    const auto word = [](const char* part) {
      return fmt::format("__builtin_amdgcn_ds_bpermute(4 * source, {})", part);
    };
    const std::string name = type(element);
    return helper(name, fmt::format("hone_permute_{}", to_string(element)),
                  fmt::format("{} value, uint source", name),
                  size_of(element) == 4
                      ? fmt::format("return as_{}({});", name, word("as_int(value)"))
                      : fmt::format("return as_{}((int2)({},\n    {}));", name,
                                    word("as_int2(value).x"), word("as_int2(value).y")));
  }

  std::string atomic_function(Atomic kind, Type element, Storage storage) {
    static constexpr std::array names = {"add", "min", "max",  "and",
                                         "or",  "xor", "xchg", "cmpxchg"};
    if (scoped_ && storage == Storage::global) {
      return scoped_atomic(*this, kind, element, has_fence_ || kind == Atomic::count);
    }
    if (kind == Atomic::count) return ptx_count(*this);
    const char* name = names.at(static_cast<int>(kind));
    return is_real(element) ? real_atomic(kind, name, element, storage) : prefix(element) + name;
  }

  static std::string prefix(Type element) { return size_of(element) == 8 ? "atom_" : "atomic_"; }

  std::string real_atomic(Atomic kind, std::string_view name, Type element, Storage storage) {
    const std::string real = type(element);
    const std::string word = element == Type::f64 ? "ulong" : "uint";
    const char* space = storage == Storage::shared ? "local" : "global";
    return helper(real, fmt::format("hone_{}_{}_{}", space, name, real),
                  fmt::format("volatile __{0} {1}* address, {1} value", space, real),
                  fmt::format("{0} assumed, seen = as_{0}(*address);\n"
                              "do {{\n"
                              "  assumed = seen;\n"
                              "  seen = {2}cmpxchg((volatile __{3} {0}*)address, assumed,\n"
                              "      as_{0}({4}));\n"
                              "}} while (seen != assumed);\n"
                              "return as_{1}(seen);",
                              word, real, prefix(element), space,
                              real_update(kind, fmt::format("as_{}(assumed)", real))));
  }

  int language_;
  /// Whether this kernel orders accesses between blocks in that language. Any other stays in 1.2.
  bool scoped_;
  bool has_fence_;
  /// DeviceInfo::subgroup_shuffles, if this kernel has any.
  std::string shuffles_;
  int subgroup_;
};

}  // namespace

std::unique_ptr<Dialect> opencl_dialect(const DeviceInfo& device, const Usage& usage) {
  return std::make_unique<OpenCl>(device, usage);
}

}  // namespace hone::detail
