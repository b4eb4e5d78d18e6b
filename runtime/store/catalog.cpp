#include "runtime/store/catalog.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "hone/dsl/error.hpp"
#include "runtime/store/embedded.hpp"
#include "runtime/store/paths.hpp"
#include "support/warn.hpp"

namespace hone::detail {

namespace fs = std::filesystem;

Catalog::Catalog(std::string workload, const LaunchOptions& options)
    : workload_(std::move(workload)), options_(options), folders_{configs_folder(options.configs)} {
  const std::string installed = options.installed_configs ? installed_configs_folder() : "";
  if (std::error_code ignored;
      !installed.empty() && !fs::equivalent(installed, folders_[0], ignored)) {
    folders_.push_back(installed);
  }
}

std::vector<Catalog::Source> Catalog::sources(const std::string& only_name) const {
  std::vector<Source> found;
  for (const std::string& root : folders_) {
    const fs::path folder = fs::path(root) / path_component(workload_);
    std::vector<std::string> paths;
    if (only_name.empty()) {
      std::error_code ignored;
      for (const auto& entry : fs::directory_iterator(folder, ignored)) {
        if (entry.path().extension() == ".json") paths.push_back(entry.path());
      }
      std::ranges::sort(paths);
    } else {
      paths.push_back(folder / only_name);
    }
    for (std::string& path : paths) found.push_back({std::move(path), {}});
    if (&root != &folders_.front()) continue;
    for (const EmbeddedConfigs& file : embedded_configs(workload_)) {
      if (only_name.empty() || file.file == only_name) {
        found.push_back({fmt::format("embedded {} #{}", file.file, found.size()), file.json});
      }
    }
  }
  return found;
}

Catalog::Files Catalog::read(const std::vector<Source>& sources) {
  Files result;
  for (const Source& source : sources) {
    const auto [entry, is_new] = files_.try_emplace(source.path);
    try {
      if (is_new) {
        auto file = source.embedded.data() != nullptr
                        ? parse_tuned_file(source.path, source.embedded)
                        : read_tuned_file(source.path);
        if (file && file->workload != workload_) {
          throw UsageError(fmt::format("{}: holds the workload '{}'", source.path, file->workload));
        }
        if (file) entry->second = std::make_shared<const TunedFile>(std::move(*file));
      }
    } catch (const UsageError& error) {
      warn(options_.warn, fmt::format("{}; the file is passed over", error.what()));
    }
    if (entry->second) result.push_back(entry->second);
  }
  return result;
}

Catalog::Files Catalog::of_device(const DeviceInfo& device) {
  const std::string name = device_slug(device) + ".json";
  const std::scoped_lock lock(mutex_);
  if (!lists_.contains(name)) lists_[name] = read(sources(name));
  Files files = lists_[name];
  std::erase_if(files, [&](const auto& file) { return !same_model(file->device, device); });
  return files;
}

Catalog::Files Catalog::all() {
  const std::scoped_lock lock(mutex_);
  if (!lists_.contains("")) lists_[""] = read(sources(""));
  return lists_[""];
}

}  // namespace hone::detail
