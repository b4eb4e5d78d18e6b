// Faults of the device, round-off, and runs that are stopped or killed.

#include <fmt/format.h>

#include "tests/runtime/spy.hpp"
#include "tests/workloads/prp/fixtures.hpp"
#include "workloads/prp/sizing.hpp"

namespace hone::test {
namespace {

constexpr std::uint64_t all_bits = ~std::uint64_t{0};

/// A device whose memory the test can reach behind the workload's back.
class FaultyDevice {
 public:
  FaultyDevice() {
    spy_.on_allocate = [this](void* memory, std::int64_t) { buffers_.push_back(memory); };
  }
  FaultyDevice(const FaultyDevice&) = delete;
  FaultyDevice& operator=(const FaultyDevice&) = delete;
  ~FaultyDevice() { spy_.on_allocate = nullptr; }

  [[nodiscard]] const Stream& queue() const { return queue_; }

  /// The plan's first buffer holds the number, and its second Gerbicz's product.
  void change(int buffer, int element, std::uint64_t keep, std::uint64_t flip) {
    const detail::Address address{buffers_.at(buffer), 8 * std::uint64_t(element)};
    std::uint64_t bits = 0;
    spy_.download(queue_.native(), &bits, address, sizeof bits);
    bits = (bits & keep) ^ flip;
    spy_.upload(queue_.native(), address, &bits, sizeof bits);
  }

  /// Changes every element, which can leave a number of whole words and so no round-off.
  void change_all(int buffer, std::uint64_t keep, std::uint64_t flip) {
    const mersenne::Geometry geometry(11213, mersenne::default_config(11213, spy_.info));
    for (int i = 0; i < 2 * geometry.size; ++i) change(buffer, i, keep, flip);
  }

