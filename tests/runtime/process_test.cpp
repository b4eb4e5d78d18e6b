// Devices in a forked child, and while the program ends.

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "hone/stream.hpp"
#include "runtime/store/problem_file.hpp"
#include "tests/runtime/toy.hpp"

namespace hone::test {
namespace {

bool is_refused(const std::function<void()>& call, const char* cause) {
  return message_of<DeviceError>(call).find(cause) != std::string::npos;
}

bool is_intels(const Device& own) { return own.info().subgroup_shuffles == "intel"; }

/// The exit status of a forked child that runs `work`, and then its static destructors.
int status_of_child(const std::function<int()>& work) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    // A child that hangs fails the test.
    alarm(120);
    const int result = work();
    // The exit handlers of Intel's runtime wait for threads that a child does not have.
    is_intels(device()) ? std::_Exit(result) : std::exit(result);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

TEST_CASE("a forked child is refused every use of a device, and leaves its parent's counts alone") {
  Store store;
  LaunchOptions options = store.options();
  options.record = store.folder / "missed.json";
  std::optional<Launcher<Twice<>>> twice(std::in_place, Twice<>{}, options);
  std::optional<Bound<Twice<>>> bound = twice->bind(device(), {2, 5});
  std::optional<Stream> own(device());
  std::optional<Buffer<float>> data(std::in_place, *own, std::vector(10, 1.F));
  (*bound)(*own, *data, *data);
  own->synchronize();
  // This one may be in flight at the fork.
  (*bound)(*own, *data, *data);

  const std::vector<std::function<void()>> uses{[&] { (*bound)(*own, *data, *data); },
                                                [&] { (*twice)(*own, {2, 5}, *data, *data); },
                                                [&] { (*twice)(*own, {1, 5}, *data, *data); },
                                                [&] { own->synchronize(); },
                                                [&] { static_cast<void>(data->download(*own)); },
                                                [] { const Buffer<float> other(device(), 4); },
                                                [] { const Stream other(device()); },
                                                [] { const Device other(device().id()); }};
  CHECK(status_of_child([&] {
          const auto allowed =
              std::ranges::count_if(uses, [](auto& use) { return !is_refused(use, "forked"); });
          bound.reset();
          twice.reset();
          data.reset();
          own.reset();
          return static_cast<int>(allowed);
        }) == 0);

  (*bound)(*own, *data, *data);
  CHECK(data->download(*own) == std::vector(10, 8.F));
  twice->save_record();
  CHECK(detail::read_problems(options.record).at(0).count == 3);
}

/// It is made ahead of all that hone and the drivers make, so it is destroyed after them.
struct LastAct {
  std::function<bool()> succeeds;
  pid_t process = getpid();

  ~LastAct() {
    if (!succeeds || getpid() != process || succeeds()) return;
    std::fputs("a static destructor got a wrong result or no refusal\n", stderr);
    std::_Exit(1);
  }
} last_act;

TEST_CASE("a static destructor launches what was launched before, and is refused the rest") {
  const Launcher<Twice<>> twice({}, {.warn = [](const std::string&) {}});
  Buffer<float> data(stream(), std::vector(10, 1.F));
  twice(stream(), {2, 5}, data, data);
  stream_copy<float>(stream(), 10, data, data);
  CHECK(data.download(stream()) == std::vector(10, 2.F));

  last_act.succeeds = [twice, id = device().id()] {
    const Stream late{Device(id)};
    late.synchronize();
    if (late.device().info().backend == Backend::cuda)
      return is_refused([&] { const Buffer<float> none(late.device(), 1); }, "CUDA has shut down");
    Buffer<float> values(late, std::vector(10, 3.F));
    if (is_intels(late.device()) && late.device().info().kind == DeviceKind::cpu)
      return is_refused([&] { twice(late, {2, 5}, values, values); }, "OpenCL has shut down");
    twice(late, {2, 5}, values, values);
    return values.download(late) == std::vector(10, 6.F) &&
           is_refused([&] { Launcher<Twice<>>()(late, {1, 5}, values, values); }, "is ending") &&
           is_refused([&] { stream_copy<float>(late, 10, values, values); }, "is ending");
  };
}

}  // namespace
}  // namespace hone::test
