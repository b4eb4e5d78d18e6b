#pragma once

// Tuned configs as JSON. The readers throw UsageError, naming the key.

#include "runtime/store/json.hpp"
#include "runtime/store/tuned_file.hpp"

namespace hone::detail {

Provenance provenance_of(const Json& found);
TunedEntry entry_of(const Json& object);
WithdrawnEntry withdrawn_of(const Json& object);
/// Its problem, sizes and bytes.
SizeRange bounds_of(const Json& object);
/// Those under the key `objectives`.
std::vector<Axis> axes_at(const Json& object);
TunedFront front_of(const Json& object);
TunedRange range_of(const Json& object);
TunedFile tuned_file_of(const std::string& path, const Json& document);

Json to_json(const Provenance& found);
Json to_json(const TunedEntry& entry);
Json to_json(const SizeRange& range);
Json to_json(const std::vector<Axis>& axes);
Json to_json(const TunedFront& front);
Json to_json(const TunedRange& tuned);
/// A file without entries.
Json new_tuned_json(const std::string& workload, const DeviceInfo& device);

}  // namespace hone::detail
