#include "runtime/compile/binary_cache.hpp"

#include <fmt/core.h>

#include "runtime/store/embedded.hpp"
#include "runtime/store/paths.hpp"
#include "support/files.hpp"
#include "support/hash.hpp"

namespace hone::detail {
namespace {

/// A driver may crash on a damaged binary, so each carries its checksum.
std::string header(std::string_view image) {
  return fmt::format("hone-binary 1 {}\n", hash(image));
}

}  // namespace

BinaryCache::BinaryCache(const DeviceInfo& device, const std::string& toolchain,
                         const std::string& driver)
    : target_(device.backend == Backend::cuda
                  ? fmt::format("sm_{} {}", device.architecture, toolchain)
                  : fmt::format("{} {} {}", device.name, toolchain, driver)) {}

std::string BinaryCache::path(const KernelSource& source) const {
  return in_cache("binaries/" + (Hasher() << target_ << source_hash(source)).digest());
}

std::string BinaryCache::find(const KernelSource& source) const {
  const std::string contents = read_file_or_empty(path(source));
  std::string image = contents.substr(contents.find('\n') + 1);
  return contents.starts_with(header(image)) ? image : "";
}

void BinaryCache::store(const KernelSource& source, std::string_view image) const {
  write_if_possible(path(source), header(image).append(image));
}

}  // namespace hone::detail
