#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "hone/dsl/workload.hpp"
#include "runtime/store/parsed_file.hpp"

namespace hone::detail {

/// The tuned configs of one workload, from the caller's folder, then the program's embedded ones,
/// then those installed with hone. A file is read once, when it is first needed; one that cannot be
/// read gives a warning and is passed over. So is an entry that an earlier file has withdrawn. Safe
/// to use from many threads.
class Catalog {
 public:
  using Files = std::vector<std::shared_ptr<const TunedFile>>;

  /// A cache must outlive the catalog, and serve no other thread meanwhile.
  Catalog(std::string workload, const LaunchOptions& options, TunedFileCache* cache = nullptr);

  /// The installed configs are left out unless the workload is built in: a user's may have its
  /// name.
  Catalog(const Workload& workload, LaunchOptions options, TunedFileCache* cache = nullptr);

  /// The files for this model of device.
  Files of_device(const DeviceInfo& device);
  Files all();
  /// The files and folders that have been passed over so far, each with a message that names it.
  std::map<std::string, std::string> unreadable();
  /// Spares later processes the parsing of what has been read. A launch does this, and no lookup.
  void keep_parsed();

  /// Whether `of_device` finds a file of `all`. It does not find one that has been renamed.
  static bool has_its_name(const TunedFile& file);

 private:
  struct Source {
    std::string path;
    /// Null for a file on disk.
    std::string_view embedded;
  };

  std::vector<Source> sources(const std::string& only_name);
  std::shared_ptr<const TunedFile> load(const Source& source);
  Files read(const std::vector<Source>& sources);
  void pass_over(const std::string& path, const std::string& message);

  std::string workload_;
  LaunchOptions options_;
  TunedFileCache* cache_;
  std::vector<std::string> folders_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const TunedFile>> files_;
  std::map<std::string, Files> lists_;
  std::map<std::string, std::string> unreadable_;
  std::vector<ParsedFile> not_kept_;
};

}  // namespace hone::detail
