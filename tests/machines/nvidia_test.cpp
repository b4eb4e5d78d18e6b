// NVIDIA's machines as people set them up, with stand-ins for the driver and for NVRTC.

#include <fmt/format.h>

#include <filesystem>

#include "tests/tuner/console.hpp"

namespace hone::test {
namespace {

std::string stand_in(const std::string& name) { return HONE_BINARY_DIR "/tests/stand_in/" + name; }

/// A machine with the stand-in driver, and these stand-in NVRTCs on the linker's path.
class NvidiaMachine : public Console {
 public:
  explicit NvidiaMachine(const std::vector<std::string>& libraries = {"driver", "nvrtc13",
                                                                      "nvrtc12"}) {
    for (const std::string& name : libraries) path_ += stand_in(name) + "/lib:";
  }

  /// The commands start with the variables that they need.
  [[nodiscard]] Finished with(const std::string& commands) const {
    return run(
        "unset HONE_DEVICE HONE_NVRTC HONE_NVRTC_PATH CUDA_HOME CUDA_PATH\n"
        "export LD_LIBRARY_PATH=" +
        path_ + "$LD_LIBRARY_PATH\n" + commands);
  }

  /// The version of the NVRTC that compiles for the GPU, and its target.
  [[nodiscard]] std::string image(const std::string& variables) const {
    const Finished finished =
        with(variables + " hone emit stream --kernel copy --device cuda --target ptx");
    CHECK_MESSAGE(finished.status == 0, finished.err);
    return finished.out.substr(0, finished.out.find('\n'));
  }

