// hone-worker: compiles or measures what the tuner sends it. It runs no host code of the user's.

#include <malloc.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "dsl/hardware/backends.hpp"
#include "runtime/devices/late_compile.hpp"
#include "runtime/devices/platform.hpp"
#include "support/clock.hpp"
#include "tuner/protocol/channel.hpp"
#include "tuner/worker/measurer.hpp"

namespace hone::detail {
namespace {

using Handler = std::function<Reply(Request, Descriptor)>;

/// Ends the process when the tuner is gone, even in the middle of an endless kernel.
void watch_the_tuner() {
  std::thread([] {
    pollfd request{worker_socket, POLLRDHUP, 0};
    while (poll(&request, 1, -1) <= 0) {
    }
    kill(getpid(), SIGKILL);
  }).detach();
}

void tell_tuner(std::string_view message) { send_message(worker_socket, message); }

/// Whether this process has been suspended since the last call. SIGCONT is blocked, so it waits.
bool has_been_suspended() {
  sigset_t continued;
  sigemptyset(&continued);
  sigaddset(&continued, SIGCONT);
  const timespec at_once{};
  return sigtimedwait(&continued, nullptr, &at_once) == SIGCONT;
}

Handler compiler(std::function<std::string(const KernelSource&)> compile) {
  // A compiler frees its heap after each program. Keeping it saves a sixth of a small kernel's
  // time.
  constexpr int kept_bytes = 256 << 20, most_on_heap = 32 << 20;
  mallopt(M_TRIM_THRESHOLD, kept_bytes);
  mallopt(M_TOP_PAD, most_on_heap);
  mallopt(M_MMAP_THRESHOLD, most_on_heap);
  return [compile = std::move(compile)](const Request& request, Descriptor) {
    tell_tuner(compile_started);
    const double start = now();
    Reply reply{};
    try {
      reply.text = compile(request.source);
    } catch (const CompileError& error) {
      reply = reply_of(Status::compile, error.what());
    }
    reply.effort.compile_seconds = now() - start;
    return reply;
  };
}

/// The job is "compile-BACKEND" for an architecture, or else "compile" or "measure" for a device.
Handler handler_for(const std::string& job, const std::string& target) {
  if (const auto backend = backend_named(job.substr(job.find('-') + 1))) {
    return compiler([backend, architecture = std::stoi(target)](const KernelSource& source) {
      return platform_of(*backend).compile(source, architecture);
    });
  }
  const Device device(target);
  if (job == "compile") {
    return compiler([device](const KernelSource& source) {
      std::string image = device.context().compile(source);
      // Loading PTX here leaves the machine code in the driver's cache, and
      // spares the one measuring worker that step.
      if (caches_on_load(device.info())) device.context().load(image);
      return image;
    });
  }
  late_compile_listener = [](bool is_compiling) {
    tell_tuner(is_compiling ? compile_started : run_started);
  };
  return [measurer = std::make_shared<Measurer>(device)](Request request, Descriptor attached) {
    return measurer->handle(std::move(request), std::move(attached),
                            [] { tell_tuner(run_started); });
  };
}

/// Times that may hold a suspension are taken again, unless the process is throttled that way.
Reply answer(const Handler& handle, std::string_view request, Descriptor attached) {
  constexpr int most_repeats = 3;
  has_been_suspended();
  Reply reply = handle(decode_request(request), std::move(attached));
  for (int i = 0; i < most_repeats && !reply.samples.empty() && reply.status == Status::ok &&
                  has_been_suspended();
       ++i)
    reply = handle(decode_request(request), Descriptor());
  return reply;
}

void serve(const std::vector<std::string>& arguments) {
  const std::string hello = encode(reply_of(Status::ok, protocol_version()));
  // The tuner reports a version that it does not speak.
  if (arguments[0] != protocol_version()) return void(send_message(worker_socket, hello));
  const Handler handle = handler_for(arguments[1], arguments[2]);
  send_message(worker_socket, hello);
  Descriptor attached;
  while (const auto bytes = receive_message(worker_socket, &attached))
    tell_tuner(encode(answer(handle, *bytes, std::move(attached))));
}

}  // namespace
}  // namespace hone::detail

int main(int argc, char** argv) {
  using namespace hone::detail;
  if (argc != 4) {
    std::fputs("hone-worker is started by the tuner; see `hone --help`\n", stderr);
    return 2;
  }
  // Crashes are routine here, and a core dump of the problem's data would be slow and large.
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  // A scheduler signals every process of a job. The tuner decides when its workers end, or their
  // deaths would be blamed on candidates. The signals are blocked, not ignored, since a driver's
  // compiler sets handlers of its own. Nor is a closed stderr a candidate's fault.
  sigset_t blocked;
  sigemptyset(&blocked);
  for (const int number : {SIGTTOU, SIGTERM, SIGINT, SIGHUP, SIGPIPE, SIGCONT})
    sigaddset(&blocked, number);
  sigprocmask(SIG_BLOCK, &blocked, nullptr);
  try {
    watch_the_tuner();
    serve({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    tell_tuner(encode(reply_of(Status::crash, error.what())));
  }
  // A driver whose context is lost may hang in its own clean-up.
  std::_Exit(0);
}
