// A kernel's frame: its parameters, its arrays and tables, and the helpers ahead of it.

#include "dsl/emit/emit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

#include "dsl/emit/statements.hpp"
#include "support/text.hpp"

namespace hone::detail {
namespace {

constexpr int array_alignment = 16;
constexpr std::string_view tensor_map_type =
    "struct __align__(64) hone_tensor_map {\n  unsigned long long opaque[16];\n};\n\n";
constexpr std::size_t table_values_per_line = 8;

/// The positions 0 to count - 1 for which `keep` holds, sorted by `key`.
template <class Keep, class Key>
std::vector<int> sorted_positions(std::size_t count, Keep keep, Key key) {
  std::vector<int> positions(count);
  std::iota(positions.begin(), positions.end(), 0);
  std::erase_if(positions, [&](int i) { return !keep(i); });
  std::ranges::stable_sort(positions, {}, key);
  return positions;
}

bool holds(const Ir& ir, const Body& body, Op op) {
  bool has_one = false;
  walk(ir, body, [&](Id id) { has_one |= ir[id].op == op; });
  return has_one;
}

bool has_conditional_barrier(const Ir& ir) {
  bool has_one = false;
  walk(ir, ir.body, [&](Id id) {
    const Node& node = ir[id];
    has_one |= node.op == Op::branch
                   ? holds(ir, node.body, Op::barrier) || holds(ir, node.otherwise, Op::barrier)
                   : holds(ir, node.body, Op::exit_thread);
  });
  return has_one && holds(ir, ir.body, Op::barrier);
}

class Emitter {
 public:
  Emitter(const Ir& ir, const DeviceInfo& device, bool narrow_index)
      : ir_(ir),
        usage_(ir),
        dialect_(dialect_for(device, usage_)),
        values_(ir, usage_, *dialect_, narrow_index) {}

  Emitted run(const KernelOptions& options, std::vector<Slot>& slots) && {
    Kernel& kernel = result_.kernel;
    kernel.source.name = names_.take(identifier(ir_.name) + "_kernel");
    kernel.source.options = dialect_->options(options.compiler_options);
    if (dialect_->may_be_pocl && has_conditional_barrier(ir_))
      kernel.source.options.emplace_back(conditional_barrier_option);
    kernel.block = ir_.block;
    kernel.uses_f64 = usage_.f64;
    kernel.uses_64_bit_atomics = usage_.long_atomics;
    kernel.may_start_early = ir_.succession == Succession::follows;
    if (ir_.succession != Succession::none) {
      prologue_ = fmt::format("  asm volatile(\"griddepcontrol.{};\" ::: \"memory\");\n",
                              kernel.may_start_early ? "wait" : "launch_dependents");
    }

    for (const int i : regions(Storage::global)) declare_buffer(i, slots[ir_.regions[i].slot]);
    declare_arguments();
    declare_tensor_maps();
    for (const int i : regions(Storage::constant)) declare_table(i);
    declare_shared();
    for (const int i : regions(Storage::thread)) declare_array(i, "");

    const std::string body = write_body(ir_, usage_, *dialect_, values_, names_);
    kernel.source.text = fmt::format(
        "{}{}{}{}{}{}({}{}) {{\n{}{}}}\n", dialect_->extensions(usage_.f64, usage_.long_atomics),
        tables_, dialect_->helpers(), dialect_->kernel_head(ir_.block, options.min_blocks),
        ir_.cluster > 1 ? fmt::format("__cluster_dims__({}, 1, 1) ", ir_.cluster) : "",
        kernel.source.name, parameters_.empty() ? "" : "\n    ", join(parameters_, ",\n    "),
        prologue_, body);
    return std::move(result_);
  }

 private:
  [[nodiscard]] std::vector<int> regions(Storage storage) const {
    return sorted_positions(
        ir_.regions.size(),
        [&](int i) { return usage_.regions[i].used && ir_.regions[i].storage == storage; },
        [&](int i) { return ir_.regions[i].slot; });
  }

