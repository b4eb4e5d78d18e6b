#pragma once

// Where hone keeps and finds things.

#include <string>

namespace hone::detail {

/// A path in the cache folder, or "" if the environment names no such folder.
std::string in_cache(const std::string& relative);

/// `given`, or else HONE_CONFIGS, or else "tuned_configs".
std::string configs_folder(const std::string& given);

/// The configs that came with hone, or "" if they are not to be found.
std::string installed_configs_folder();

/// The path of hone-worker. Throws Error, with the places that were tried, if there is none.
std::string worker_program();

/// The path of the library through which hone uses MPI, or "" if hone was built without MPI.
std::string mpi_plugin();

}  // namespace hone::detail
