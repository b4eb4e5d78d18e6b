#include "runtime/store/catalog.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "hone/dsl/error.hpp"
#include "runtime/store/embedded.hpp"
#include "runtime/store/json.hpp"
#include "runtime/store/paths.hpp"
#include "runtime/store/tuned_file_cache.hpp"
#include "support/files.hpp"
#include "support/warn.hpp"

namespace hone::detail {

namespace fs = std::filesystem;

namespace {

/// An installed or embedded entry cannot be changed, so an earlier file's record withdraws it.
std::shared_ptr<const TunedFile> without_withdrawn(std::shared_ptr<const TunedFile> file,
                                                   Catalog::Files records) {
  records.push_back(file);
  for (const auto& other : records) {
    if (other->withdrawn.empty() || !same_model(other->device, file->device)) continue;
    TunedFile rest = *file;
    std::erase_if(rest.entries,
                  [&](const TunedEntry& entry) { return other->withdrawal_of(entry) != nullptr; });
    for (TunedEntry& entry : rest.entries) {
      if (entry.general && other->withdrawal_of(entry.of_general()) != nullptr)
        entry.general.reset();
    }
    for (TunedFront& front : rest.fronts) {
      std::erase_if(front.points, [&](const TunedFront::Point& point) {
        return other->withdrawal_of(front.entry_of(point)) != nullptr;
      });
    }
    std::erase_if(rest.fronts, [](const TunedFront& front) { return front.points.empty(); });
    file = std::make_shared<const TunedFile>(std::move(rest));
  }
  return file;
}

LaunchOptions for_workload(const Workload& workload, LaunchOptions options) {
  options.installed_configs &= workload.model().origin != Origin::user;
  return options;
}

}  // namespace

Catalog::Catalog(std::string workload, const LaunchOptions& options, TunedFileCache* cache)
    : workload_(std::move(workload)),
      options_(options),
      cache_(cache),
      folders_{configs_folder(options.configs)} {
  const std::string installed = options.installed_configs ? installed_configs_folder() : "";
  if (std::error_code ignored;
      !installed.empty() && !fs::equivalent(installed, folders_[0], ignored)) {
    folders_.push_back(installed);
  }
}

Catalog::Catalog(const Workload& workload, LaunchOptions options, TunedFileCache* cache)
    : Catalog(workload.name(), for_workload(workload, std::move(options)), cache) {}

std::vector<Catalog::Source> Catalog::sources(const std::string& only_name) {
  std::vector<Source> found;
  for (const std::string& root : folders_) {
    const fs::path folder = fs::path(root) / path_component(workload_);
    std::vector<std::string> paths;
    if (only_name.empty()) {
      std::error_code error;
      for (const auto& entry : fs::directory_iterator(folder, error)) {
        if (entry.path().extension() == ".json") paths.push_back(entry.path());
      }
      if (error && error != std::errc::no_such_file_or_directory &&
          error != std::errc::not_a_directory)
        pass_over(folder, fmt::format("{}: cannot be read: {}", folder.string(), error.message()));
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

std::shared_ptr<const TunedFile> Catalog::load(const Source& source) {
  if (source.embedded.data() != nullptr)
    return std::make_shared<const TunedFile>(parse_tuned_file(source.path, source.embedded));
  if (cache_ != nullptr) {
    const auto document = cache_->read(source.path);
    return document ? document->file() : nullptr;
  }
  const auto text = read_to_update(source.path, max_json_file_bytes);
  return text ? not_kept_.emplace_back(source.path, *text).file() : nullptr;
}

void Catalog::keep_parsed() {
  const std::scoped_lock lock(mutex_);
  for (const ParsedFile& file : std::exchange(not_kept_, {})) file.keep();
}

void Catalog::pass_over(const std::string& path, const std::string& message) {
  unreadable_[path] = message;
  warn(options_.warn, message + "; the file is passed over");
}

Catalog::Files Catalog::read(const std::vector<Source>& sources) {
  Files result;
  for (const Source& source : sources) {
    const auto [entry, is_new] = files_.try_emplace(source.path);
    try {
      if (is_new) {
        auto file = load(source);
        if (file && file->workload != workload_) {
          throw UsageError(fmt::format("{}: holds the workload '{}'", source.path, file->workload));
        }
        entry->second = std::move(file);
      }
    } catch (const UsageError& error) {
      pass_over(source.path, error.what());
    }
    if (entry->second) result.push_back(without_withdrawn(entry->second, result));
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

std::map<std::string, std::string> Catalog::unreadable() {
  const std::scoped_lock lock(mutex_);
  return unreadable_;
}

bool Catalog::has_its_name(const TunedFile& file) {
  const std::string name = device_slug(file.device) + ".json";
  return file.path.ends_with("/" + name) || file.path.starts_with("embedded " + name);
}

}  // namespace hone::detail
