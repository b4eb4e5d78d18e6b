#include "runtime/compile/nvrtc.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "dsl/hardware/backends.hpp"
#include "runtime/compile/compiling.hpp"
#include "runtime/compile/includes.hpp"
#include "runtime/compile/misuse.hpp"
#include "runtime/compile/standard_headers.hpp"
#include "support/text.hpp"

namespace hone::detail {
namespace {

constexpr std::string_view symbol_header = "hone-kernel ";

std::string target_option(const Nvrtc& library, int architecture) {
  const int nearest = *std::prev(std::ranges::upper_bound(library.known, architecture));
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
    const std::vector<std::string> headers = toolkit_headers(library);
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
  const NvrtcSearch& search = find_nvrtc(architecture);
  if (!search.library) throw CompileError(search.failure());
  const Compiling compiling;
  if (!source.hand_written) return run_nvrtc(*search.library, source, architecture, product, true);
  check_includes(source);
  // The minimal headers compile faster, but lack textures and the device runtime.
  thread_local std::string needs_all;
  try {
    if (source.name != needs_all)
      return run_nvrtc(*search.library, source, architecture, product, true);
  } catch (const CompileError& error) {
    const std::string_view log = error.what();
    if (log.find("ptxas") != std::string_view::npos || !marked_text(log, misuse_mark).empty())
      throw;
  }
  std::string image = run_nvrtc(*search.library, source, architecture, product, false);
  needs_all = source.name;
  return image;
}

}  // namespace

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
