#pragma once

#include <cstring>

#include "tests/support/fixtures.hpp"

namespace hone::test {

/// Runs one kernel on host data. With HONE_TEST_BACKEND=nvrtc it only compiles the kernel's CUDA
/// form, and `run` returns false.
class Harness {
 public:
  explicit Harness(detail::TraceOptions options = {});
  /// Traces for this description, whatever the device is.
  explicit Harness(DeviceInfo described, detail::TraceOptions options = {});

  [[nodiscard]] const DeviceInfo& device() const { return device_; }
  Plan& plan() { return *plan_; }

  template <class T>
  In<T> input(const std::vector<T>& values) {
    return plan_->table("in", values);
  }

  /// It starts at zero.
  template <class T>
  InOut<T> output(std::int64_t count) {
    return plan_->counters<T>("out", count);
  }

  bool run(Grid grid, Block block, const std::function<void()>& kernel);
  /// Runs what has been launched on `plan()`.
  bool run();

  template <class T>
  std::vector<T> read(const InOut<T>& buffer) {
    const std::vector<std::byte>& bytes = contents_.at(buffer.handle().index);
    std::vector<T> values(bytes.size() / sizeof(T));
    std::memcpy(static_cast<void*>(values.data()), bytes.data(), bytes.size());
    return values;
  }

 private:
  DeviceInfo device_;
  std::unique_ptr<Plan> plan_;
  std::vector<std::vector<std::byte>> contents_;
};

/// The plan of one kernel over a float input `a` and a float output `out` of `count` elements.
detail::PlanData trace(const std::function<void(Out<float>, In<float>)>& kernel,
                       const char* profile = "h100", std::int64_t count = 1024);
inline std::string source_of(const std::function<void(Out<float>, In<float>)>& kernel,
                             const char* profile = "h100", std::int64_t count = 1024) {
  return trace(kernel, profile, count).kernels.at(0).source.text;
}

}  // namespace hone::test
