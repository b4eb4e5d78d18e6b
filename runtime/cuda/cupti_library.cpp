#include "runtime/cuda/cupti_library.hpp"

#include <fmt/format.h>

#include "runtime/compile/nvrtc_library.hpp"
#include "support/environment.hpp"
#include "support/text.hpp"

namespace hone::detail {
namespace {

std::vector<std::string> cupti_places() {
  if (const std::string chosen = environment("HONE_CUPTI"); !chosen.empty()) return {chosen};
  std::vector<std::string> folders{""}, places;
  for (const std::string& root : toolkit_roots()) {
    for (const char* below : {"/lib64/", "/lib/", "/extras/CUPTI/lib64/"})
      folders.push_back(root + below);
  }
  // NVIDIA's wheels put it beside NVRTC, or in a folder of its own.
  for (const std::string& folder : split(environment("HONE_NVRTC_PATH"), ':')) {
    if (!folder.empty())
      folders.insert(folders.end(), {folder + "/", folder + "/../../cuda_cupti/lib/"});
  }
  for (const std::string& folder : folders) {
    for (const char* name : {"libcupti.so.13", "libcupti.so.12"}) places.push_back(folder + name);
  }
  return places;
}

void* open_cupti() {
  std::string cause;
  for (const std::string& path : cupti_places()) {
    if (void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL)) return library;
    if (cause.empty()) cause = dlerror();
  }
  throw DeviceError(fmt::format(
      "CUPTI was not found ({}). Install the CUDA Toolkit 12.6 or later, or set HONE_CUPTI to the "
      "path of libcupti.so",
      cause));
}

}  // namespace

const Cupti& Cupti::get() {
  static const Cupti loaded{open_cupti()};
  return loaded;
}

void Cupti::fail(const char* function, int status) const {
  constexpr int busy = 26, not_permitted = 35, not_permitted_in_guest = 40;
  const char* name = nullptr;
  error_name(status, &name);
  const char* advice =
      status == not_permitted || status == not_permitted_in_guest
          ? ". The driver keeps counters for administrators: run as root, give the container "
            "CAP_SYS_ADMIN, or load the driver with NVreg_RestrictProfilingToAdminUsers=0"
      : status == busy ? ". Another profiler, or a monitor such as DCGM, has the counters"
                       : "";
  throw DeviceError(fmt::format("{} gives {}{}", function,
                                name != nullptr ? name : std::to_string(status), advice));
}

}  // namespace hone::detail
