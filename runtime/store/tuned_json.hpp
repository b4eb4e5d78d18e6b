#pragma once

// Tuned configs as JSON. The readers throw UsageError, naming the key.

#include "runtime/store/json.hpp"
#include "runtime/store/tuned_file.hpp"

namespace hone::detail {

TunedEntry entry_of(const Json& object);
WithdrawnEntry withdrawn_of(const Json& object);
TunedFile tuned_file_of(const std::string& path, const Json& document);

Json to_json(const TunedEntry& entry);
/// A file without entries.
Json new_tuned_json(const std::string& workload, const DeviceInfo& device);

}  // namespace hone::detail
