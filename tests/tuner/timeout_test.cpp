// The timeout is for each run: the worker says when one starts, and the tuner then counts anew.

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>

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

TEST_CASE("the tuner gives each run that a worker announces the whole timeout") {
  // This stand-in says what the test tells it to.
  const SocketPair sockets;
  const TempFolder folder;
  const std::string program = folder / "worker";
  write_text(program, fmt::format("#!/usr/bin/env bash\nexec cat <&{} >&{}\n", sockets.far.get(),
                                  detail::worker_socket));
  std::filesystem::permissions(program, std::filesystem::perms::owner_all);
  const ScopedVariable stand_in("HONE_WORKER", program.c_str());
  detail::WorkerProcess worker({});
  const auto say = [&](const std::string& message) {
    REQUIRE(detail::send_message(sockets.near.get(), message));
    detail::WorkerProcess::wait_for_any({&worker}, 120);
    REQUIRE_FALSE(worker.collect().has_value());
  };
  say(encode(detail::reply_of(detail::Status::ok, detail::protocol_version())));

  // The tuner looks only when a message is there, and the last check is a lower bound. So a slow
  // machine cannot make this fail.
  constexpr double timeout = 0.2;
  worker.send({}, timeout);
  say("");
  std::this_thread::sleep_for(std::chrono::duration<double>(timeout));
  const double second_run = detail::now();
  say("");
  std::optional<detail::Reply> reply;
  REQUIRE(eventually([&] { return (reply = worker.collect()).has_value(); }));
  CHECK(reply->status == detail::Status::timeout);
  CHECK(detail::now() >= second_run + timeout);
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

TEST_CASE("a worker announces each long run of a trial, and each turn of a race") {
  const detail::CompiledPlan plan = long_plan();
  SocketPair sockets;
  const Console console;
  const Background worker =
      console.start(fmt::format("hone-worker '{}' measure {} {}<&{}", detail::protocol_version(),
                                device().id(), detail::worker_socket, sockets.far.get()));
  sockets.far = detail::Descriptor();
  const int socket = sockets.near.get();
  REQUIRE(detail::receive_message(socket).has_value());

  std::size_t announced = 0;
  const auto ask = [&](detail::Task task, int attached = -1) {
    detail::Request request{};
    request.task = task;
    request.rules.cache = CacheState::warm;
    request.plans = {plan};
    request.references = {detail::no_reference};
    REQUIRE(detail::send_message(socket, encode(request), attached));
    std::string message;
    for (announced = 0; (message = detail::receive_message(socket).value()).empty();) ++announced;
    detail::Reply reply = detail::decode_reply(message);
    REQUIRE_MESSAGE(reply.status == detail::Status::ok, reply.text);
    return reply;
  };
  ask(detail::Task::load, detail::HostData({}).descriptor());

  // Besides its timed runs, a trial is warmed up, and is verified before and after.
  const std::size_t timed_runs = ask(detail::Task::trial).samples.at(0).size();
  CHECK(announced >= timed_runs + 3);
  // A turn is two runs.
  const std::size_t turns = ask(detail::Task::race).samples.at(0).size() / 2;
  CHECK(announced >= turns + 1);
}

}  // namespace
}  // namespace hone::test
