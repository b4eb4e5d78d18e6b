// Each operation of hone/detail/hardware.def becomes a helper function around inline PTX.

#include "dsl/emit/instructions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "dsl/ir/fragments.hpp"
#include "hone/dsl/error.hpp"
#include "support/text.hpp"

namespace hone::detail {
namespace {

/// A helper function in the making. Each operand that is added returns its place in the PTX.
class Assembly {
 public:
  /// Results come first.
  std::string result(const std::string& constraint, const std::string& variable) {
    outputs_.push_back(fmt::format("\"{}\"({})", constraint, variable));
    return fmt::format("%{}", outputs_.size() - 1);
  }

  void parameter(const std::string& declaration, std::string argument) {
    parameters_.push_back(declaration);
    arguments_.push_back(std::move(argument));
  }

  std::string input(const char* constraint, const std::string& expression) {
    inputs_.push_back(fmt::format("\"{}\"({})", constraint, expression));
    return fmt::format("%{}", outputs_.size() + inputs_.size() - 1);
  }

  /// Defines the function, and returns its call.
  std::string call(Dialect& dialect, const std::string& name, const std::string& ptx,
                   const std::string& type = "void", const std::string& before = "") const {
    const std::string body =
        fmt::format("{}asm volatile(\"{}\"\n    : {}\n    : {}{});{}", before, ptx,
                    listed(outputs_), listed(inputs_), touches_memory ? "\n    : \"memory\"" : "",
                    type == "void" ? "" : "\nreturn result;");
    // An array stays in registers only if every function that it is passed to is inlined.
    const std::string function = dialect.helper("__attribute__((always_inline)) " + type,
                                                "hone_" + name, join(parameters_), body);
    return fmt::format("{}({})", function, join(arguments_));
  }

  bool touches_memory = true;

 private:
  static std::string listed(const std::vector<std::string>& operands) {
    constexpr std::size_t in_a_line = 8;
    std::string text;
    for (std::size_t i = 0; i < operands.size(); ++i)
      text += (i == 0 ? "" : i % in_a_line == 0 ? ",\n      " : ", ") + operands[i];
    return text;
  }

  std::vector<std::string> parameters_, arguments_, outputs_, inputs_;
};

/// The bits of a matrix's descriptor besides its address.
std::uint64_t descriptor_bits(const SharedOperand& operand) {
  const std::uint64_t mode = operand.swizzle == 128 ? 1 : operand.swizzle == 64 ? 2 : 3;
  const std::uint64_t leading = operand.k_along_rows ? 1 : operand.chunk_bytes / 16;
  const std::uint64_t eight_rows = 8 * operand.swizzle / 16;
  return leading << 16U | eight_rows << 32U | mode << 62U;
}

/// The arrays that the kernel stores to, among those of the products up to the next such node.
std::set<int> stored_sums_after(const Ir& ir, const Node& begin) {
  std::set<int> stored, taken;
  bool follows = false;
  walk(ir, ir.body, [&](Id id) {
    const Node& node = ir[id];
    if (node.op == Op::begin_products) follows = &node == &begin;
    if (node.op == Op::store) stored.insert(node.region);
    if (follows && operation(node.op).ends_at == Operation::Ending::products)
      taken.insert(ir[node.operands[0]].region);
  });
  std::erase_if(taken, [&](int region) { return !stored.contains(region); });
  return taken;
}

class Instruction {
 public:
  Instruction(Dialect& dialect, const Ir& ir, const Node& node, Expressions& values)
      : dialect_(dialect), ir_(ir), node_(node), values_(values), name_(operation(node.op).name) {}

  std::vector<std::string> calls() {
    switch (node_.op) {
      case Op::load_remote: return {load_remote()};
      case Op::load_matrices: return {load_matrices()};
      case Op::begin_products: return begin_products();
      case Op::wait_for_products: return wait_for_products();
      default: break;
    }
    const std::string text = ptx();
    return {assembly_.call(dialect_, name_, text)};
  }

 private:
  /// What makes this helper differ from another of the same operation.
  template <class Part>
  Part variant(Part part) {
    name_ += fmt::format("_{}", part);
    return part;
  }

  std::string take(std::size_t operand, const std::string& type, const std::string& name) {
    assembly_.parameter(type + " " + name, values_.use(node_.operands[operand]));
    return name;
  }

  std::string word(std::size_t operand, const std::string& name) {
    return assembly_.input("r",
                           take(operand, dialect_.type(ir_[node_.operands[operand]].type), name));
  }

