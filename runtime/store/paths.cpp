#include "runtime/store/paths.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>

#include "hone/detail/binder.hpp"
#include "hone/dsl/error.hpp"
#include "hone/dynamic.hpp"
#include "support/environment.hpp"
#include "support/text.hpp"

namespace hone::detail {

namespace fs = std::filesystem;

namespace {

const char* install_prefix = nullptr;

std::string& home() {
  // A static destructor may still look for configs.
  static auto& folder = *new std::string;
  return folder;
}

fs::path program_folder() {
  std::error_code ignored;
  return fs::read_symlink("/proc/self/exe", ignored).parent_path();
}

/// The places of something that hone installs: beside the running program, in the tree that the
/// program was built against, in hone's own build, and where that build was set to install.
std::vector<std::string> places(const char* installed, const char* built) {
  if (!home().empty()) return {fs::path(home()) / installed};
  std::vector<std::string> paths{program_folder().parent_path() / installed};
  if (install_prefix != nullptr) paths.push_back(fs::path(install_prefix) / installed);
  paths.insert(paths.end(), {built, fs::path(HONE_DEFAULT_PREFIX) / installed});
  return paths;
}

}  // namespace

bool set_install_prefix(const char* prefix) {
  install_prefix = prefix;
  return true;
}

std::string in_cache(const std::string& relative) {
  for (const auto& [variable, below] : {std::pair("HONE_CACHE_DIR", "/"),
                                        {"XDG_CACHE_HOME", "/hone/"},
                                        {"HOME", "/.cache/hone/"}}) {
    if (std::string root = environment(variable); !root.empty()) {
      return root.append(below).append(relative);
    }
  }
  return "";
}

std::string configs_folder(const std::string& given) {
  const std::string folder = given.empty() ? environment("HONE_CONFIGS") : given;
  return folder.empty() ? "tuned_configs" : folder;
}

std::string installed_configs_folder() {
  for (const std::string& folder : places(HONE_INSTALLED_CONFIGS, HONE_BUILT_CONFIGS)) {
    if (std::error_code ignored; fs::is_directory(folder, ignored)) return folder;
  }
  return "";
}

std::string mpi_plugin() {
  std::vector<std::string> paths = places(HONE_INSTALLED_MPI, HONE_BUILT_MPI);
  paths.insert(paths.begin(), program_folder() / fs::path(HONE_BUILT_MPI).filename());
  const auto found = std::ranges::find_if(
      paths, [](const std::string& path) { return access(path.c_str(), R_OK) == 0; });
  return found != paths.end() ? *found : "";
}

std::string worker_program() {
  std::vector<std::string> paths = places(HONE_INSTALLED_WORKER, HONE_BUILT_WORKER);
  if (home().empty()) paths.insert(paths.begin(), program_folder() / "hone-worker");
  if (const std::string chosen = environment("HONE_WORKER"); !chosen.empty()) paths = {chosen};
  for (const std::string& path : paths) {
    if (access(path.c_str(), X_OK) == 0) return path;
  }
  throw Error(fmt::format("hone-worker was not found; set HONE_WORKER to its path. Tried: {}",
                          join(paths)));
}

}  // namespace hone::detail

void hone::dynamic::set_home(const std::string& folder) { detail::home() = folder; }
