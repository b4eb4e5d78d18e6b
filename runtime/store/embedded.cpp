#include "runtime/store/embedded.hpp"

#include <mutex>

#include "dsl/hardware/backends.hpp"

namespace hone::detail {
namespace {

struct Registry {
  std::mutex mutex;
  std::vector<EmbeddedConfigs> configs;
  std::vector<EmbeddedKernel> kernels;
};

Registry& registry() {
  static Registry instance;
  return instance;
}

}  // namespace

bool embed(std::span<const EmbeddedConfigs> configs, std::span<const EmbeddedKernel> kernels) {
  Registry& all = registry();
  const std::scoped_lock lock(all.mutex);
  all.configs.insert(all.configs.end(), configs.begin(), configs.end());
  all.kernels.insert(all.kernels.end(), kernels.begin(), kernels.end());
  return true;
}

std::vector<EmbeddedConfigs> embedded_configs(std::string_view workload) {
  const std::scoped_lock lock(registry().mutex);
  std::vector<EmbeddedConfigs> found;
  for (const EmbeddedConfigs& file : registry().configs) {
    if (file.workload == workload) found.push_back(file);
  }
  return found;
}

std::string_view embedded_image(const KernelSource& source, const DeviceInfo& device) {
  if (!traits_of(device.backend).compiles_for_architecture) return {};
  const std::string wanted = source.fingerprint();
  const std::scoped_lock lock(registry().mutex);
  const EmbeddedKernel* best = nullptr;
  for (const EmbeddedKernel& kernel : registry().kernels) {
    // A CUBIN also runs on later minor versions of its architecture.
    const bool runs = kernel.architecture / 10 == device.architecture / 10 &&
                      kernel.architecture <= device.architecture;
    if (runs && kernel.source_hash == wanted &&
        (best == nullptr || kernel.architecture > best->architecture)) {
      best = &kernel;
    }
  }
  return best != nullptr ? best->image : std::string_view();
}

}  // namespace hone::detail
