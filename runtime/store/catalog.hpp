#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "runtime/store/tuned_file.hpp"

namespace hone::detail {

/// The tuned configs of one workload, from the caller's folder, then the program's embedded ones,
/// then those installed with hone. A file is read once, when it is first needed; one that cannot be
/// read gives a warning and is passed over. Safe to use from many threads.
class Catalog {
 public:
  using Files = std::vector<std::shared_ptr<const TunedFile>>;

  Catalog(std::string workload, const LaunchOptions& options);

  /// The files for this model of device.
  Files of_device(const DeviceInfo& device);
  Files all();

 private:
  struct Source {
    std::string path;
    /// Null for a file on disk.
    std::string_view embedded;
  };

  [[nodiscard]] std::vector<Source> sources(const std::string& only_name) const;
  Files read(const std::vector<Source>& sources);

  std::string workload_;
  LaunchOptions options_;
  std::vector<std::string> folders_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const TunedFile>> files_;
  std::map<std::string, Files> lists_;
};

}  // namespace hone::detail
