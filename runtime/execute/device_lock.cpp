#include "runtime/execute/device_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

namespace hone::detail {

DeviceLock::DeviceLock(const Context& context) {
  // A fixed path, so that the processes of all users meet there.
  const std::string path = "/tmp/hone-device-" + context.hardware + ".lock";
  file_ = Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW));
  if (file_) return;
  file_ = Descriptor(open(path.c_str(), O_RDONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0444));
  fchmod(file_.get(), 0444);
}

void DeviceLock::lock() const {
  while (flock(file_.get(), LOCK_EX) != 0 && errno == EINTR) {
  }
}

void DeviceLock::unlock() const { flock(file_.get(), LOCK_UN); }

}  // namespace hone::detail
