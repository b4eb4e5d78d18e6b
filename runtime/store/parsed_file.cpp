#include "runtime/store/parsed_file.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "dsl/describe/wire.hpp"
#include "runtime/store/paths.hpp"
#include "support/files.hpp"
#include "support/hash.hpp"

namespace hone::detail {
namespace {

constexpr std::size_t least_kept_bytes = 16 << 10;

/// Raise the version when the same text is to give other data.
std::string parsed_header(const std::string& identity, std::string_view bytes) {
  return fmt::format("hone-parsed-configs 1 {} {}\n", identity, hash(bytes));
}

}  // namespace

ParsedFile::ParsedFile(const std::string& path, std::string_view text) {
  if (text.size() >= least_kept_bytes) {
    static const std::string layout = hash(wire_layout<TunedFile>());
    std::error_code ignored;
    cache_path_ = in_cache("parsed/" + hash(std::filesystem::absolute(path, ignored).string()));
    identity_ = (Hasher() << layout << hash(text)).digest();
    const std::string contents = read_file_or_empty(cache_path_);
    const std::string_view bytes = std::string_view(contents).substr(contents.find('\n') + 1);
    if (contents.starts_with(parsed_header(identity_, bytes))) {
      auto kept = std::make_shared<TunedFile>(from_bytes<TunedFile>(bytes));
      kept->path = path;
      file_ = std::move(kept);
      cache_path_.clear();
      return;
    }
  }
  file_ = std::make_shared<const TunedFile>(parse_tuned_file(path, text));
}

void ParsedFile::keep() const {
  if (cache_path_.empty()) return;
  const std::string bytes = to_bytes(*file_);
  write_if_possible(cache_path_, parsed_header(identity_, bytes) + bytes);
}

}  // namespace hone::detail
