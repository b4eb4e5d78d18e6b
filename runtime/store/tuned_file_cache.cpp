#include "runtime/store/tuned_file_cache.hpp"

#include <fmt/format.h>

#include "runtime/store/json.hpp"
#include "support/file_lock.hpp"

namespace hone::detail {

std::optional<TunedDocument> TunedFileCache::read(const std::string& path) {
  std::optional<std::string> text = read_to_update(path, max_json_file_bytes);
  if (!text) return std::nullopt;
  const auto known = documents_.find(path);
  if (known != documents_.end() && known->second.text() == *text) return known->second;
  return documents_.insert_or_assign(path, TunedDocument(path, std::move(*text))).first->second;
}

TunedDocument TunedFileCache::read_to_change(const std::string& path, const std::string& workload,
                                             const DeviceInfo& device) {
  try {
    const std::optional<TunedDocument> document = read(path);
    if (!document) return {path, workload, device};
    const TunedFile& file = *document->file();
    if (file.workload == workload && same_model(file.device, device)) return *document;
    throw UsageError(fmt::format("{}: holds {} on {}", path, file.workload, file.device.name));
  } catch (const UsageError& error) {
    throw UsageError(fmt::format(
        "{}. It is left as it is: mend it, move it, or save to another folder", error.what()));
  }
}

void TunedFileCache::change(const std::string& path, const std::string& workload,
                            const DeviceInfo& device,
                            const std::function<TunedDocument(const TunedDocument&)>& changed) {
  const FileLock lock(path);
  const TunedDocument before = read_to_change(path, workload, device);
  TunedDocument after = changed(before);
  if (after.text() != before.text()) replace_file(path, after.text());
  documents_.insert_or_assign(path, std::move(after));
}

}  // namespace hone::detail