 private:
  std::string path_;
};

TEST_SUITE("nvidia") {
  TEST_CASE("a V100 takes NVRTC 12 although 13 comes first, and tunes and launches with it") {
    const NvidiaMachine machine;
    CHECK(machine.image("STAND_IN_ARCHITECTURE=70") == "stand-in 12 compute_70");
    CHECK(machine.with("tune_then_launch").out == "exact\n");
    const std::string report = machine.with("hone doctor --device cuda").out;
    check_holds(report, "NVRTC 12.4, in " + stand_in("nvrtc12/lib/libnvrtc.so.12") +
                            ", found by the linker's search path");
    check_holds(report, "libnvrtc.so.13: NVRTC 13.1 does not know sm_70");
  }

  TEST_CASE(
      "the latest NVRTC that the driver accepts is taken, also after the driver has changed") {
    const NvidiaMachine machine;
    for (const auto& [driver, toolchain] :
         {std::pair("13000", "NVRTC 13.1"), {"12020", "NVRTC 12.4"}}) {
      const Finished tuned = machine.with(
          fmt::format("rm -rf tuned_configs; STAND_IN_ARCHITECTURE=80 STAND_IN_DRIVER={} "
                      "hone tune stream --kernel copy --n 64 --budget 1 --no-verify",
                      driver));
      CHECK_MESSAGE(tuned.status == 0, tuned.err);
      check_holds(files_below(machine.folder / "tuned_configs").at(0).second, toolchain);
    }
  }

  TEST_CASE("the user's choice of NVRTC comes first, where it suits") {
    const NvidiaMachine machine;
    const std::string gpu = "STAND_IN_ARCHITECTURE=80 ";
    CHECK(machine.image(gpu) == "stand-in 13 compute_80");
    CHECK(machine.image(gpu + "CUDA_HOME=" + stand_in("nvrtc12")) == "stand-in 12 compute_80");
    CHECK(machine.image(gpu + "CUDA_PATH=" + stand_in("nvrtc12")) == "stand-in 12 compute_80");
    CHECK(machine.image(gpu + "HONE_NVRTC_PATH=/nowhere:" + stand_in("nvrtc12/lib")) ==
          "stand-in 12 compute_80");
    CHECK(machine.image(gpu + "CUDA_HOME=" + stand_in("nvrtc13") + " HONE_NVRTC=libnvrtc.so.12") ==
          "stand-in 12 compute_80");
    CHECK(machine.image("CUDA_HOME=" + stand_in("nvrtc13")) == "stand-in 12 compute_70");
    // NVRTC 12 could only make PTX for this one.
    CHECK(machine.image("STAND_IN_ARCHITECTURE=100 CUDA_HOME=" + stand_in("nvrtc12")) ==
          "stand-in 13 compute_100");
  }

  TEST_CASE("where no NVRTC suits, the error names each with its version and its fault") {
    const NvidiaMachine machine;
    const auto error = [&](const std::string& variables) {
      const Finished finished = machine.with(variables + " hone tune gemv --budget 1");
      CHECK(finished.status == 1);
      return finished.err;
    };
    const std::string none = error("STAND_IN_ARCHITECTURE=110 STAND_IN_DRIVER=12020");
    check_holds(none, "no NVRTC suits sm_110 and the driver, which is for CUDA 12.2:\n");
    check_holds(none, "libnvrtc.so.13: NVRTC 13.1 needs a driver for CUDA 13\n");
    check_holds(
        none,
        "libnvrtc.so.12: NVRTC 12.4 does not know sm_110, and its PTX is too new for the driver\n");
    check_holds(none,
                "Run hone's scripts/install-nvrtc.sh, install the CUDA Toolkit, or set HONE_NVRTC");
    check_holds(
        error("HONE_NVRTC=libnvrtc.so.13"),
        "NVRTC 13.1 does not know sm_70\nHONE_NVRTC names that one: correct it, or unset it");
    check_holds(error("HONE_NVRTC=/nowhere/libnvrtc.so"),
                "NVRTC was not found:\n  /nowhere/libnvrtc.so: cannot open shared object file");
    check_holds(error("HONE_NVRTC=libcuda.so.1"),
                "libcuda.so.1: the installed CUDA is too old: it lacks nvrtcVersion");
  }

  TEST_CASE("code for another machine is compiled whatever this one's driver is") {
    const NvidiaMachine machine;
    const std::string emit =
        "STAND_IN_ARCHITECTURE=90 STAND_IN_DRIVER=12020 HONE_NVRTC=libnvrtc.so.13 hone emit stream "
        "--kernel copy --target ptx";
    check_holds(machine.with(emit).out, "stand-in 13 compute_90a");
    check_holds(machine.with(emit + " --device cuda").err, "needs a driver for CUDA 13");
  }

  TEST_CASE("a static destructor can make the first stream, after the driver has shut down") {
    const Finished finished = NvidiaMachine().with("tune_then_launch stream-at-exit");
    CHECK_MESSAGE(finished.status == 0, finished.err);
    CHECK(finished.out == "waited\n");
  }

  TEST_CASE("the quickstart installs an NVRTC where none suits, or else says what it uses") {
    const NvidiaMachine machine({"driver"});
    const std::string choose =
        " STAND_IN_ARCHITECTURE=35 PIP_NO_INDEX=1 PIP_FIND_LINKS=$PWD " HONE_SOURCE_DIR
        "/scripts/choose-device.sh hone";
    const Finished without = machine.with(choose);
    CHECK(without.out == "opencl\n");
    check_holds(without.err, "NVRTC could not be installed, so the quickstart uses OpenCL");

    machine.expect("mkdir nvidia && cp -r " + stand_in("nvrtc12") + " nvidia/cuda_nvrtc");
    for (const std::string part : {"nvrtc", "runtime", "cccl"}) {
      const std::string name = "nvidia_cuda_" + part + "_cu12", about = name + "-12.4.dist-info/";
      machine.write(about + "METADATA", "Metadata-Version: 2.1\nVersion: 12.4\nName: " + name);
      machine.write(about + "WHEEL",
                    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n");
      machine.write(about + "RECORD", "");
      machine.expect(
          fmt::format("python3 -m zipfile -c {}-12.4-py3-none-any.whl nvidia {}", name, about));
    }
    const Finished installed = machine.with(choose);
    CHECK(installed.out == "cuda\n");
    check_holds(installed.err, "Installed NVRTC 12 in " + machine.folder / "cache/nvrtc-package");
    CHECK(machine.image("STAND_IN_ARCHITECTURE=35") == "stand-in 12 compute_35");
    CHECK(machine.with(choose).err.empty());
  }

  TEST_CASE("a driver that does not start is reported, unless it only has no device") {
    const NvidiaMachine machine;
    for (const auto& [status, words] :
         {std::pair("803",
                    "the library and the kernel's module are of different versions. After an "
                    "upgrade of the driver, reboot"),
          {"34",
           "it is the toolkit's stub library, which is only for linking. Take its folder out"},
          {"802", "the system is not ready. Start nvidia-fabricmanager"},
          {"804", "this GPU cannot use a forward-compatibility library"},
          {"999", "it does not start. See whether nvidia-smi works"}}) {
      const std::string init = std::string("STAND_IN_INIT=") + status,
                        cause = "cuInit of " + stand_in("driver/lib/libcuda.so.1") +
                                " gives error " + status + ": " + words;
      const Finished elsewhere = machine.with(init + " hone space stream");
      CHECK(elsewhere.status == 0);
      check_holds(elsewhere.err, "hone: warning: no CUDA device can be used: " + cause);
      CHECK(std::ranges::count(elsewhere.err, '\n') == 1);
      const Finished asked = machine.with(init + " hone run stream --device cuda");
      CHECK(asked.status == 2);
      check_holds(asked.err, "hone: there is no device 'cuda': " + cause);
      CHECK(machine.with(init + " hone doctor").status == 1);
    }
    CHECK(machine.with("STAND_IN_INIT=803 hone space stream --device opencl").err.empty());
    CHECK(machine.with("STAND_IN_INIT=100 hone devices").err.empty());
    check_holds(
        NvidiaMachine({"old_driver"}).with("hone devices").err,
        "it lacks cuTensorMapEncodeTiled. Upgrade NVIDIA's driver to one for CUDA 12 or later");
  }

  TEST_CASE("in exclusive-process mode a program tunes first, or is told to") {
    for (const char* way : {"", "keep-tuner"}) {
      const Finished finished =
          NvidiaMachine().with(std::string("STAND_IN_MODE=3 tune_then_launch ") + way);
      CHECK_MESSAGE(finished.out == "exact\n", finished.err);
    }
    const NvidiaMachine machine;
    check_holds(machine.with("STAND_IN_MODE=3 tune_then_launch stream-first").err,
                "cuda:0 is in exclusive-process mode, and another process has a context on it. "
                "hone tunes in a process "
                "of its own, so a program must tune before it makes a Stream or a Buffer");
    CHECK(machine.with("tune_then_launch stream-first").out == "exact\n");
    check_holds(machine.with("STAND_IN_MODE=2 tune_then_launch").err,
                "cuda:0 is in prohibited mode, so no process can use it");
    check_holds(machine.with("STAND_IN_MODE=3 hone doctor").out, "exclusive process");
  }

  TEST_CASE("the README's program gets as far as its trials in exclusive-process mode") {
    // The stand-in computes nothing, so each is wrong.
    check_holds(NvidiaMachine().with("STAND_IN_MODE=3 first_kernel").err,
                "wrong: 4, such as tile_m=");
  }

  TEST_CASE("two GPUs on one PCI bus have a lock each") {
    const NvidiaMachine machine;
    for (const auto& [byte, digits] : {std::pair("161", "a1"), {"162", "a2"}}) {
      std::string lock = "/tmp/hone-device-";
      for (int i = 0; i < 16; ++i) lock += digits;
      std::filesystem::remove(lock += ".lock");
      CHECK(machine.with(std::string("STAND_IN_UUID=") + byte + " tune_then_launch").status == 0);
      CHECK(std::filesystem::remove(lock));
    }
  }

  TEST_CASE("a compiler that crashes is named, and no kernel is blamed") {
    const NvidiaMachine machine;
    for (const std::string signal : {"11", "6"}) {
      const Finished finished =
          machine.with("STAND_IN_CRASH=" + signal + " hone run stream --kernel copy --n 64 --json");
      CHECK(finished.status == 1);
      check_holds(Document::parse(finished.out).at("error"), "the device's compiler has crashed");
    }
    check_holds(machine.with("STAND_IN_CRASH=11 hone doctor --device cuda").out,
                "the device's compiler has crashed");
  }
}

}  // namespace
}  // namespace hone::test
