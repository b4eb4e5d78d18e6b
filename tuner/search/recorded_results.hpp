#pragma once

// What the records of a Kernel Tuner cache, a T4 file and KTT's results mean.

#include <nlohmann/json.hpp>
#include <set>

#include "tuner/search/recording.hpp"

namespace hone::detail {

// Ordered, so that a config keeps the order of the file's parameters.
using Json = nlohmann::ordered_json;

/// A string, and any other value as it is written. Empty for null.
std::string recorded_text(const Json* value);

/// Null if the object has no such key.
const Json* recorded_member(const Json& object, std::string_view name);

/// Gathers one file's records. Everything throws UsageError with the cause alone.
class RecordedResults {
 public:
  /// Takes a name, or a list of names.
  void add_objectives(const Json& names);

  void add_cached(const Json& record, const std::vector<std::string>& parameters);
  /// Of T4 or of KTT.
  void add_result(const Json& record);

  /// `heading` has what the file says outside its records, which may come after them.
  RecordedFile finish(RecordedFile heading, const Warn& warnings) &&;

 private:
  struct Entry {
    RecordedFile::Record record;
    /// Empty where the record does not say.
    std::string time_unit, objective_unit;
    std::optional<double> objective;
  };

  void add_t4(const Json& record);
  void add_ktt(const Json& record);
  void settle_units(RecordedFile& file);
  /// Returns why they cannot be ranked by the objective, or "".
  std::string rank_by_objective();

  std::vector<Entry> entries_;
  /// An objective that names a time is here as "time".
  std::set<std::string> objectives_;
  std::string kernel_;
};

}  // namespace hone::detail
