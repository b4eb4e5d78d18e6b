#include "tuner/cluster/transport.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>

#include "hone/dsl/error.hpp"
#include "runtime/store/paths.hpp"
#include "support/environment.hpp"
#include "support/text.hpp"

namespace hone::detail {
namespace {

constexpr const char* ways_without_mpi =
    "or set HONE_MPI=0 to let each work alone, on a --shard of its own";

bool is_above_one(const char* variable) {
  const std::string value = environment(variable);
  return !value.empty() && value != "1";
}

bool is_mpi_wanted() {
  const std::string wanted = environment("HONE_MPI");
  return wanted != "0" && lower(wanted) != "false" && lower(wanted) != "off";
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

// SLURM_PROCID will not do, since a plain batch script has it too.
bool is_mpi_rank() {
  if (!is_mpi_wanted()) return false;
  for (const char* size : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    if (!environment(size).empty()) return is_above_one(size);
  }
  return !environment("PMIX_RANK").empty() && environment("SLURM_STEP_NUM_TASKS") != "1";
}

bool is_later_rank() {
  const std::string rank =
      environment("PMIX_RANK") + environment("PMI_RANK") + environment("OMPI_COMM_WORLD_RANK");
  return is_mpi_rank() && rank.find_first_not_of('0') != std::string::npos;
}

Transport* launcher_transport() {
  if (!is_mpi_rank()) {
    if (!is_mpi_wanted() || !is_above_one("SLURM_STEP_NUM_TASKS")) return nullptr;
    throw UsageError(
        fmt::format("srun has started {} tasks without MPI, and each would do the same work. Use "
                    "`srun --mpi=pmix`, {}",
                    environment("SLURM_STEP_NUM_TASKS"), ways_without_mpi));
  }
  static Transport* const transport = start_mpi();
  if (transport->size > 1) return transport;
  const auto sizes = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
  if (!is_later_rank() && std::ranges::none_of(sizes, is_above_one)) return nullptr;
  throw UsageError(fmt::format(
      "a launcher has started several tasks, but MPI sees each as a job of one rank, so "
      "each would do the same work. The launcher does not go with the MPI that hone was "
      "built with: use that MPI's mpirun, or `srun --mpi=pmix`, {}",
      ways_without_mpi));
}

}  // namespace hone::detail
