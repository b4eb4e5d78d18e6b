#pragma once

#include <memory>

#include "runtime/store/tuned_file.hpp"

namespace hone::detail {

struct TunedChanges {
  /// Each takes the place of its problem's entry.
  std::vector<TunedEntry> saved;
  /// Each takes the place of the record of the same result, and of any entry that it covers.
  std::vector<WithdrawnEntry> withdrawn;
  /// Whether a saved entry ends the record of the same result, having been verified anew. Records
  /// of other results stay, since a copy of the file may still have those.
  bool clears_records = false;
  /// Those of the saved entries. An older file or driver may have known of no fence, and of no
  /// sub-groups.
  std::vector<DeviceInfo> devices;
  /// Each takes the place of the range that holds the same problems.
  std::vector<TunedRange> ranges;
  /// Each takes the place of its problem's front with the same axes.
  std::vector<TunedFront> fronts;
};

/// A file of tuned configs with its text, keys that this version does not know included. It never
/// changes, and copies are cheap. Each entry keeps its own text, so a change formats only itself.
class TunedDocument {
 public:
  /// Throws UsageError with the path and the cause.
  TunedDocument(const std::string& path, std::string text);
  /// One without entries.
  TunedDocument(const std::string& path, const std::string& workload, const DeviceInfo& device);

  [[nodiscard]] const std::string& text() const { return *text_; }
  [[nodiscard]] const std::shared_ptr<const TunedFile>& file() const { return file_; }

  /// With its entries sorted. Throws UsageError if hone could not read the result.
  [[nodiscard]] TunedDocument with(const TunedChanges& changes) const;

 private:
  struct Parts;

  TunedDocument() = default;

  std::shared_ptr<const std::string> text_;
  std::shared_ptr<const TunedFile> file_;
  std::shared_ptr<const Parts> parts_;
};

}  // namespace hone::detail
