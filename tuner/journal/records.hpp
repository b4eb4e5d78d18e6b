#pragma once

// The records of a journal as JSON. The readers throw UsageError, naming the key.

#include "runtime/store/json.hpp"
#include "tuner/journal/journal.hpp"

namespace hone::detail {

inline constexpr std::string_view journal_format = "hone-journal";
inline constexpr int journal_version = 1;

/// A journal's first line, and the line of a record. Each has its line end.
/// One that is not finite is null, and comes back as NaN.
Json metrics_json(const Settings& metrics);
/// Those under the key `metrics`, if there is one.
Settings metrics_in(const Json& record);
Settings without_time(const Settings& metrics);

std::string journal_header();
std::string journal_line(const char* kind, const std::string& id, const Json& fields);

Json to_json(const Conditions& conditions);
Json to_json(const Trial& trial);
Json to_json(const Peaks& peaks);
Json to_json(const FinalRecord& final);
Json to_json(const RangeRecord& range);

Conditions conditions_of(const Json& record);
Trial trial_of(const Json& record);
Peaks peaks_of(const Json& object);
FinalRecord final_of(const Json& record);
RangeRecord range_record_of(const Json& record);

}  // namespace hone::detail
