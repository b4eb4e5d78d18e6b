// hone-worker: compiles or measures what the tuner sends it. It runs no host code of the user's.

#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "runtime/devices/nvrtc.hpp"
#include "tuner/worker/measurer.hpp"
#include "tuner/workers/channel.hpp"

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

void say_started() { send_message(worker_socket, ""); }

Handler compiler(std::function<std::string(const KernelSource&)> compile) {
  return [compile = std::move(compile)](const Request& request, Descriptor) -> Reply {
    say_started();
    try {
      return {Status::ok, compile(request.source), {}, 0, 0};
    } catch (const CompileError& error) {
      return failure(Status::compile, error.what());
    }
  };
}

Handler handler_for(const std::string& job, const std::string& target) {
  if (job == "compile-cuda") {
    return compiler([architecture = std::stoi(target)](const KernelSource& source) {
      return compile_cuda(source, architecture);
    });
  }
  const Device device(target);
  if (job == "compile") {
    return compiler([device](const KernelSource& source) {
      std::string image = device.context().compile(source);
      // NVIDIA's binary is PTX. Loading it here leaves the machine code in the driver's cache, and
      // spares the one measuring worker that step.
      if (device.info().architecture > 0) device.context().load(image);
      return image;
    });
  }
  return [measurer = std::make_shared<Measurer>(device)](Request request, Descriptor attached) {
    return measurer->handle(std::move(request), std::move(attached), say_started);
  };
}

void serve(const std::vector<std::string>& arguments) {
  const std::string hello = encode(Reply{Status::ok, std::string(protocol_version), {}, 0, 0});
  // The tuner reports a version that it does not speak.
  if (arguments[0] != protocol_version) return void(send_message(worker_socket, hello));
  const Handler handle = handler_for(arguments[1], arguments[2]);
  send_message(worker_socket, hello);
  Descriptor attached;
  while (const auto bytes = receive_message(worker_socket, &attached)) {
    send_message(worker_socket, encode(handle(decode_request(*bytes), std::move(attached))));
  }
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
  std::signal(SIGTTOU, SIG_IGN);
  try {
    watch_the_tuner();
    serve({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    send_message(worker_socket, encode(failure(Status::crash, error.what())));
  }
  // A driver whose context is lost may hang in its own clean-up.
  std::_Exit(0);
}