  std::string shared_address(std::size_t operand, const std::string& name) {
    return fmt::format("(unsigned)__cvta_generic_to_shared({})",
                       take(operand, "const void*", name));
  }

  std::string shared(std::size_t operand, const std::string& name) {
    return assembly_.input("r", shared_address(operand, name));
  }

  /// The operands from `first` on, up to `end`, in braces.
  std::string words(std::size_t first, std::size_t end, const char* stem) {
    std::vector<std::string> places;
    for (std::size_t i = first; i < end; ++i)
      places.push_back(word(i, fmt::format("{}{}", stem, i - first)));
    return "{" + join(places) + "}";
  }

  std::string sums(int count) {
    take(0, "float*", "sums");
    std::vector<std::string> places(count);
    for (int i = 0; i < count; ++i) places[i] = assembly_.result("+f", fmt::format("sums[{}]", i));
    return "{" + join(places) + "}";
  }

  std::string tensor_map() {
    assembly_.parameter("const hone_tensor_map& map", values_.map_names[node_.detail]);
    return assembly_.input("l", "&map");
  }

  /// Leaves the address in another block in the register `remote`.
  std::string remote() {
    const std::string own = shared(0, "own");
    return fmt::format(".reg .b32 remote; mapa.shared::cluster.u32 remote, {}, {};", own,
                       word(1, "rank"));
  }

  [[nodiscard]] const char* own_constraint() const {
    const bool is_long = size_of(node_.type) == 8;
    return is_real(node_.type) ? (is_long ? "d" : "f") : (is_long ? "l" : "r");
  }

  std::string load_remote() {
    variant(to_string(node_.type));
    assembly_.result(fmt::format("={}", own_constraint()), "result");
    const std::string text = fmt::format("{{ {} ld.shared::cluster.b{} %0, [remote]; }}", remote(),
                                         8 * size_of(node_.type));
    const std::string type = dialect_.type(node_.type);
    return assembly_.call(dialect_, name_, text, type, type + " result;\n");
  }

  std::string store_remote() {
    variant(to_string(node_.type));
    const std::string start = remote();
    return fmt::format(
        "{{ {} st.shared::cluster.b{} [remote], {}; }}", start, 8 * size_of(node_.type),
        assembly_.input(own_constraint(), take(2, dialect_.type(node_.type), "value")));
  }

  std::string send_remote() {
    variant(to_string(node_.type));
    const std::string own = shared(0, "own"), rank = word(1, "rank");
    const std::string value =
        assembly_.input(own_constraint(), take(2, dialect_.type(node_.type), "value"));
    return fmt::format(
        "{{ .reg .b32 to, paid; mapa.shared::cluster.u32 to, {0}, {1}; mapa.shared::cluster.u32 "
        "paid, {2}, {1}; \"\n"
        "    \"st.async.shared::cluster.mbarrier::complete_tx::bytes.b{3} [to], {4}, [paid]; }}",
        own, rank, shared(3, "barrier"), 8 * size_of(node_.type), value);
  }

  std::string matrices() {
    if (node_.detail != 0) variant("transposed");
    return fmt::format("sync.aligned.m8n8.x{}{}.shared.b16", variant(node_.width),
                       node_.detail != 0 ? ".trans" : "");
  }

  std::string load_matrices() {
    std::vector<std::string> places(node_.width);
    for (int i = 0; i < node_.width; ++i)
      places[i] =
          assembly_.result("=r", node_.width > 1 ? fmt::format("result.{}", "xyzw"[i]) : "result");
    const std::string text =
        fmt::format("ldmatrix.{} {{{}}}, [{}];", matrices(), join(places), shared(0, "row"));
    const std::string type = values_.type(Type::u32, node_.width);
    return assembly_.call(dialect_, name_, text, type, type + " result;\n");
  }

  std::string load_box() {
    const std::string to = shared(0, "to"), barrier = shared(1, "barrier"), map = tensor_map();
    const std::string at = words(2, node_.operands.size(), "at");
    const std::size_t rank = variant(node_.operands.size() - 2);
    const bool to_many = node_.bits != 0;
    if (to_many) variant(fmt::format("to_{}", node_.bits));
    return fmt::format(
        "cp.async.bulk.tensor.{}d.shared::cluster.global.mbarrier::complete_tx::bytes{} [{}], [{}, "
        "{}], [{}]{};",
        rank, to_many ? ".multicast::cluster" : "", to, map, at, barrier,
        to_many ? ", " + assembly_.input("h", fmt::format("(unsigned short){}", node_.bits)) : "");
  }

