#include "runtime/cuda/observations.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "runtime/compile/nvrtc_library.hpp"
#include "runtime/cuda/driver.hpp"

namespace hone::detail {

std::vector<Observation> observe_cuda_driver() {
  const CudaStart& start = cuda_start();
  std::vector<Observation> found;
  if (start.driver != nullptr) {
    found.push_back({"driver", fmt::format("{}, in {}", cuda_driver_version(), start.path)});
  } else if (start.path.empty() && start.advice.empty() && access("/dev/nvidiactl", F_OK) == 0) {
    found.push_back({"driver", start.cause,
                     "The machine has an NVIDIA GPU. Install the driver's libraries, or start the "
                     "container with them"});
  } else {
    found.push_back({"driver", "none: " + start.cause, start.advice});
  }
  if (const char* visible = std::getenv("CUDA_VISIBLE_DEVICES"))
    found.push_back({"visible", fmt::format("CUDA_VISIBLE_DEVICES is '{}'", visible)});
  return found;
}

std::vector<Observation> observe_cuda_device(int ordinal) {
  const NvrtcSearch& search = find_nvrtc(cuda_devices().at(ordinal).architecture);
  std::vector<Observation> found;
  if (search.failure().empty()) {
    found.push_back({"compiler", fmt::format("{}, in {}, found by {}", search.library->title(),
                                             search.library->path, search.origin)});
    for (const std::string& line : search.passed_over) found.push_back({"passed over", line});
  } else {
    found.push_back({"compiler", search.cause, search.advice});
  }
  switch (cuda_attribute(ordinal, CudaDriver::compute_mode)) {
    case CudaDriver::prohibited_mode:
      found.push_back(
          {"mode", "prohibited", "Ask the machine's administrator to change the compute mode"});
      break;
    case CudaDriver::exclusive_mode:
      found.push_back({"mode", "exclusive process, so a program must tune before it uses the GPU"});
      break;
    default: found.push_back({"mode", "shared"});
  }
  return found;
}

}  // namespace hone::detail
