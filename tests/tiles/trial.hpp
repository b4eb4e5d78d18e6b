#pragma once

// Runs a tile kernel on tensors that lie in random ways, with a random config. HONE_TEST_BACKEND
// says where: on a device, in the checker ("check:PROFILE"), or through NVRTC alone ("nvrtc").

#include <map>

#include "hone/tiles.hpp"
#include "hone/tuner/search_space.hpp"
#include "tests/support/fixtures.hpp"

namespace hone::test {

using Position = std::vector<std::int64_t>;

struct HostTensor {
  Type type = Type::f32;
  Position shape, strides;
  std::int64_t offset = 0;
  /// With a margin at each end. What is no element holds a value that would spoil any result.
  std::vector<double> memory;

  [[nodiscard]] std::int64_t place(const Position& at) const;
  /// Zero outside the tensor.
  template <class... Index>
  double operator()(Index... index) const {
    return get({std::int64_t(index)...});
  }
  [[nodiscard]] double get(const Position& at) const;
  /// Sets each element, rounded to the type.
  void fill(const std::function<double(const Position&)>& value);
};

double rounded(Type type, double value);

class Trial {
 public:
  Trial(const tiles::AnyKernel& kernel, Settings sizes, std::uint64_t seed);

  Random random;
  /// By name. Real ones start as random numbers in [-1, 1).
  std::map<std::string, HostTensor> tensors;
  /// They start at their examples.
  std::map<std::string, double> scalars;
  /// The parameters that are not to be random.
  Settings fixed;
  /// Takes the lowering that serves as the reference. It needs no config.
  bool is_plainest = false;

  /// Runs it. Returns false if it was only compiled.
  bool run();
  /// Checks an output within a share of its typical size, and that nothing around it was touched.
  void expect(const std::string& name, double share,
              const std::function<double(const Position&)>& value) const;
  /// The same with a tolerance for each element by itself.
  void expect_each(const std::string& name, Tolerance tolerance,
                   const std::function<double(const Position&)>& value) const;
  /// The tensors as they were before the run.
  [[nodiscard]] const HostTensor& given(const std::string& name) const { return given_.at(name); }

 private:
  void compare(const std::string& name, const HostTensor& expected, Tolerance tolerance) const;
  HostTensor laid_out(Type type, const Position& shape, bool is_written, bool is_tidy);
  Settings random_config(const Workload& workload, const Settings& problem);

  const tiles::AnyKernel& kernel_;
  std::map<std::string, HostTensor> given_;
  std::string description_;
};

/// The device that is traced for.
DeviceInfo traced_device();

/// The seeds that this program is to take: fewer where each is slow. HONE_TEST_TILE_CASES sets
/// their number, and HONE_TEST_SHARD=I/N takes every N-th.
std::vector<std::uint64_t> seeds(int on_a_gpu, int in_the_checker, int elsewhere);

}  // namespace hone::test