  std::string store_box() {
    const std::string from = shared(0, "from"), map = tensor_map();
    const std::string at = words(1, node_.operands.size(), "at");
    return fmt::format("cp.async.bulk.tensor.{}d.global.shared::cta.bulk_group [{}, {}], [{}];",
                       variant(node_.operands.size() - 1), map, at, from);
  }

  std::string copy_async() {
    const std::string to = shared(0, "to");
    const std::string from = assembly_.input("l", take(1, "const void*", "from"));
    // Only whole pieces of 16 bytes can pass the first-level cache by.
    return fmt::format("cp.async.{}.shared.global [{}], [{}], {}, {};",
                       node_.detail == 16 ? "cg" : "ca", to, from, variant(node_.detail),
                       word(2, "valid_bytes"));
  }

  std::string multiply() {
    assembly_.touches_memory = false;
    const std::string own = sums(4), a = words(1, 5, "a"), b = words(5, 7, "b");
    const std::string_view type = to_string(static_cast<Type>(node_.detail));
    return fmt::format("mma.sync.aligned.m16n8k16.row.col.f32.{0}.{0}.f32 {1}, {2}, {3}, {1};",
                       variant(type), own, a, b);
  }

  /// The array, the index and a constant that is added to it are passed apart. Descriptors that lie
  /// a constant apart then take one addition each, which the products of a thin tile have time for.
  std::string descriptor(std::size_t operand, const std::string& name, const SharedOperand& how) {
    const Node& address = ir_[node_.operands[operand]];
    const Node& index = ir_[address.operands[0]];
    const bool has_constant = index.op == Op::add && ir_[index.operands[1]].op == Op::constant &&
                              ir_[index.operands[1]].bits % 8 == 0 &&
                              !values_.node_names[index.operands[0]].empty();
    assembly_.parameter("const void* " + name, values_.region_names[address.region]);
    assembly_.parameter(fmt::format("int {}_index", name),
                        values_.use(has_constant ? index.operands[0] : address.operands[0]));
    assembly_.parameter(fmt::format("int {}_more", name),
                        has_constant ? values_.use(index.operands[1]) : "0");
    const std::uint64_t bits = descriptor_bits(how);
    return assembly_.input(
        "l", fmt::format("((((unsigned)__cvta_generic_to_shared({0}) & 0x3FFFF) >> 4) + {1:#x}u + "
                         "({0}_index >> 3) + ({0}_more >> 3)) | {2:#x}ull",
                         name, std::uint32_t(bits), bits >> 32U << 32U));
  }

  std::string multiply_async() {
    const GroupProduct& product = ir_.products[variant(node_.detail)];
    const bool is_held = node_.op == Op::multiply_held;
    const std::string own = sums(sums_fragment(4, product.columns).slots());
    const std::string adds = assembly_.input("r", take(1, "int", "adds"));
    const std::string b = descriptor(2, "b", product.b);
    const std::string a = is_held ? words(3, 7, "a") : descriptor(3, "a", product.a);
    return fmt::format(
        "{{ .reg .pred p; setp.ne.b32 p, {0}, 0; \"\n    \"wgmma.mma_async.sync.aligned.m64n{1}k16."
        "f32.{2}.{2} {3}, {4}, {5}, p, 1, 1{6}, {7}; }}",
        adds, product.columns, to_string(product.type), own, a, b,
        is_held                  ? ""
        : product.a.k_along_rows ? ", 0"
                                 : ", 1",
        product.b.k_along_rows ? 0 : 1);
  }

  /// The compiler cannot move an access of the array past this.
  std::string pin(int region) {
    const std::int64_t count = ir_.regions[region].count;
    const std::string function = dialect_.helper(
        "__attribute__((always_inline)) void", fmt::format("hone_pin_{}", count), "float* sums",
        fmt::format("#pragma unroll\nfor (int i = 0; i < {}; ++i) "
                    "asm volatile(\"\" : \"+f\"(sums[i]) : : \"memory\");",
                    count));
    return fmt::format("{}({})", function, values_.region_names[region]);
  }

  /// To the compiler the fence has nothing to do with the sums, so it could write them after it.
  std::vector<std::string> begin_products() {
    std::vector<std::string> all;
    for (const int region : stored_sums_after(ir_, node_)) all.push_back(pin(region));
    all.push_back(assembly_.call(dialect_, name_, "wgmma.fence.sync.aligned;"));
    return all;
  }

