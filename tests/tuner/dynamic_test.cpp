// Hand-written kernels that are described at run time, on both back ends.

#include "hone/tuner/dynamic.hpp"

#include <cstring>
#include <numeric>

#include "runtime/store/tuned_file.hpp"
#include "tests/tuner/problem_files.hpp"
#include "tests/tuner/toys.hpp"

namespace hone::test {
namespace {

/// `affine` on in[i] = i.
struct Described {
  explicit Described(std::vector<Setting> faults) {
    std::iota(in.begin(), in.end(), 0.F);
    std::ranges::transform(in, right.begin(), [](float x) { return 2 * x + 1; });
    kernel.space.parameters = {{"FAULT", std::move(faults)}};
  }

  static dynamic::SourceCall call(const Settings& config) {
    using Argument = dynamic::SourceCall::Argument;
    return {.language = device().info().backend,
            .text = with_dialect(faulty_source),
            .launch = {.kernel = "affine", .grid = {8}, .block = {32}, .macros = config},
            .passed = {Argument{0}, Argument{1}, Argument{2}}};
  }

  std::array<float, 256> zeros{}, in{}, right{};
  int n = 256;
  dynamic::SourceKernel kernel{
      .name = "affine",
      .problem = {{"n", std::int64_t{256}}},
      .arguments = {{"out", Type::f32, true, std::as_bytes(std::span(zeros))},
                    {"in", Type::f32, true, std::as_bytes(std::span(in))},
                    {"n", Type::i32, false, std::as_bytes(std::span(&n, 1))}},
      .call = call};
};

TEST_CASE("a described kernel's winner is saved whole, and launches on the device's memory") {
  Described own({std::int64_t{0}, std::int64_t{5}});
  own.kernel.arguments[0].expected = std::as_bytes(std::span(own.right));
  const Bench bench;
  Tuner tuner(device());
  CHECK(dynamic::tune(tuner, own.kernel, bench.options).failed.wrong == 1);

  const auto launcher = dynamic::saved("affine", device().info(), {}, {bench.options.configs});
  Buffer<float> out(device(), 256);
  const Buffer<float> in(stream(), own.in);
  launcher(stream(), {dynamic::array(device(), out), dynamic::array(device(), in), 256});
  CHECK(std::ranges::equal(out.download(stream()), own.right));
  const auto on_host = dynamic::array(std::span<float>(own.in));
  check_holds(message_of<UsageError>(
                  [&] { launcher(stream(), {dynamic::array(device(), out), on_host, 256}); }),
              "'in' is on the host, but 'out' is on " + device().id());
}

TEST_CASE("a judge gives verdicts and metrics, and one run gives its outputs") {
  Described own({std::int64_t{0}, std::int64_t{4}});
  own.kernel.arguments[0].is_judged = true;
  own.kernel.judge = [](const Settings&, std::span<const dynamic::Bytes> outputs) {
    float last = 0;
    std::memcpy(&last, outputs[0].last(sizeof last).data(), sizeof last);
    return dynamic::SourceKernel::Judgement{last == 0 ? "it is idle" : "",
                                            {{"last", double(last)}}};
  };
  Bench bench;
  Tuner tuner(device());
  const TuneResult result = dynamic::tune(tuner, own.kernel, bench.options);
  CHECK(std::get<double>(result.best.metrics.at("last")) == 511);
  check_holds(bench.warnings, "it is idle");

  CHECK(std::ranges::equal(dynamic::run_once(tuner, own.kernel, bench.options).contents[0],
                           std::as_bytes(std::span(own.right))));
  CHECK_THROWS_AS(dynamic::run_once(tuner, Described({std::int64_t{6}}).kernel, bench.options),
                  WrongResult);
}

TEST_CASE("a stored launch of version 1 still runs" * doctest::test_suite("cpu")) {
  const std::string sample = HONE_SOURCE_DIR "/tests/tuner/tuned-launch-v1.json";
  const DeviceInfo info = detail::read_tuned_file(sample)->device;
  const TempFolder folder;
  const std::string path = detail::tuned_file_path(folder.path(), "shift", info);
  write_text(path, read_text(sample));
  std::vector<std::int32_t> out(4), in{1, 2, 3, 4};
  dynamic::saved("shift", info, {}, {folder.path()})(
      stream(), {dynamic::array(std::span(out)), dynamic::array(std::span(in)), 4});
  CHECK(out == std::vector{8, 9, 10, 11});

  write_text(path, replaced(read_text(sample), R"({"argument": 2})", R"({"argument": 9})"));
  check_holds(message_of<UsageError>([&] { dynamic::saved("shift", info, {}, {folder.path()}); }),
              "there is no argument 9");
}

}  // namespace
}  // namespace hone::test
