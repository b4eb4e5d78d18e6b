#pragma once

// Reading and replacing whole files. support/output_file.hpp says how a file is written.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace hone::detail {

/// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int descriptor = -1) : descriptor_(descriptor) {}
  Descriptor(Descriptor&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~Descriptor();

  [[nodiscard]] int get() const { return descriptor_; }
  explicit operator bool() const { return descriptor_ >= 0; }

 private:
  int descriptor_;
};

/// Whether both are open, and on one file.
bool same_file(const Descriptor& a, const Descriptor& b);

/// The text of errno.
std::string system_error_text();

/// Nothing if there is no such file. Throws UsageError if it cannot be read or is too large.
std::optional<std::string> read_file(const std::string& path, std::int64_t max_bytes);

/// Up to `size` bytes from the offset on. Throws UsageError with the path.
std::string read_part(const Descriptor& file, const std::string& path, std::int64_t offset,
                      std::int64_t size);

/// As read_file, but a missing file is an error too.
std::string read_existing_file(const std::string& path, std::int64_t max_bytes);

/// As read_file, for a file that is about to be written. A pipe or a device counts as none.
std::optional<std::string> read_to_update(const std::string& path, std::int64_t max_bytes);

/// Throws UsageError if a file of that size would be above the limit of its reader.
void check_size(const std::string& path, std::int64_t bytes, std::int64_t max_bytes);

/// For caches, where a file that cannot be read is as good as none.
std::string read_file_or_empty(const std::string& path);

/// Writes everything, or returns false with errno set.
bool write_all(int descriptor, std::string_view bytes);

/// Makes the folder of a file, and throws UsageError unless the file can be replaced.
void prepare_folder_of(const std::string& path);

/// Replaces the file at once, so that a reader sees the old or the new. Throws Error.
void replace_file(const std::string& path, std::string_view contents);

/// As replace_file, for caches: it does not wait for the disk, and a failure is ignored.
void write_if_possible(const std::string& path, std::string_view contents);

}  // namespace hone::detail