  /// Nor has the wait, so it could read them ahead of it.
  std::vector<std::string> wait_for_products() {
    const std::string text =
        fmt::format("wgmma.wait_group.sync.aligned {};", variant(node_.detail));
    std::vector<std::string> all{assembly_.call(dialect_, name_, text)};
    for (const Id operand : node_.operands) all.push_back(pin(ir_[operand].region));
    return all;
  }

  std::string phase(const std::string& pattern, const char* number) {
    const std::string barrier = shared(0, "barrier");
    return fmt::format(fmt::runtime(pattern), barrier, word(1, number));
  }

  /// By default a barrier orders the accesses of one block. That does for handing back a stage, and
  /// is quicker; data that threads pass to other blocks takes the cluster's scope.
  std::string scope(const char* order) {
    const auto is_remote = [](const Node& node) {
      return node.op == Op::load_remote || node.op == Op::store_remote ||
             node.op == Op::send_remote;
    };
    if (ir_.cluster == 1 || std::ranges::none_of(ir_.nodes, is_remote)) return "";
    return fmt::format(".{}.{}", order, variant("cluster"));
  }

  std::string ptx() {
    const int detail = node_.detail;
    switch (node_.op) {
      case Op::warp_barrier: return "bar.warp.sync 0xffffffff;";
      case Op::named_barrier:
        return fmt::format("bar.sync {}, {};", word(0, "number"), variant(node_.width));
      case Op::named_arrive:
        return fmt::format("bar.arrive {}, {};", word(0, "number"), variant(node_.width));
      case Op::release_registers:
        return fmt::format("setmaxnreg.dec.sync.aligned.u32 {};", variant(detail));
      case Op::claim_registers:
        return fmt::format("setmaxnreg.inc.sync.aligned.u32 {};", variant(detail));
      case Op::cluster_barrier:
        return fmt::format("barrier.cluster.arrive{}; barrier.cluster.wait;",
                           detail == 0 ? "" : fmt::format(".{}", variant("relaxed")));
      case Op::send_remote: return send_remote();
      case Op::store_remote: return store_remote();
      case Op::phase_init:
        return fmt::format(
            "mbarrier.init.shared::cta.b64 [{}], {}; fence.mbarrier_init.release.cluster;",
            shared(0, "barrier"), variant(detail));
      case Op::phase_arrive:
        if (node_.operands.size() == 1)
          return fmt::format("mbarrier.arrive.shared::cta.b64 _, [{}];", shared(0, "barrier"));
        variant("at");
        return fmt::format("{{ {} mbarrier.arrive{}.shared::cluster.b64 _, [remote]; }}", remote(),
                           scope("release"));
      case Op::phase_expect:
        return phase("mbarrier.arrive.expect_tx.shared::cta.b64 _, [{}], {};", "bytes");
      case Op::phase_wait:
        return phase("{{ .reg .pred p; again: mbarrier.try_wait.parity" + scope("acquire") +
                         ".shared::cta.b64 p, [{}], {}; @!p bra again; }}",
                     "parity");
      case Op::copy_async: return copy_async();
      case Op::commit_copies: return "cp.async.commit_group;";
      case Op::wait_for_copies: return fmt::format("cp.async.wait_group {};", variant(detail));
      case Op::prefetch_map: return fmt::format("prefetch.tensormap [{}];", tensor_map());
      case Op::load_box: return load_box();
      case Op::store_box: return store_box();
      case Op::commit_stores: return "cp.async.bulk.commit_group;";
      case Op::wait_for_stores:
        return fmt::format("cp.async.bulk.wait_group.read {};", variant(detail));
      case Op::fence_async: return "fence.proxy.async.shared::cta;";
      case Op::store_matrices: {
        const std::string row = shared(0, "row"), held = words(1, node_.operands.size(), "word");
        return fmt::format("stmatrix.{} [{}], {};", matrices(), row, held);
      }
      case Op::multiply: return multiply();
      case Op::multiply_shared:
      case Op::multiply_held: return multiply_async();
      case Op::commit_products: return "wgmma.commit_group.sync.aligned;";
      default: throw InternalError("there is no PTX for " + name_);
    }
  }

  Dialect& dialect_;
  const Ir& ir_;
  const Node& node_;
  Expressions& values_;
  std::string name_;
  Assembly assembly_;
};

}  // namespace

std::vector<std::string> ptx_instruction(Dialect& dialect, const Ir& ir, const Node& node,
                                         Expressions& values) {
  return Instruction(dialect, ir, node, values).calls();
}

}  // namespace hone::detail
