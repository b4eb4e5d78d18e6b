#pragma once

// The arguments of one launch, as a file. docs/formats.md describes it.

#include <functional>

#include "hone/detail/plan_data.hpp"
#include "hone/dsl/settings.hpp"
#include "support/files.hpp"

namespace hone::detail {

inline constexpr std::string_view capture_extension = ".capture";

/// The same for every launch of a problem.
std::string capture_name(const std::string& workload, const Settings& problem);

/// `contents` has the bytes of each argument that is read. Throws Error.
void write_capture(const std::string& path, const std::string& workload, const Settings& problem,
                   std::span<const Slot> slots, std::span<const std::vector<std::byte>> contents);

/// Whatever it throws is a UsageError with the path and the cause.
class CaptureFile {
 public:
  /// Reads the header alone.
  explicit CaptureFile(std::string path);

  std::string workload;
  Settings problem;

  /// Fills the room of each argument that is read. They must be the ones that were saved.
  void read(std::span<const Slot> slots,
            const std::function<std::span<std::byte>(std::size_t slot)>& room) const;

 private:
  void read_header(const Descriptor& file);

  std::string path_, hash_;
  /// Each as "x: 1024 f32".
  std::vector<std::string> arguments_;
  std::int64_t data_start_ = 0;
};

}  // namespace hone::detail
