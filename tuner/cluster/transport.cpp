#include "tuner/cluster/transport.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include "hone/dsl/error.hpp"
#include "hone/dsl/settings.hpp"
#include "runtime/store/paths.hpp"

namespace hone::detail {
namespace {

constexpr const char* ways_without_mpi =
    "give each task a --shard, or set HONE_MPI=0 to let each work alone";

bool is_above_one(const char* variable) {
  const std::string value = environment(variable);
  return !value.empty() && value != "1";
}

/// SLURM_PROCID will not do, since a plain batch script has it too.
bool is_launched_among_others() {
  for (const char* size : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    if (!environment(size).empty()) return is_above_one(size);
  }
  if (!environment("PMIX_RANK").empty()) return environment("SLURM_STEP_NUM_TASKS") != "1";
  if (!is_above_one("SLURM_STEP_NUM_TASKS")) return false;
  throw UsageError(
      fmt::format("srun has started {} tasks without MPI, and each would do the same work. Use "
                  "`srun --mpi=pmix`, {}",
                  environment("SLURM_STEP_NUM_TASKS"), ways_without_mpi));
}

Transport* start_mpi() {
  const std::string path = mpi_plugin();
  if (path.empty()) {
    throw UsageError(fmt::format(
        "this hone was built without MPI. Build it where MPI is installed, {}", ways_without_mpi));
  }
  // Open MPI's own components look for its symbols.
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL);
  void* entry = library != nullptr ? dlsym(library, transport_entry) : nullptr;
  if (entry == nullptr) throw UsageError(fmt::format("MPI cannot be loaded: {}", dlerror()));
  return reinterpret_cast<Transport* (*)()>(entry)();
}

}  // namespace

Transport* launcher_transport() {
  const std::string wanted = environment("HONE_MPI");
  if (!wanted.empty() && !std::get<bool>(parse_setting("HONE_MPI", wanted, true))) return nullptr;
  if (!is_launched_among_others()) return nullptr;
  static Transport* const transport = start_mpi();
  return transport->size > 1 ? transport : nullptr;
}

}  // namespace hone::detail