  const std::string& name_region(int i) {
    return values_.region_names[i] = names_.take(ir_.regions[i].name);
  }

  void declare_buffer(int i, Slot& slot) {
    const Region& region = ir_.regions[i];
    const auto& use = usage_.regions[i];
    slot.alignment = std::max(slot.alignment, use.alignment);
    // A written buffer is never restrict: that would let a compiler move its accesses over a
    // barrier.
    const bool is_restrict = !use.written && !region.aliased;
    const std::string& name = name_region(i);
    parameters_.push_back(fmt::format("{}{}{}* {}{}{}", dialect_->words.global,
                                      use.written ? "" : "const ", values_.type(region.type),
                                      is_restrict ? dialect_->words.restrict : "",
                                      is_restrict ? " " : "", name));
    result_.arguments.push_back({LaunchArgument::Kind::buffer, region.slot});
    if (!dialect_->traits.has_pointers && slot.is_argument()) {
      const std::string offset = names_.take(name + "_offset");
      parameters_.push_back(fmt::format("{} {}", values_.type(Type::i64), offset));
      prologue_ += fmt::format("  {} += {};\n", name, offset);
      result_.arguments.push_back({LaunchArgument::Kind::offset, region.slot});
    }
  }

  /// Scalars come in the workload's order, and sizes by name: the order in which the host happened
  /// to evaluate them must not show.
  void declare_arguments() {
    const auto key = [&](int i) {
      const NumberArgument& argument = ir_.arguments[i];
      return std::tuple(static_cast<unsigned>(argument.slot), argument.name);
    };
    for (const int i :
         sorted_positions(ir_.arguments.size(), [&](int j) { return usage_.arguments[j]; }, key)) {
      const NumberArgument& argument = ir_.arguments[i];
      values_.argument_names[i] = names_.take(argument.name);
      parameters_.push_back(values_.type(argument.type) + " " + values_.argument_names[i]);
      result_.arguments.push_back(
          {argument.slot < 0 ? LaunchArgument::Kind::constant : LaunchArgument::Kind::scalar,
           argument.slot, size_of(values_.concrete(argument.type)), argument.bits});
      result_.arguments.back().formula = argument.formula;
    }
  }

  void declare_tensor_maps() {
    for (const auto& [region, recipe] : ir_.tensor_maps) {
      if (values_.map_names.empty()) tables_ += tensor_map_type;
      values_.map_names.push_back(names_.take(ir_.regions[region].name + "_map"));
      parameters_.push_back("const __grid_constant__ hone_tensor_map " + values_.map_names.back());
      result_.arguments.push_back({.kind = LaunchArgument::Kind::tensor_map,
                                   .slot = ir_.regions[region].slot,
                                   .bytes = TensorRecipe::encoded_bytes,
                                   .recipe = recipe});
    }
  }

  /// A table is at file scope, where a user's name could clash with the device's library.
  void declare_table(int i) {
    const Region& region = ir_.regions[i];
    values_.region_names[i] = names_.take(identifier(region.name) + "_table");
    tables_ += fmt::format("{}{} {}[{}] = {{", dialect_->words.constant_array,
                           values_.type(region.type), values_.region_names[i], region.count);
    for (std::size_t j = 0; j < region.values.size(); ++j) {
      tables_ += j % table_values_per_line == 0 ? "\n    " : " ";
      tables_ += values_.table_entry(region.type, region.values[j]) + ",";
    }
    tables_ += "\n};\n\n";
  }

  void declare_array(int i, std::string_view qualifier) {
    const Region& region = ir_.regions[i];
    const bool has_vectors = usage_.regions[i].alignment > size_of(region.type);
    prologue_ += fmt::format(
        "  {}{} {}[{}]{};\n", qualifier, values_.type(region.type), name_region(i), region.count,
        has_vectors ? fmt::format(" __attribute__((aligned({})))", array_alignment) : "");
  }

