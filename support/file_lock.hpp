#pragma once

#include "support/files.hpp"

namespace hone::detail {

/// Keeps other processes and threads, of any user, from changing a file until it is dropped or its
/// holder dies. The lock is on ".NAME.lock" beside the file that the path leads to, since a lock on
/// a folder holds on one NFS client only. That file is there only while the lock is held.
class FileLock {
 public:
  /// Waits for the lock, and makes the folder. A stream needs no lock. Where the file system has
  /// none, it warns once on stderr and goes on. Throws UsageError if the folder cannot be written.
  explicit FileLock(const std::string& path);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

 private:
  std::string name_;
  Descriptor file_;
};

}  // namespace hone::detail
