#include "tests/tuner/console.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <thread>

namespace hone::test {

std::string Console::preamble() const {
  return "cd " + folder.path() + " || exit\nexport HONE_DEVICE=" + device().id() +
         " HONE_CACHE_DIR=$PWD/cache HONE_TEST_FOLDER=" + folder.path() +
         " PATH=\"" HONE_BINARY_DIR "/bin:" HONE_BINARY_DIR "/examples:" HONE_BINARY_DIR
         "/tests:$PATH\"\n";
}

Finished Console::run(const std::string& commands) const { return shell(preamble() + commands); }

std::string Console::expect(const std::string& commands, int status) const {
  const Finished finished = run(commands);
  INFO(commands, "\n", finished.out, finished.err);
  REQUIRE(finished.status == status);
  return finished.out;
}

Document Console::json(const std::string& commands, int status) const {
  return Document::parse(expect(commands + " --json", status));
}

void Console::refuses(const std::string& commands, const std::string& cause, Location where) const {
  const Finished finished = run(commands);
  CHECK_MESSAGE(finished.status == 2, commands);
  check_holds(finished.err, cause, where);
}

Background Console::start(const std::string& command) const {
  return Background(preamble() + "exec env " + command);
}

std::vector<detail::Trial> Console::trials(const std::string& journal) const {
  std::vector<detail::Trial> all;
  for (const auto& section : detail::read_journal(folder / journal).sections)
    all.insert(all.end(), section.trials.begin(), section.trials.end());
  return all;
}

std::vector<pid_t> Console::processes() const {
  return processes_with({"HONE_TEST_FOLDER=" + folder.path()});
}

Background::Background(const std::string& command) {
  const std::array<const char*, 4> words{"bash", "-c", command.c_str(), nullptr};
  REQUIRE(posix_spawnp(&pid_, "bash", nullptr, nullptr, const_cast<char* const*>(words.data()),
                       environ) == 0);
}

Background::~Background() {
  signal(SIGKILL);
  wait();
}

void Background::signal(int number) const {
  if (pid_ > 0) kill(pid_, number);
}

int Background::wait() {
  int status = 0;
  if (pid_ > 0) waitpid(std::exchange(pid_, 0), &status, 0);
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

bool eventually(const std::function<bool()>& condition) {
  for (int look = 0; look < 6000; ++look) {
    if (condition()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return false;
}

std::vector<pid_t> processes_with(const std::vector<std::string>& texts) {
  std::vector<pid_t> found;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const auto pid = static_cast<pid_t>(std::strtol(entry.path().filename().c_str(), nullptr, 10));
    if (pid == 0) continue;
    std::string all;
    for (const char* file : {"cmdline", "environ", "status"}) {
      std::ostringstream text;
      text << std::ifstream(entry.path() / file).rdbuf();
      all += text.str();
    }
    const auto is_there = [&](const std::string& text) {
      return all.find(text) != std::string::npos;
    };
    if (std::ranges::all_of(texts, is_there) && !is_there("(zombie)")) found.push_back(pid);
  }
  return found;
}

int overlaps(std::vector<detail::Trial> trials) {
  std::erase_if(trials, [](const detail::Trial& trial) { return trial.effort.started == 0; });
  std::ranges::sort(trials, {}, [](const detail::Trial& trial) { return trial.effort.started; });
  int count = 0;
  for (std::size_t i = 1; i < trials.size(); ++i)
    count += trials[i].effort.started < trials[i - 1].effort.ended ? 1 : 0;
  return count;
}

}  // namespace hone::test
