#include "tuner/tuning/peaks.hpp"

#include "hone/dsl/control.hpp"
#include "hone/dsl/math.hpp"
#include "hone/dsl/threads.hpp"
#include "runtime/measure/timer.hpp"
#include "runtime/store/paths.hpp"
#include "runtime/store/tuned_file.hpp"
#include "support/hash.hpp"
#include "tuner/journal/records.hpp"

namespace hone::detail {
namespace {

constexpr int peaks_version = 1;

/// Independent chains of multiply-adds. Returns the plan and its number of operations.
template <class T>
std::pair<PlanData, double> arithmetic_plan(const DeviceInfo& device) {
  constexpr int chains = 16, rounds = 256;
  const int block = std::min(256, device.max_block);
  const std::int64_t blocks =
      std::int64_t{device.compute_units} * (device.kind == DeviceKind::gpu ? 64 : 4);
  Plan plan(device, {});
  const auto sink = plan.scratch<T>("sink", 1);
  plan.launch("multiply_add", Grid{blocks}, Block{block}, [&] {
    const Value<T> factor = argument("factor", T(0.5)), term = argument("term", T(0.25));
    Values<T> sums;
    for (int i = 0; i < chains; ++i) sums.push_back(cast<T>(thread_id() + i));
    const Array<T> state("state", chains);
    for (int i = 0; i < chains; ++i) state[i] = sums[i];
    for ([[maybe_unused]] const Index round : range(rounds, Unroll{16})) {
      for (int i = 0; i < chains; ++i) state[i] = fma(Value<T>(state[i]), factor, term);
    }
    Value<T> total = T(0);
    for (int i = 0; i < chains; ++i) total = total + state[i];
    when(total < T(0), [&] { sink[0] = total; });
  });
  return {std::move(plan).data(), 2.0 * chains * rounds * block * double(blocks)};
}

std::optional<Peaks> remembered_peaks(const std::string& path) {
  try {
    const Json object = parse_json(read_file_or_empty(path));
    check_format(object, "hone-peaks", peaks_version);
    return peaks_of(object);
  } catch (const UsageError&) {
    return std::nullopt;
  }
}

}  // namespace

Peaks device_peaks(Job& job, const Target& target) {
  const DeviceInfo& device = target.device;
  const std::string path = in_cache(
      "peaks/" + (Hasher() << device_slug(device) << target.toolchain << target.driver).digest());
  if (const auto known = remembered_peaks(path)) return *known;

  const PlanData reading = reading_plan(device, device.kind == DeviceKind::gpu ? 1 << 30 : 1 << 27);
  std::vector<std::pair<PlanData, double>> work{{reading, double(reading.slots[0].bytes())},
                                                arithmetic_plan<float>(device)};
  if (device.has_f64) work.push_back(arithmetic_plan<double>(device));
  std::vector<Order> orders;
  orders.reserve(work.size());
  for (const auto& item : work) orders.push_back({0, Task::calibrate, {item.first}, {}, true, 0});

  std::array<double, 3> rates{};
  const std::vector<Evaluation> results = job.evaluate(std::move(orders));
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (results[i].status == Status::ok && results[i].timings.at(0).best_us > 0)
      rates.at(i) = 1e6 * work[i].second / results[i].timings.at(0).best_us;
  }
  const Peaks peaks{rates[0], rates[1], rates[2]};
  Json object{{"format", "hone-peaks"}, {"version", peaks_version}};
  object.update(to_json(peaks));
  if (peaks.bytes_per_second > 0) write_if_possible(path, to_line(object));
  return peaks;
}

}  // namespace hone::detail
