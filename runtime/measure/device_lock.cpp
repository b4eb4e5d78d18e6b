#include "runtime/measure/device_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <condition_variable>
#include <thread>

#include "support/warn.hpp"

namespace hone::detail {

DeviceLock::DeviceLock(const std::string& hardware, std::chrono::milliseconds notice_delay)
    : notice_delay_(notice_delay) {
  // A fixed path, so that the processes of all users meet there.
  const std::string path = "/tmp/hone-device-" + hardware + ".lock";
  file_ = Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW));
  if (file_) return;
  file_ = Descriptor(open(path.c_str(), O_RDONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0444));
  fchmod(file_.get(), 0444);
}

void DeviceLock::lock() const {
  if (flock(file_.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return;
  const std::jthread notice([this](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock held(mutex);
    std::condition_variable_any().wait_for(held, stop, notice_delay_, [] { return false; });
    if (!stop.stop_requested())
      say("hone: still waiting for another hone process that has the device\n");
  });
  while (flock(file_.get(), LOCK_EX) != 0 && errno == EINTR) {
  }
}

void DeviceLock::unlock() const { flock(file_.get(), LOCK_UN); }

}  // namespace hone::detail
