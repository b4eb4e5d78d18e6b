// Waiting for a device that another has.

#include "runtime/measure/device_lock.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <thread>

#include "tests/tuner/console.hpp"

namespace hone::test {
namespace {

/// What a waiter writes on stderr while a lock is held for as long as `hold` runs. `hold` is given
/// the file that stands for stderr.
std::string said_by_waiter(std::chrono::milliseconds notice_delay,
                           const std::function<void(const std::string&)>& hold) {
  const TempFolder folder;
  const std::string name = std::filesystem::path(folder.path()).filename(), log = folder / "log";
  const detail::DeviceLock holder(name), waiter(name, notice_delay);
  CHECK(std::filesystem::remove("/tmp/hone-device-" + name + ".lock"));
  const detail::Descriptor real_stderr(dup(STDERR_FILENO)), file(creat(log.c_str(), 0600));
  dup2(file.get(), STDERR_FILENO);

  holder.lock();
  std::atomic<bool> has_turn = false;
  std::jthread waiting([&] {
    waiter.lock();
    has_turn = true;
  });
  hold(log);
  CHECK_FALSE(has_turn.load());
  holder.unlock();
  waiting.join();

  dup2(real_stderr.get(), STDERR_FILENO);
  return read_text(log);
}

TEST_CASE("a long wait for the device is reported once, and goes on until the device is free") {
  const std::string said = said_by_waiter(std::chrono::milliseconds(1), [](const std::string& log) {
    CHECK(eventually([&] { return !read_text(log).empty(); }));
  });
  CHECK(said == "hone: still waiting for another hone process that has the device\n");
}

TEST_CASE("a short wait for the device is not reported") {
  const std::string said = said_by_waiter(std::chrono::hours(1), [](const std::string&) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  });
  CHECK(said.empty());
}

}  // namespace
}  // namespace hone::test
