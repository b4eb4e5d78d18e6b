// The timeout is for each run: the worker says when one starts, and the tuner then counts anew.

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>
#include <thread>

#include "runtime/verify/host_data.hpp"
#include "support/clock.hpp"
#include "tests/tuner/console.hpp"
#include "tuner/evaluate/process.hpp"
#include "tuner/protocol/channel.hpp"

namespace hone::test {
namespace {

/// The far end is inherited by child processes, under a number that a worker does not use.
struct SocketPair {
  SocketPair() {
    std::array<int, 2> ends{};
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0);
    near = detail::Descriptor(ends[0]);
    far = detail::Descriptor(
        fcntl(detail::Descriptor(ends[1]).get(), F_DUPFD, detail::worker_socket + 1));
  }

  detail::Descriptor near, far;
};

/// A worker that says what the test tells it to.
struct StandIn {
  StandIn() {
    const std::string program = folder / "worker";
    write_text(program, fmt::format("#!/usr/bin/env bash\necho $$ > {}\nexec cat <&{} >&{}\n",
                                    folder / "pid", sockets.far.get(), detail::worker_socket));
    std::filesystem::permissions(program, std::filesystem::perms::owner_all);
    const ScopedVariable stand_in("HONE_WORKER", program.c_str());
    worker.emplace(std::vector<std::string>{});
    say(encode(detail::reply_of(detail::Status::ok, detail::protocol_version())));
  }

  void say(std::string_view message) {
    REQUIRE(detail::send_message(sockets.near.get(), message));
    detail::WorkerProcess::wait_for_any({&*worker}, 120);
    REQUIRE_FALSE(worker->collect().has_value());
  }

  detail::Reply reply() {
    std::optional<detail::Reply> found;
    REQUIRE(eventually([&] { return (found = worker->collect()).has_value(); }));
    return *found;
  }

  SocketPair sockets;
  TempFolder folder;
  std::optional<detail::WorkerProcess> worker;
};

TEST_CASE_FIXTURE(StandIn, "the tuner gives each run that a worker announces the whole timeout") {
  // The tuner looks only when a message is there, and the last check is a lower bound. So a slow
  // machine cannot make this fail.
  constexpr double timeout = 0.2;
  worker->send({}, timeout);
  say("");
  std::this_thread::sleep_for(std::chrono::duration<double>(timeout));
  const double second_run = detail::now();
  say("");
  CHECK(reply().status == detail::Status::timeout);
  CHECK(detail::now() >= second_run + timeout);
}

TEST_CASE_FIXTURE(StandIn, "a compile within a run has the limit of compiles") {
  detail::Request request{};
  request.rules.compile_timeout_seconds = 0.2;
  worker->send(request, 60);
  say(detail::run_started);
  say(detail::compile_started);
  CHECK(reply().text == "the compiler had not finished after 0.2 s");
}

TEST_CASE_FIXTURE(StandIn, "a worker does not time out while it is suspended") {
  worker->send({}, 0.5);
  say(detail::run_started);
  const pid_t pid = std::stoi(read_text(folder / "pid"));
  kill(pid, SIGSTOP);
  REQUIRE(eventually([&] { return worker->is_suspended(); }));
  for (int look = 0; look < 20; ++look) {
    REQUIRE_FALSE(worker->collect().has_value());
    detail::WorkerProcess::wait_for_any({&*worker}, 0.05);
  }
  kill(pid, SIGCONT);
  CHECK(reply().status == detail::Status::timeout);
}

TEST_CASE_FIXTURE(StandIn, "a forked child does not end its parent's workers") {
  const pid_t child = fork();
  if (child == 0) {
    worker.reset();
    std::_Exit(0);
  }
  waitpid(child, nullptr, 0);
  worker->send({}, 60);
  say(detail::run_started);
  CHECK(worker->alive());
}

/// A worker announces a run only if the last announcement is 20 ms old. On any device, this chain
/// of multiplications takes longer than that.
detail::CompiledPlan long_plan() {
  Plan plan(device().info(), {});
  const auto sink = plan.scratch<std::uint32_t>("sink", 1);
  plan.launch("chain", Grid{1}, Block{1}, [&] {
    Var<std::uint32_t> state("state", 1);
    for ([[maybe_unused]] const Index i : range(argument("rounds", 60'000'000)))
      state = state * state + 3;
    sink[0] = state;
  });
  detail::CompiledPlan compiled{std::move(plan).data(), {}};
  const detail::KernelSource& source = compiled.plan.kernels.at(0).source;
  compiled.binaries.push_back({"chain", device().context().compile(source), source.name});
  return compiled;
}

TEST_CASE("a worker announces each long run, and repeats a trial in which it was suspended") {
  const detail::CompiledPlan plan = long_plan();
  SocketPair sockets;
  const Console console;
  const Background worker =
      console.start(fmt::format("hone-worker '{}' measure {} {}<&{}", detail::protocol_version(),
                                device().id(), detail::worker_socket, sockets.far.get()));
  sockets.far = detail::Descriptor();
  const int socket = sockets.near.get();
  REQUIRE(detail::receive_message(socket).has_value());

  std::size_t announced = 0, compiles = 0;
  std::function<void()> meanwhile;
  const auto ask = [&](detail::Task task, int attached = -1) {
    detail::Request request{};
    request.task = task;
    request.rules.cache = CacheState::warm;
    request.plans = {plan};
    request.references = {detail::no_reference};
    REQUIRE(detail::send_message(socket, encode(request), attached));
    std::string message;
    for (announced = 0; (message = detail::receive_message(socket).value()).size() <= 1;) {
      ++(message == detail::run_started ? announced : compiles);
      if (meanwhile) std::exchange(meanwhile, nullptr)();
    }
    detail::Reply reply = detail::decode_reply(message);
    REQUIRE_MESSAGE(reply.status == detail::Status::ok, reply.text);
    return reply;
  };
  ask(detail::Task::load, detail::HostData({}).descriptor());

  // Besides its timed runs, a trial is warmed up, and is verified before and after.
  const std::size_t timed_runs = ask(detail::Task::trial).samples.at(0).size();
  CHECK(announced >= timed_runs + 3);
  // A driver for CPUs may compile at the first launch.
  CHECK((compiles > 0) == (device().info().kind == DeviceKind::cpu));
  meanwhile = [&] { worker.signal(SIGCONT); };
  const std::size_t repeated_runs = ask(detail::Task::trial).samples.at(0).size();
  CHECK(announced >= 2 * (repeated_runs + 2));
  // A turn is two runs.
  const std::size_t turns = ask(detail::Task::race).samples.at(0).size() / 2;
  CHECK(announced >= turns + 1);
}

}  // namespace
}  // namespace hone::test
