#include "tuner/cli/withdraw.hpp"

#include <algorithm>

#include "hone/dsl/error.hpp"
#include "runtime/launch/fronts.hpp"
#include "runtime/launch/placed_range.hpp"
#include "runtime/store/paths.hpp"
#include "support/warn.hpp"

namespace hone::cli {

void withdraw_wrong(const Case& which, const DeviceInfo& device, const Choice& choice,
                    const LaunchOptions& options, const std::string& fault) {
  const Workload& workload = which.workload;
  const DynamicSpace space = workload.space(which.problem, device);
  const auto is_chosen = [&](const Settings& config) {
    return space.find(config) == space.find(choice.config);
  };
  const auto files = detail::Catalog(workload, options).of_device(device);
  const std::string path =
      detail::tuned_file_path(detail::configs_folder(options.configs), workload.name(), device);

  const auto withdraw_entry = [&] {
    for (const auto& file : files) {
      std::vector<detail::TunedEntry> entries = detail::picks_from(*file, options);
      if (const detail::TunedEntry* own = file->find(which.problem)) entries.push_back(*own);
      for (const detail::TunedEntry& entry : entries) {
        if (entry.problem != which.problem || !is_chosen(entry.best.config)) continue;
        if (entry.found.is_on_given_data()) return false;
        detail::withdraw_entry(path, workload.name(), device, entry, fault);
        return true;
      }
    }
    return false;
  };
  const auto withdraw_from_range = [&] {
    for (const auto& [file, tuned, placed] : detail::stored_ranges(workload, files)) {
      const auto own =
          std::ranges::find_if(tuned->configs, is_chosen, &detail::RangeConfig::config);
      if (own == tuned->configs.end() || tuned->has_withdrawn(*own) ||
          !placed.contains(workload.model().coordinates(which.problem)))
        continue;
      detail::TunedRange marked = *tuned;
      marked.withdrawn.push_back({*own, fault});
      detail::save_range(path, workload.name(), device, marked);
      return true;
    }
    return false;
  };
  try {
    if ((choice.match == Match::exact && withdraw_entry()) ||
        (choice.match == Match::range && withdraw_from_range()))
      detail::warn(options.warn, "the stored config is wrong, and is withdrawn in " + path);
  } catch (const Error& error) {
    detail::warn(
        options.warn,
        std::string("the stored config is wrong, and could not be withdrawn: ") + error.what());
  }
}

}  // namespace hone::cli
