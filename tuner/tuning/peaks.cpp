#include "tuner/tuning/peaks.hpp"

#include "hone/dsl/control.hpp"
#include "hone/dsl/math.hpp"
#include "hone/dsl/threads.hpp"
#include "hone/hardware.hpp"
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

/// Products of zeros, by the device's fastest instruction. Zeros take the least power, so the clock
/// stays at its highest.
std::pair<PlanData, double> tensor_plan(const DeviceInfo& device) {
  constexpr int block = 256, rounds = 1024, rows = 64, cols = 128, depth = 16;
  const std::int64_t blocks = std::int64_t{device.compute_units} * 8;
  const bool by_groups = device.features().warpgroup_products;
  Plan plan(device, {});
  const auto sink = plan.scratch<float>("sink", 1);
  plan.launch("tensor_cores", Grid{blocks}, Block{block}, [&] {
    const Array<float> sums("sums", cols / 2);
    for (int i = 0; i < cols / 2; ++i) sums[i] = cast<float>(thread_id() + i);
    const Values<std::uint32_t> words(4, argument("zero", std::uint32_t{0}));
    if (by_groups) {
      const hardware::SharedTile<bf16> zeros("zeros", cols, rows);
      for (const Index i : range(thread_id(), cols * rows, block)) zeros[i] = bf16();
      hardware::fence_async();
      barrier();
      for ([[maybe_unused]] const Index round : range(rounds)) {
        hardware::begin_products();
        hardware::multiply_async(hardware::address(sums, 0), cols, zeros.along_rows(0, 0),
                                 zeros.along_rows(0, 0));
        hardware::commit_products();
        hardware::wait_for_products(2);
      }
      hardware::wait_for_products(0, sums);
    } else {
      for ([[maybe_unused]] const Index round : range(rounds)) {
        for (int i = 0; i < cols / 2; i += 4)
          hardware::multiply_16x8x16<bf16>(hardware::address(sums, i), words, {words[0], words[1]});
      }
    }
    Value<float> total = 0.F;
    for (int i = 0; i < cols / 2; ++i) total = total + sums[i];
    when(total < 0.F, [&] { sink[0] = total; });
  });
  return {std::move(plan).data(),
          2.0 * rows * cols * depth * rounds * double(blocks) * block / 128};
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
  const bool has_tensor_cores = device.features().warp_products;
  if (const auto known = remembered_peaks(path);
      known && (known->tensor_per_second > 0 || !has_tensor_cores))
    return *known;

  const PlanData reading = reading_plan(device, device.kind == DeviceKind::gpu ? 1 << 30 : 1 << 27);
  std::vector<std::pair<PlanData, double>> work{{reading, double(reading.slots[0].bytes())},
                                                arithmetic_plan<float>(device)};
  if (device.has_f64) work.push_back(arithmetic_plan<double>(device));
  if (has_tensor_cores) work.push_back(tensor_plan(device));
  std::vector<Order> orders;
  orders.reserve(work.size());
  for (const auto& item : work) orders.push_back({0, Task::calibrate, {item.first}, {}, true, 0});

  std::array<double, 4> rates{};
  const std::vector<Evaluation> results = job.evaluate(std::move(orders));
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (results[i].status == Status::ok && results[i].timings.at(0).best_us > 0)
      rates.at(i) = 1e6 * work[i].second / results[i].timings.at(0).best_us;
  }
  const Peaks peaks{rates[0], rates[1], rates[2], rates[3]};
  Json object{{"format", "hone-peaks"}, {"version", peaks_version}};
  object.update(to_json(peaks));
  if (peaks.bytes_per_second > 0) write_if_possible(path, to_line(object));
  return peaks;
}

}  // namespace hone::detail
