#include "runtime/compile/binary_cache.hpp"

#include <fmt/format.h>

#include "dsl/hardware/backends.hpp"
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

BinaryCache::BinaryCache(const Target& target)
    : target_(traits_of(target.device.backend).compiles_for_architecture
                  ? fmt::format("sm_{} {}", target.device.architecture, target.toolchain)
                  : fmt::format("{} {} {}", target.device.name, target.toolchain, target.driver)) {}

std::string BinaryCache::path(const KernelSource& source) const {
  return in_cache("binaries/" + (Hasher() << target_ << source.fingerprint()).digest());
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
