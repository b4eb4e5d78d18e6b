// A kernel's frame: its parameters, its arrays and tables, and the helpers ahead of it.

#include "dsl/emit/emit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <tuple>

#include "dsl/emit/statements.hpp"
#include "support/text.hpp"

namespace hone::detail {
namespace {

constexpr int array_alignment = 16;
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
    kernel.block = ir_.block;
    kernel.uses_f64 = usage_.f64;
    kernel.uses_64_bit_atomics = usage_.long_atomics;

    for (const int i : regions(Storage::global)) declare_buffer(i, slots[ir_.regions[i].slot]);
    declare_arguments();
    for (const int i : regions(Storage::constant)) declare_table(i);
    declare_shared();
    for (const int i : regions(Storage::thread)) declare_array(i, "");

    const std::string body = write_body(ir_, usage_, *dialect_, values_, names_);
    kernel.source.text = fmt::format(
        "{}{}{}{}{}({}{}) {{\n{}{}}}\n", dialect_->extensions(usage_.f64, usage_.long_atomics),
        tables_, dialect_->helpers(), dialect_->kernel_head(ir_.block, options.min_blocks),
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

  void declare_shared() {
    const auto shared = regions(Storage::shared);
    std::vector<std::int64_t> offsets;
    std::int64_t& total = result_.kernel.shared_bytes;
    for (const int i : shared) {
      offsets.push_back(total);
      const auto bytes = ir_.regions[i].count * size_of(values_.concrete(ir_.regions[i].type));
      total += (bytes + array_alignment - 1) / array_alignment * array_alignment;
    }
    if (total <= dialect_->static_shared_limit()) {
      for (const int i : shared) declare_array(i, dialect_->words.shared_array);
      return;
    }
    result_.kernel.dynamic_shared_bytes = total;
    prologue_ += fmt::format("  extern {}char shared_memory[] __attribute__((aligned({})));\n",
                             dialect_->words.shared_array, array_alignment);
    for (std::size_t j = 0; j < shared.size(); ++j) {
      prologue_ += fmt::format("  {0}* const {1} = ({0}*)&shared_memory[{2}];\n",
                               values_.type(ir_.regions[shared[j]].type), name_region(shared[j]),
                               offsets[j]);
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
