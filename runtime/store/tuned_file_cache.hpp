#pragma once

#include <functional>
#include <map>

#include "runtime/store/tuned_document.hpp"

namespace hone::detail {

/// Reads and changes files of tuned configs, and parses one only if its text is not what it last
/// read or wrote. So a sweep does not parse, for each problem, the entries of all before it.
class TunedFileCache {
 public:
  /// The file as it is now, or nothing if there is none. Throws UsageError with the path.
  std::optional<TunedDocument> read(const std::string& path);

  /// As `read`, but a file that is missing is a new one, and one of another workload or device is
  /// refused.
  TunedDocument read_to_change(const std::string& path, const std::string& workload,
                               const DeviceInfo& device);

  /// Under the file's lock, replaces it with what `changed` makes of it.
  void change(const std::string& path, const std::string& workload, const DeviceInfo& device,
              const std::function<TunedDocument(const TunedDocument&)>& changed);

 private:
  std::map<std::string, TunedDocument> documents_;
};

}  // namespace hone::detail
