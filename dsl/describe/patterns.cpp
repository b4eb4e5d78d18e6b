#include "hone/dsl/patterns.hpp"

#include <algorithm>

#include "dsl/describe/pattern_space.hpp"
#include "dsl/trace/trace.hpp"
#include "hone/detail/workload_model.hpp"
#include "hone/dsl/error.hpp"
#include "support/hash.hpp"

namespace hone {

std::vector<Cache> load_hints(const DeviceInfo& device) {
  std::vector<Cache> hints = store_hints(device);
  if (device.features().cache_prefetch) hints.push_back(Cache::prefetch);
  return hints;
}

std::vector<Cache> store_hints(const DeviceInfo& device) {
  if (!device.features().cache_hints) return {Cache::normal};
  return {Cache::normal, Cache::streaming, Cache::l2};
}

namespace detail {

void map_space(Space<MapConfig>& space, const DeviceInfo& device, int element_bytes) {
  choose_block_and_vector(space, device, element_bytes);
  space.choose(&MapConfig::chunk, powers_of_two(1, 16), Default{4});
  space.choose(&MapConfig::unroll, powers_of_two(1, 8), Default{4});
  space.choose(&MapConfig::loads, load_hints(device), Default{Cache::normal});
  space.choose(&MapConfig::stores, store_hints(device), Default{Cache::normal});
  space.require("the unrolled part fits in a chunk", &MapConfig::unroll, &MapConfig::chunk,
                std::less_equal{});
}

void reduce_space(Space<ReduceConfig>& space, const DeviceInfo& device, int element_bytes) {
  choose_block_and_vector(space, device, element_bytes);
  space.choose(&ReduceConfig::blocks_per_unit, powers_of_two(1, 128), Default{8});
  space.choose(&ReduceConfig::unroll, powers_of_two(1, 8), Default{4});
  space.choose(&ReduceConfig::loads, load_hints(device), Default{Cache::normal});
}

void launch_map(Plan& plan, std::string_view name, Size length, const MapConfig& c,
                const std::function<void(const Index&, int, int)>& apply, Location where) {
  const int row = c.block * c.vector;
  const int tile = row * c.chunk;
  const auto kernel = [&] {
    const Index n = argument("n", length);
    const Index start = let("start", block_id() * tile);
    when(start + tile <= n, [&] {
      const Index first = let("first", start + thread_id() * c.vector);
      if (c.unroll == c.chunk) return apply(first, c.unroll, c.vector);
      for (const Index i : range(0, tile, row * c.unroll, Unroll{1})) {
        apply(first + i, c.unroll, c.vector);
      }
    }).otherwise([&] {
      for (const Index i : range(start + thread_id(), n, c.block, Unroll{1})) apply(i, 1, 1);
    });
  };
  plan.launch(name, SizeGrid{ceil_div(length, tile)}, Block{c.block}, kernel, {}, where);
}

Arguments pattern_arguments(std::int64_t n, std::int64_t outputs,
                            std::initializer_list<bool> buffers) {
  static constexpr std::array buffer_names = {"x", "y", "z"};
  static constexpr std::array scalar_names = {"alpha", "beta", "gamma"};
  Arguments arguments{{"out", outputs}};
  std::array<std::size_t, 2> seen{};
  for (const bool is_buffer : buffers) {
    const auto& names = is_buffer ? buffer_names : scalar_names;
    const std::size_t number = seen.at(is_buffer ? 1 : 0)++;
    const std::string suffix =
        number < names.size() ? "" : std::to_string(number / names.size() + 1);
    arguments.push_back({names.at(number % names.size()) + suffix, is_buffer ? n : 1});
  }
  return arguments;
}

std::optional<std::string> WorkloadModel::functions_digest(const DeviceInfo&) const { return ""; }

std::optional<std::string> WorkloadModel::digest_of_trace(
    const DeviceInfo& device, const std::function<void(std::uint32_t)>& kernel) const {
  PlanData plan{.slots = signature};
  for (Slot& slot : plan.slots) slot.count = 1;
  const TraceOptions usual;
  Trace trace(device, usual, plan, new_owner(), {});
  try {
    kernel(trace.plan_owner);
  } catch (const Error&) {
    return std::nullopt;
  }
  Hasher hasher;
  const auto add = [&](const auto& numbers) {
    hasher << std::ssize(numbers);
    for (const auto number : numbers) hasher << std::int64_t(number);
  };
  for (const Node& node : trace.ir.nodes) {
    add(std::array{int(node.op), int(node.type), node.detail, node.width, node.region});
    hasher << std::int64_t(node.bits);
    for (const auto* ids : {&node.operands, &node.body, &node.otherwise}) add(*ids);
  }
  for (const NumberArgument& argument : trace.ir.arguments) hasher << std::int64_t(argument.bits);
  for (const Region& region : trace.ir.regions) {
    hasher << region.count;
    add(region.values);
  }
  for (const IntrinsicUse& use : trace.ir.intrinsics)
    hasher << use.spelling.cuda << use.spelling.opencl;
  return hasher.digest();
}

}  // namespace detail
}  // namespace hone
