#include "runtime/compile/nvrtc_library.hpp"

#include <fmt/format.h>
#include <glob.h>
#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "runtime/store/paths.hpp"
#include "support/environment.hpp"
#include "support/files.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace hone::detail {
namespace {

using Release = std::pair<int, int>;

constexpr int oldest_nvrtc = 12;

struct NvrtcPlace {
  /// A bare name is for the dynamic linker to find.
  std::string path;
  std::string origin;
};

std::string stamp(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return "";
  return fmt::format("{} {}", status.st_size, status.st_mtime);
}

/// The latest first.
std::vector<std::string> versioned_toolkits() {
  glob_t found{};
  glob("/usr/local/cuda-*", 0, nullptr, &found);
  std::vector<std::string> roots(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  std::ranges::reverse(roots);
  return roots;
}

/// The user's choices first.
std::vector<NvrtcPlace> nvrtc_places() {
  if (const std::string chosen = environment("HONE_NVRTC"); !chosen.empty())
    return {{chosen, "HONE_NVRTC"}};
  std::vector<NvrtcPlace> places;
  const auto look_in = [&](const std::string& folder, const std::string& origin) {
    for (const char* name : {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so"}) {
      const std::string path = folder.empty() ? name : folder + "/" + name;
      if (folder.empty() || !stamp(path).empty()) places.push_back({path, origin});
    }
  };
  const auto look_below = [&](const std::string& root, const std::string& origin) {
    if (root.empty()) return;
    for (const char* folder : {"/lib64", "/lib"}) look_in(root + folder, origin);
  };
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"})
    look_below(environment(variable), variable);
  for (const std::string& folder : split(environment("HONE_NVRTC_PATH"), ':')) {
    if (!folder.empty()) look_in(folder, "HONE_NVRTC_PATH");
  }
  look_in("", "the linker's search path");
  look_below("/usr/local/cuda", "the default CUDA Toolkit");
  for (const std::string& root : versioned_toolkits()) look_below(root, "a CUDA Toolkit");
  look_below(in_cache("nvrtc-package/nvidia/cuda_nvrtc"), "scripts/install-nvrtc.sh");
  return places;
}

/// The latest CUDA that the driver runs. Asking does not initialise it. Without a driver, the code
/// is for another machine.
std::optional<Release> driver_release() {
  static const std::optional<Release> release = []() -> std::optional<Release> {
    void* library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
    void* ask = library != nullptr ? dlsym(library, "cuDriverGetVersion") : nullptr;
    int version = 0;
    if (ask == nullptr || reinterpret_cast<int (*)(int*)>(ask)(&version) != 0) return std::nullopt;
    return Release(version / 1000, version % 1000 / 10);
  }();
  return release;
}

/// Throws DeviceError if it lacks a function.
Nvrtc described(void* handle) {
  Nvrtc library{handle};
  library.version(&library.release.first, &library.release.second);
  if (Dl_info found{}; dladdr(dlsym(handle, "nvrtcVersion"), &found) != 0)
    library.path = found.dli_fname;
  int count = 0;
  library.architecture_count(&count);
  library.known.resize(count);
  library.architectures(library.known.data());
  return library;
}

/// From the best down.
enum class NvrtcFit : std::uint8_t { knows_it, makes_ptx, for_another_driver, none };

/// With the reason, unless it serves here. A driver takes the machine code of any NVRTC of its own
/// major version, but no PTX that is later than itself.
std::pair<NvrtcFit, std::string> fit_of(const Nvrtc& library, int architecture) {
  using enum NvrtcFit;
  if (library.release.first < oldest_nvrtc)
    return {none, fmt::format("is older than {}", oldest_nvrtc)};
  if (library.known.empty() || architecture < library.known.front())
    return {none, fmt::format("does not know sm_{}", architecture)};
  const Release driver = driver_release().value_or(library.release);
  if (library.release.first > driver.first)
    return {for_another_driver, fmt::format("needs a driver for CUDA {}", library.release.first)};
  if (std::ranges::binary_search(library.known, architecture)) return {knows_it, ""};
  if (library.release <= driver) return {makes_ptx, ""};
  return {for_another_driver,
          fmt::format("does not know sm_{}, and its PTX is too new for the driver", architecture)};
}

void explain_failure(NvrtcSearch& search, int architecture, bool has_loaded_any) {
  const auto driver = driver_release();
  const std::string what =
      !has_loaded_any ? "NVRTC was not found"
                      : fmt::format("no NVRTC suits sm_{}{}", architecture,
                                    driver ? fmt::format(" and the driver, which is for CUDA {}.{}",
                                                         driver->first, driver->second)
                                           : "");
  search.advice =
      environment("HONE_NVRTC").empty()
          ? "Run hone's scripts/install-nvrtc.sh, install the CUDA Toolkit, or set HONE_NVRTC to "
            "the path of libnvrtc.so. `--device opencl` needs none"
          : "HONE_NVRTC names that one: correct it, or unset it to let hone search";
  search.cause = fmt::format("{}:\n  {}", what, join(search.passed_over, "\n  "));
}

NvrtcSearch search_for(int architecture) {
  NvrtcSearch search;
  NvrtcFit best = NvrtcFit::none;
  std::string best_path;
  std::set<std::string> seen;
  for (const auto& [path, origin] : nvrtc_places()) {
    void* handle = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (handle == nullptr) {
      search.passed_over.emplace_back(dlerror());
      continue;
    }
    try {
      const Nvrtc library = described(handle);
      const auto [fit, reason] = fit_of(library, architecture);
      if (fit < best) best = fit, best_path = library.path, search.origin = origin;
      if (fit == NvrtcFit::knows_it) break;
      if (seen.insert(library.title() + stamp(library.path)).second && !reason.empty())
        search.passed_over.push_back(
            fmt::format("{}: {} {}", library.path, library.title(), reason));
    } catch (const DeviceError& error) {
      seen.insert(path);
      search.passed_over.push_back(fmt::format("{}: {}", path, error.what()));
    }
    // Else the linker would hand it out again for another of that name.
    dlclose(handle);
  }
  if (best > NvrtcFit::makes_ptx) explain_failure(search, architecture, !seen.empty());
  if (best == NvrtcFit::none) return search;
  search.library.emplace(described(dlopen(best_path.c_str(), RTLD_LAZY | RTLD_LOCAL)));
  // NVRTC opens this by its bare name, which finds it off the search path only if it is loaded.
  const std::string& path = search.library->path;
  const auto [major, minor] = search.library->release;
  dlopen(
      fmt::format("{}libnvrtc-builtins.so.{}.{}", path.substr(0, path.rfind('/') + 1), major, minor)
          .c_str(),
      RTLD_LAZY | RTLD_LOCAL);
  return search;
}

/// What this process knows, by architecture. It is never destroyed, since a static destructor may
/// launch.
struct KnownNvrtcs {
  std::recursive_mutex mutex;
  std::map<int, NvrtcSearch> searches;
  std::map<int, std::string> versions;
  std::set<int> noted;
};

KnownNvrtcs& known_nvrtcs() {
  static auto& known = *new KnownNvrtcs;
  return known;
}

/// Named for all that decides which library is found.
std::string note_path(int architecture) {
  const auto [major, minor] = driver_release().value_or(Release());
  Hasher hasher;
  hasher << fmt::format("{} {}.{}", architecture, major, minor) << environment("LD_LIBRARY_PATH")
         << stamp("/etc/ld.so.cache");
  for (const NvrtcPlace& place : nvrtc_places()) hasher << place.path << stamp(place.path);
  return in_cache("nvrtc/" + hasher.digest());
}

}  // namespace

std::string Nvrtc::title() const {
  return fmt::format("NVRTC {}.{}", release.first, release.second);
}

const NvrtcSearch& find_nvrtc(int architecture) {
  KnownNvrtcs& known = known_nvrtcs();
  const std::scoped_lock lock(known.mutex);
  if (!known.searches.contains(architecture))
    known.searches.emplace(architecture, search_for(architecture));
  return known.searches.at(architecture);
}

std::string nvrtc_version(int architecture) {
  KnownNvrtcs& known = known_nvrtcs();
  const std::scoped_lock lock(known.mutex);
  const auto [entry, is_new] = known.versions.try_emplace(architecture);
  if (!is_new) return entry->second;
  const auto note = split(read_file_or_empty(note_path(architecture)), '\n');
  if (note.size() == 3 && !note[2].empty() && stamp(note[1]) == note[2])
    return entry->second = note[0];
  const NvrtcSearch& search = find_nvrtc(architecture);
  return entry->second = search.failure().empty() ? search.library->title() : "";
}

void note_nvrtc_version(int architecture) {
  KnownNvrtcs& known = known_nvrtcs();
  const std::scoped_lock lock(known.mutex);
  const auto found = known.searches.find(architecture);
  if (found == known.searches.end() || !known.noted.insert(architecture).second) return;
  if (const auto& library = found->second.library; found->second.cause.empty()) {
    write_if_possible(note_path(architecture), fmt::format("{}\n{}\n{}", library->title(),
                                                           library->path, stamp(library->path)));
  }
}

std::vector<std::string> toolkit_roots() {
  std::vector<std::string> roots{environment("CUDA_HOME"), environment("CUDA_PATH"),
                                 "/usr/local/cuda"};
  std::erase(roots, "");
  return roots;
}

}  // namespace hone::detail
