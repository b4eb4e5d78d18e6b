#include "runtime/opencl/observations.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <filesystem>
#include <map>

#include "support/environment.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace hone::detail::opencl {
namespace {

/// The linker's error, or "". A child tries it, since two drivers may not bear one process.
std::string why_not_loaded(const std::string& library) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return "";
  const Descriptor reading(ends[0]);
  Descriptor writing(ends[1]);
  const pid_t child = fork();
  if (child == 0) {
    if (dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL) == nullptr)
      write_all(writing.get(), dlerror());
    _exit(0);
  }
  writing = Descriptor();
  if (child > 0) waitpid(child, nullptr, 0);
  std::string error(PIPE_BUF, '\0');
  error.resize(std::max<ssize_t>(read(reading.get(), error.data(), error.size()), 0));
  return error;
}

}  // namespace

/// The loader says nothing of a driver that it cannot load.
std::vector<Observation> observe_drivers() {
  static_cast<void>(all_devices());
  const std::string chosen = environment("OCL_ICD_VENDORS"),
                    folder = chosen.empty() ? "/etc/OpenCL/vendors" : chosen;
  std::map<std::string, std::string> origins;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    if (entry.path().extension() == ".icd")
      origins.emplace(trim(read_file_or_empty(entry.path())), entry.path());
  }
  for (const std::string& library : split(environment("OCL_ICD_FILENAMES"), ':')) {
    if (!library.empty()) origins.emplace(library, "OCL_ICD_FILENAMES");
  }
  std::vector<Observation> found;
  for (const auto& [library, origin] : origins) {
    if (dlopen(library.c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr) {
      found.push_back({"driver", fmt::format("{}, named by {}", library, origin)});
    } else if (const std::string error = why_not_loaded(library); error.empty()) {
      found.push_back(
          {"driver",
           fmt::format("{}, named by {}, which this OpenCL loader does not use", library, origin)});
    } else {
      found.push_back({"driver", fmt::format("{} does not load: {}", library, error),
                       fmt::format("Install what is missing, or take it out of {}", origin)});
    }
  }
  if (found.empty()) found.push_back({"driver", "none is named in " + folder});
  return found;
}

std::vector<Observation> observe(cl_device_id device) {
  const DeviceInfo info = describe(device);
  return {{"compiler", fmt::format("{}, driver {}", device_text(device, CL_DEVICE_VERSION),
                                   device_text(device, CL_DRIVER_VERSION))},
          {"sub-groups", info.subgroup > 1 ? fmt::format("of {} threads", info.subgroup)
                                           : "not used, so groups meet in shared memory"}};
}

}  // namespace hone::detail::opencl
