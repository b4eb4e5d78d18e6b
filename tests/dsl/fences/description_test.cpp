// Which devices have a fence of device scope, and how that is stored.

#include "runtime/opencl/api.hpp"
#include "runtime/store/json.hpp"
#include "runtime/store/tuned_file.hpp"
#include "tests/dsl/fences/devices.hpp"
#include "tests/support/fixtures.hpp"

namespace hone::test {
namespace {

TEST_CASE("OpenCL C 2.0 has the fence, and 3.0 where both fences and atomics reach the device") {
  using detail::opencl::fence_language;
  // The least that OpenCL 3.0 allows, and the same with the scope of the device.
  constexpr cl_bitfield least_fences = 0x13, least_atomics = 0x11, fences = 0x33, atomics = 0x31;
  CHECK(fence_language("OpenCL C 1.2 ", 0, 0) == 0);
  CHECK(fence_language("OpenCL C 2.0 ", 0, 0) == 200);
  CHECK(fence_language("OpenCL C 1.2 ", fences, atomics) == 300);
  CHECK(fence_language("OpenCL C 3.0 ", least_fences, least_atomics) == 0);
  CHECK(fence_language("OpenCL C 1.2 ", fences, least_atomics) == 0);
  CHECK(fence_language("OpenCL C 1.2 ", least_fences, atomics) == 0);
}

TEST_CASE("a stored device with no word on fences has none, until a save says that it has") {
  const TempFolder folder;
  const std::string path = detail::tuned_file_path(folder.path(), "sum", radeon(0));
  CHECK(path == detail::tuned_file_path(folder.path(), "sum", radeon(200)));
  const auto after_save = [&](std::int64_t n, const DeviceInfo& device) {
    detail::save_entry(path, "sum", device, {.problem = {{"n", n}}});
    return *detail::read_tuned_file(path);
  };
  CHECK_FALSE(after_save(1, radeon(0)).device.features().device_fence);
  CHECK(read_text(path).find("fence") == std::string::npos);
  CHECK(after_save(2, radeon(200)).device == radeon(200));
  // As when an older file is merged in.
  const detail::TunedFile merged = after_save(3, radeon(0));
  CHECK(merged.device == radeon(200));
  CHECK(merged.entries.size() == 3);

  DeviceInfo with_subgroups = radeon(200);
  with_subgroups.subgroup = 64, with_subgroups.subgroup_shuffles = "amd";
  CHECK(after_save(4, with_subgroups).device == with_subgroups);
}

TEST_CASE("a stored version of OpenCL C that does not exist is refused") {
  const detail::Json stored{{"device", detail::to_json(radeon(120))}};
  check_holds(message_of<UsageError>([&] { detail::device_at(stored, "device"); }),
              "\"fence_language\" is 120; valid values: 0, 200, 300");
}

}  // namespace
}  // namespace hone::test