 private:
  Spy& spy_ = Spy::fresh();
  Stream queue_{Device(spy_)};
  std::vector<void*> buffers_;
};

/// Runs 3,000 iterations with a check every 1,000, and has `fault` strike once half-way.
PrpResult run_with_fault(const std::function<void(FaultyDevice&)>& fault, std::string& warnings,
                         bool checks = true) {
  FaultyDevice faulty;
  PrpOptions options = options_for(3000, warnings);
  options.check_every = 1000;
  options.check = checks;
  bool struck = false;
  options.progress = [&](const PrpProgress& now) {
    if (now.iteration >= 1500 && !std::exchange(struck, true)) fault(faulty);
    return true;
  };
  return prp(faulty.queue(), 11213, options);
}

TEST_CASE("a bit that flips in device memory is caught, and the residue is right") {
  const std::uint64_t right = res64_by_gmp(11213, 3000);
  for (const int buffer : {0, 1}) {
    for (const int bit : {30, 51, 52, 62, 63}) {
      INFO("bit ", bit, " of buffer ", buffer);
      std::string warnings;
      const PrpResult result = run_with_fault(
          [&](FaultyDevice& faulty) {
            faulty.change(buffer, 130, all_bits, std::uint64_t{1} << bit);
          },
          warnings);
      CHECK(result.res64 == right);
      CHECK(result.rollbacks == 1);
      check_holds(warnings, "going back to iteration 1000\n");
    }
  }
}

TEST_CASE("Gerbicz's check catches what leaves no round-off") {
  const auto wipe = [](FaultyDevice& faulty) { faulty.change_all(0, 0, 0); };
  std::string warnings;
  CHECK(run_with_fault(wipe, warnings, false).res64 == 0);
  CHECK(warnings == "");
  CHECK(run_with_fault(wipe, warnings).res64 == res64_by_gmp(11213, 3000));
  check_holds(warnings, "Gerbicz's check failed by iteration 2000; going back to iteration 1000");

  const auto negate = [](FaultyDevice& faulty) {
    faulty.change_all(1, all_bits, std::uint64_t{1} << 63);
  };
  warnings.clear();
  CHECK(run_with_fault(negate, warnings).rollbacks == 1);
  check_holds(warnings, "Gerbicz's check failed");
}

TEST_CASE("a device that keeps failing ends the test") {
  FaultyDevice faulty;
  std::string warnings;
  PrpOptions options = options_for(100, warnings);
  options.progress = [&](const PrpProgress& now) {
    if (now.iteration == 100) faulty.change_all(1, 0, 0);
    return true;
  };
  check_holds(message_of<WrongResult>([&] { prp(faulty.queue(), 11213, options); }),
              "5 tries in a row have failed");
}

TEST_CASE("round-off that is too large moves the test to a longer transform") {
  std::string warnings;
  PrpOptions options = options_for(500, warnings);
  const PrpResult usual = prp(stream(), 11213, options);
  options.max_roundoff = usual.roundoff / 2;
  const PrpResult careful = prp(stream(), 11213, options);
  check_holds(warnings, "with a longer transform");
  CHECK(std::get<std::int64_t>(careful.choice.config.at("length")) >
        std::get<std::int64_t>(usual.choice.config.at("length")));
  CHECK(careful.roundoff <= options.max_roundoff);
  CHECK(careful.res64 == res64_by_gmp(11213, 500));
}

const std::string run_prp = HONE_BINARY_DIR "/bin/hone run prp --exponent 11213 --device ";

/// Starts a run that would not end, and sends it a signal once `ready`, a shell condition, holds.
Finished signalled(const TempFolder& folder, const std::string& words, const std::string& ready,
                   const std::string& signal) {
  return shell(
      fmt::format("cd {}; {}{} --iters 1e12 {} 2>log & "
                  "until {} || ! kill -0 $!; do sleep 0.05; done; kill -{} $!; wait $!",
                  folder.path(), run_prp, device().id(), words, ready, signal));
}

TEST_CASE("after kill -9, a run resumes under another config") {
  const TempFolder folder;
  CHECK(signalled(folder, "--checkpoint state --check-every 300", "test -e state.previous", "KILL")
            .status == 137);
  const std::int64_t saved = mersenne::CheckpointFile(folder / "state", {}).load(11213)->iteration;
  REQUIRE(saved > 0);
  const Finished resumed =
      shell(fmt::format("{}{} --iters {} --checkpoint {} --json --config "
                        "length=600,height=15,middle=2,columns=1,fused=false",
                        run_prp, device().id(), saved + 500, folder / "state"));
  CHECK(resumed.status == 0);
  check_holds(resumed.out, fmt::format(R"("res64": "{:016x}")", res64_by_gmp(11213, saved + 500)));
  check_holds(resumed.out, fmt::format(R"("resumed_from": {})", saved));
}

TEST_CASE("a run that is told to stop saves a checkpoint, though it was given none") {
  const TempFolder folder;
  CHECK(signalled(folder, "", "grep -qs left log", "TERM").status == 1);
  check_holds(read_text(folder / "log"), "to go on, give --checkpoint prp-11213.checkpoint");
  const mersenne::State state = state_in(folder / "prp-11213.checkpoint");
  CHECK(state.iteration > 0);
  CHECK(state.residue == power_by_gmp(11213, state.iteration));
}

TEST_CASE("a run goes on from the checkpoint before a damaged one") {
  const TempFolder folder;
  std::string warnings;
  PrpOptions options = options_for(200, warnings);
  options.checkpoint = folder / "state";
  options.check_every = 100;
  prp(stream(), 11213, options);
  write_text(options.checkpoint,
             replaced(read_text(options.checkpoint), "iteration 200", "iteration 201"));
  options.iterations = 300;
  const PrpResult result = prp(stream(), 11213, options);
  check_holds(warnings, "state: is damaged: its checksum is wrong; going on from iteration 100");
  CHECK(result.first_iteration == 100);
  CHECK(result.res64 == res64_by_gmp(11213, 300));

  options.iterations = 299;
  check_holds(message_of<UsageError>([&] { prp(stream(), 11213, options); }),
              "is at iteration 300, past the 299");
}

}  // namespace
}  // namespace hone::test
