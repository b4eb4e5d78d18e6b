#include "runtime/verify/comparer.hpp"

#include <algorithm>

#include "dsl/describe/elements.hpp"
#include "hone/dsl/groups.hpp"

namespace hone::detail {
namespace {

constexpr int firsts_slot = 2;
constexpr std::int64_t none = std::numeric_limits<std::int64_t>::max();

template <class T>
Value<bool> is_close(const Value<T>& actual, const Value<T>& expected, Tolerance tolerance) {
  if constexpr (std::is_integral_v<T>) {
    return actual == expected;
  } else {
    using Real = real_t<T>;
    const auto a = cast<Real>(actual);
    const auto e = cast<Real>(expected);
    const auto allowed = fma(argument("relative", Real(tolerance.relative)), abs(e),
                             argument("absolute", Real(tolerance.absolute)));
    const auto is_finite = abs(e) < std::numeric_limits<Real>::infinity();
    // NOLINTNEXTLINE(misc-redundant-expression): only a NaN differs from itself.
    return any(a == e, all(a != a, e != e), all(is_finite, abs(a - e) <= allowed));
  }
}

/// Each block leaves the first position at which its threads found a difference.
PlanData comparison(const DeviceInfo& device, Slot slot, Tolerance tolerance) {
  slot.role = Role::input;
  Plan plan(device, {slot, slot});
  const int block = std::min(device.max_block, 256);
  const std::int64_t blocks =
      std::min<std::int64_t>(ceil_div(slot.count, block), 32 * device.compute_units);
  const auto firsts = plan.scratch<std::int64_t>("firsts", blocks);
  with_element_type(slot.type, [&]<class T>(T) {
    const In<T> actual(plan.handle(0));
    const In<T> expected(plan.handle(1));
    plan.launch("compare", Grid{blocks}, Block{block}, [&] {
      Var<std::int64_t> first("first", none);
      for (const Index i :
           range(global_id(), argument("count", slot.count), block_count() * block)) {
        const Value<bool> same = is_close(actual[i], expected[i], tolerance);
        first = min(first, select(same, none, cast<std::int64_t>(i)));
      }
      const auto of_block = group_min(first, block);
      when(thread_id() == 0, [&] { firsts[block_id()] = of_block; });
    });
  });
  return std::move(plan).data();
}

}  // namespace

Comparer::Comparer(Stream stream, const Slot& slot, Tolerance tolerance)
    : stream_(std::move(stream)),
      executable_(stream_.device().context(),
                  comparison(stream_.device().info(), slot, tolerance)) {}

std::int64_t Comparer::first_mismatch(Address actual, Address expected) {
  executable_.call(stream_.native(), std::array{RawArgument{actual}, RawArgument{expected}});
  std::vector<std::int64_t> firsts(executable_.plan().slots[firsts_slot].count);
  stream_.device().context().download(stream_.native(), firsts.data(),
                                      executable_.scratch(stream_.native(), firsts_slot),
                                      std::ssize(firsts) * std::int64_t{sizeof(std::int64_t)});
  const auto first = std::ranges::min_element(firsts);
  return first == firsts.end() || *first == none ? -1 : *first;
}

}  // namespace hone::detail
