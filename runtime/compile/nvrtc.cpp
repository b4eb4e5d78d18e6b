#include "runtime/compile/nvrtc.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <atomic>
#include <filesystem>

#include "dsl/hardware/backends.hpp"
#include "runtime/compile/includes.hpp"
#include "runtime/compile/misuse.hpp"
#include "runtime/compile/shared_library.hpp"
#include "runtime/compile/standard_headers.hpp"
#include "runtime/store/paths.hpp"
#include "support/environment.hpp"
#include "support/files.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace hone::detail {
namespace {

struct Nvrtc {
  using Program = void*;
  template <class... Arguments>
  using Call = Symbol<int(Arguments...)>;

  void* library;
  Call<int*, int*> version{library, "nvrtcVersion"};
  Symbol<const char*(int)> error_text{library, "nvrtcGetErrorString"};
  Call<int*> architecture_count{library, "nvrtcGetNumSupportedArchs"};
  Call<int*> architectures{library, "nvrtcGetSupportedArchs"};
  Call<Program*, const char*, const char*, int, const char* const*, const char* const*> create{
      library, "nvrtcCreateProgram"};
  Call<Program*> destroy{library, "nvrtcDestroyProgram"};
  Call<Program, int, const char* const*> compile{library, "nvrtcCompileProgram"};
  Call<Program, std::size_t*> log_size{library, "nvrtcGetProgramLogSize"};
  Call<Program, char*> log{library, "nvrtcGetProgramLog"};
  Call<Program, std::size_t*> cubin_size{library, "nvrtcGetCUBINSize"};
  Call<Program, char*> cubin{library, "nvrtcGetCUBIN"};
  Call<Program, std::size_t*> ptx_size{library, "nvrtcGetPTXSize"};
  Call<Program, char*> ptx{library, "nvrtcGetPTX"};
  Call<Program, const char*> add_name{library, "nvrtcAddNameExpression"};
  Call<Program, const char*, const char**> lowered_name{library, "nvrtcGetLoweredName"};
  std::pair<int, int> release{};
  std::string path{};
};

constexpr std::string_view symbol_header = "hone-kernel ";

std::atomic<bool> is_loaded = false;

std::vector<std::string> toolkit_roots() {
  std::vector<std::string> roots{environment("CUDA_HOME"), environment("CUDA_PATH"),
                                 "/usr/local/cuda"};
  std::erase(roots, "");
  return roots;
}

std::vector<std::string> candidates() {
  if (const std::string chosen = environment("HONE_NVRTC"); !chosen.empty()) return {chosen};
  std::vector<std::string> folders{""};
  for (const std::string& root : toolkit_roots())
    folders.insert(folders.end(), {root + "/lib64/", root + "/lib/"});
  std::vector<std::string> paths;
  for (const std::string& folder : folders) {
    for (const char* name : {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so"}) {
      paths.push_back(folder + name);
    }
  }
  return paths;
}

const Nvrtc* load() {
  for (const std::string& path : candidates()) {
    void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (library == nullptr) continue;
    static Nvrtc loaded{library};
    loaded.version(&loaded.release.first, &loaded.release.second);
    if (Dl_info found{}; dladdr(dlsym(library, "nvrtcVersion"), &found) != 0) {
      loaded.path = found.dli_fname;
    }
    // NVRTC opens this by its bare name, which finds it off the search path only if it is loaded.
    const std::string builtins = fmt::format("{}libnvrtc-builtins.so.{}.{}",
                                             loaded.path.substr(0, loaded.path.rfind('/') + 1),
                                             loaded.release.first, loaded.release.second);
    dlopen(builtins.c_str(), RTLD_LAZY | RTLD_LOCAL);
    is_loaded = true;
    return &loaded;
  }
  return nullptr;
}

const Nvrtc* nvrtc() {
  static const Nvrtc* const library = load();
  return library;
}

std::string stamp(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return "missing";
  return fmt::format("{} {}", status.st_size, status.st_mtime);
}

/// Named for all that decides which library is found.
std::string note_path() {
  Hasher hasher;
  hasher << environment("LD_LIBRARY_PATH") << stamp("/etc/ld.so.cache") << join(candidates());
  return in_cache("nvrtc/" + hasher.digest());
}

std::string version_of(const Nvrtc& library) {
  return fmt::format("NVRTC {}.{}", library.release.first, library.release.second);
}

std::string target_option(const Nvrtc& library, int architecture) {
  int count = 0;
  library.architecture_count(&count);
  std::vector<int> known(count);
  library.architectures(known.data());
  const auto newer = std::ranges::upper_bound(known, architecture);
  if (newer == known.begin()) {
    throw CompileError(fmt::format("{} cannot compile for sm_{}; it knows sm_{}",
                                   version_of(library), architecture,
                                   join(known, [](int a) { return std::to_string(a); }, ", sm_")));
  }
  const int nearest = *std::prev(newer);
  return nearest == architecture
             ? fmt::format("--gpu-architecture=sm_{}{}", nearest, target_suffix(nearest))
             : fmt::format("--gpu-architecture=compute_{}", nearest);
}

/// Those of the toolkit or the Python package that the library came with. Such a package may lack
/// CUB and its like, so an installed toolkit's follow.
std::vector<std::string> toolkit_headers(const Nvrtc& library) {
  std::error_code ignored;
  const auto own = std::filesystem::canonical(library.path, ignored).parent_path().parent_path();
  std::vector<std::filesystem::path> wanted{own / "include", own / "include/cccl",
                                            own / "../cuda_runtime/include",
                                            own / "../cuda_cccl/include"};
  const auto has_cub = [&](const auto& folder) { return is_directory(folder / "cub", ignored); };
  for (const std::filesystem::path root : toolkit_roots()) {
    if (std::ranges::none_of(wanted, has_cub))
      wanted.insert(wanted.end(), {root / "include", root / "include/cccl"});
  }
  std::vector<std::string> folders;
  for (const auto& folder : wanted) {
    if (is_directory(folder, ignored)) folders.push_back(folder);
  }
  return folders;
}

bool names_architecture(const KernelSource& source) {
  return std::ranges::any_of(source.options, [](const std::string& option) {
    return option.starts_with("-arch") || option.starts_with("--gpu-architecture");
  });
}

std::vector<std::string> options_for(const Nvrtc& library, const KernelSource& source,
                                     int architecture, bool minimal) {
  std::vector<std::string> options = source.options;
  if (!names_architecture(source)) options.push_back(target_option(library, architecture));
  if (source.hand_written) {
    static const std::vector<std::string> headers = toolkit_headers(library);
    for (const auto* folders : {&source.include_paths, &headers}) {
      for (const std::string& folder : *folders) options.push_back("--include-path=" + folder);
    }
  }
  if (minimal && library.release >= std::pair(12, 4)) options.emplace_back("--minimal");
  // Headers such as cuda.h declare host functions, which NVRTC refuses otherwise.
  if (!minimal) options.emplace_back("--device-as-default-execution-space");
  // Without this, a compile initialises the driver.
  if (library.release >= std::pair(12, 9)) options.emplace_back("--no-cache");
  return options;
}

enum class Product : std::uint8_t { image, ptx, log };

std::string run_nvrtc(const Nvrtc& library, const KernelSource& source, int architecture,
                      Product product, bool minimal) {
  const auto options = options_for(library, source, architecture, minimal);
  std::vector<const char*> flags;
  flags.reserve(options.size());
  for (const std::string& option : options) flags.push_back(option.c_str());

  std::vector<const char*> header_names, header_texts;
  if (source.hand_written && source.text.find("include") != std::string::npos) {
    for (const auto& [name, text] : standard_headers()) {
      // NVRTC would take ours ahead of a file.
      if (has_own_header(source, name)) continue;
      header_names.push_back(name.c_str());
      header_texts.push_back(text.c_str());
    }
  }

  Nvrtc::Program program = nullptr;
  int status = library.create(&program, source.text.c_str(),
                              (source.hand_written ? "program" : source.name + ".cu").c_str(),
                              static_cast<int>(header_names.size()), header_texts.data(),
                              header_names.data());
  const std::shared_ptr<void> owner(program, [&](Nvrtc::Program p) { library.destroy(&p); });
  const auto fetch = [&](const auto& get_size, const auto& get) {
    std::size_t size = 0;
    get_size(program, &size);
    std::string bytes(size, '\0');
    if (size > 0) get(program, bytes.data());
    return bytes;
  };
  if (status == 0 && source.hand_written) status = library.add_name(program, source.name.c_str());
  if (status == 0) status = library.compile(program, static_cast<int>(flags.size()), flags.data());
  if (status != 0) {
    const std::string log = fetch(library.log_size, library.log);
    throw CompileError(fmt::format("{}: {}\n{}", source.name, library.error_text(status),
                                   trim(log.substr(0, log.find('\0')))));
  }
  if (product == Product::log) return fetch(library.log_size, library.log);
  if (product == Product::ptx) return fetch(library.ptx_size, library.ptx);
  std::string image = fetch(library.cubin_size, library.cubin);
  if (image.empty()) image = fetch(library.ptx_size, library.ptx);
  const char* symbol = nullptr;
  if (!source.hand_written || library.lowered_name(program, source.name.c_str(), &symbol) != 0)
    return image;
  return fmt::format("{}{}\n{}", symbol_header, symbol, image);
}

std::string compile_to(Product product, const KernelSource& source, int architecture) {
  if (nvrtc() == nullptr) {
    throw CompileError(
        "NVRTC was not found: install the CUDA Toolkit, 12 or later, or set HONE_NVRTC to the path "
        "of libnvrtc.so");
  }
  if (!source.hand_written) return run_nvrtc(*nvrtc(), source, architecture, product, true);
  check_includes(source);
  // The minimal headers compile faster, but lack textures and the device runtime.
  thread_local std::string needs_all;
  try {
    if (source.name != needs_all) return run_nvrtc(*nvrtc(), source, architecture, product, true);
  } catch (const CompileError& error) {
    const std::string_view log = error.what();
    if (log.find("ptxas") != std::string_view::npos || !marked_text(log, misuse_mark).empty())
      throw;
  }
  std::string image = run_nvrtc(*nvrtc(), source, architecture, product, false);
  needs_all = source.name;
  return image;
}

}  // namespace

std::string nvrtc_version() {
  static const std::string version = [] {
    const auto note = split(read_file_or_empty(note_path()), '\n');
    if (note.size() == 3 && stamp(note[1]) == note[2]) return note[0];
    return nvrtc() != nullptr ? version_of(*nvrtc()) : "";
  }();
  return version;
}

void note_nvrtc_version() {
  static std::atomic<bool> is_noted = false;
  if (!is_loaded || is_noted.exchange(true)) return;
  const std::string& path = nvrtc()->path;
  write_if_possible(note_path(),
                    fmt::format("{}\n{}\n{}", version_of(*nvrtc()), path, stamp(path)));
}

std::string compile_cuda(const KernelSource& source, int architecture) {
  return compile_to(Product::image, source, architecture);
}

std::string compiler_notes(const KernelSource& source, int architecture) {
  std::vector<std::string> lines = split(compile_to(Product::log, source, architecture), '\n');
  std::erase_if(lines,
                [](const std::string& line) { return line.find("(C75") == std::string::npos; });
  return join(lines, "\n");
}

std::string compile_to_ptx(KernelSource source, int architecture) {
  // For a virtual architecture NVRTC stops at PTX.
  if (!names_architecture(source))
    source.options.push_back(
        fmt::format("--gpu-architecture=compute_{}{}", architecture, target_suffix(architecture)));
  std::string text = compile_to(Product::ptx, source, architecture);
  text.resize(std::min(text.find('\0'), text.size()));
  if (!text.empty()) return text;
  throw CompileError(
      fmt::format("{}: NVRTC makes no PTX with {}", source.name, join(source.options, " ")));
}

std::string take_kernel_symbol(std::string_view& image) {
  if (!image.starts_with(symbol_header)) return "";
  const std::string_view line = image.substr(0, image.find('\n'));
  image.remove_prefix(std::min(line.size() + 1, image.size()));
  return std::string(line.substr(symbol_header.size()));
}

std::string variable_symbol(const std::string& name) {
  std::vector<std::string> parts = split(name, ':');
  std::erase(parts, "");
  if (parts.size() == 1) return parts[0];
  // The Itanium C++ ABI's form of a nested name.
  return "_ZN" +
         join(
             parts, [](const std::string& part) { return std::to_string(part.size()) + part; },
             "") +
         "E";
}

}  // namespace hone::detail