  /// A lifetime's arrays lie after those of the lifetimes around it. Returns their offsets.
  std::vector<std::int64_t> place(const std::vector<int>& shared) {
    std::vector<std::int64_t> offsets(shared.size()), ends(ir_.lifetimes.size());
    const auto round_up = [](std::int64_t bytes, int to) { return ceil_div(bytes, to) * to; };
    for (std::size_t lifetime = 0; lifetime < ends.size(); ++lifetime) {
      std::int64_t& end = ends[lifetime] = lifetime > 0 ? ends[ir_.lifetimes[lifetime]] : 0;
      // The most aligned come first, which leaves the fewest gaps.
      for (const int j : sorted_positions(
               shared.size(),
               [&](int k) { return std::cmp_equal(ir_.regions[shared[k]].lifetime, lifetime); },
               [&](int k) { return -ir_.regions[shared[k]].alignment; })) {
        const Region& region = ir_.regions[shared[j]];
        offsets[j] = round_up(end, std::max(region.alignment, 1));
        end = offsets[j] +
              round_up(region.count * size_of(values_.concrete(region.type)), array_alignment);
      }
    }
    result_.kernel.shared_bytes = std::ranges::max(ends);
    return offsets;
  }

  void declare_shared() {
    const auto shared = regions(Storage::shared);
    const std::vector<std::int64_t> offsets = place(shared);
    const std::int64_t total = result_.kernel.shared_bytes;
    const bool is_placed = std::ranges::any_of(
        shared, [&](int i) { return ir_.regions[i].alignment > 0 || ir_.regions[i].lifetime > 0; });
    const std::string_view qualifier = dialect_->words.shared_array;
    if (!is_placed && total <= dialect_->static_shared_limit()) {
      for (const int i : shared) declare_array(i, qualifier);
      return;
    }
    // Kernels that are compiled together must agree on the alignment of one name.
    const char* pool = is_placed ? "hone_aligned_shared" : "shared_memory";
    const bool is_dynamic = dialect_->traits.is_cpp;
    if (is_dynamic) result_.kernel.dynamic_shared_bytes = total;
    int alignment = is_placed && is_dynamic ? most_shared_alignment : array_alignment;
    for (const int i : shared) alignment = std::max(alignment, ir_.regions[i].alignment);
    prologue_ += fmt::format("  {}{}char {}[{}] __attribute__((aligned({})));\n",
                             is_dynamic ? "extern " : "", qualifier, pool,
                             is_dynamic ? "" : std::to_string(total), alignment);
    for (std::size_t j = 0; j < shared.size(); ++j) {
      prologue_ += fmt::format(
          "  {0}{1}* const {2} = ({0}{1}*)&{3}[{4}];\n", dialect_->words.shared_pointer,
          values_.type(ir_.regions[shared[j]].type), name_region(shared[j]), pool, offsets[j]);
    }
  }

  const Ir& ir_;
  Usage usage_;

  std::unique_ptr<Dialect> dialect_;
  Expressions values_;
  Names names_;
  Emitted result_;
  std::vector<std::string> parameters_;
  std::string tables_, prologue_;
};

}  // namespace

Emitted emit(const Ir& ir, const DeviceInfo& device, bool narrow_index,
             const KernelOptions& options, std::vector<Slot>& slots) {
  return Emitter(ir, device, narrow_index).run(options, slots);
}

std::string fence_refusal(const Ir& ir, const DeviceInfo& device) {
  const auto fence = std::ranges::find(ir.nodes, Op::fence, &Node::op);
  if (fence == ir.nodes.end() || device.features().device_fence) return "";
  return fmt::format(
      "{}:{}: '{}' uses fence() or last_block(), but {} has no fence of device scope, so one block "
      "may never see another's writes. Where plan.device().features().device_fence is false, "
      "combine the blocks' results in a second launch, or with atomics alone",
      fence->where.file, fence->where.line, ir.name, device.name);
}

}  // namespace hone::detail
