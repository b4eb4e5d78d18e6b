#include "support/environment.hpp"
#include "tests/tuner/console.hpp"

namespace hone::test {
namespace {

/// The first on that topic whose text has that part, or null.
Document finding(const Document& report, const std::string& topic, const std::string& part = "") {
  for (const Document& own : report.at("findings")) {
    if (own.at("topic") == topic &&
        own.at("text").get<std::string>().find(part) != std::string::npos)
      return own;
  }
  return nullptr;
}

TEST_SUITE("doctor") {
  TEST_CASE("doctor runs a kernel on the device, and leaves the folder of configs unmade") {
    const Console console;
    const Document report =
        Document::parse(console.run("hone doctor --json --device $HONE_DEVICE").out);
    const Document kernel = finding(report, "kernel");
    CHECK(kernel.at("section") == device().id() + ", " + device().info().name);
    CHECK(kernel.at("text") == "compiles, runs and is right");
    CHECK(kernel.at("advice").is_null());
    CHECK(finding(report, "default device").at("text") == device().id());
    CHECK(finding(report, "configs").at("text") == console.folder / "tuned_configs");
    CHECK(console.run("test -e tuned_configs").status == 1);
  }

  TEST_CASE("the device has the sub-groups that it is known to have") {
    const std::string known = detail::environment("HONE_TEST_SUBGROUP");
    const DeviceInfo& info = device().info();
    if (!known.empty()) CHECK(info.subgroup == std::stoi(known));
    CHECK((info.subgroup > 1) == (info.features().inline_ptx || !info.subgroup_shuffles.empty()));
  }

  TEST_CASE("doctor names each problem with what to do, and fails") {
    const Console console;
    console.write("file", "");
    console.write("vendors/broken.icd", "libnowhere.so\r\n");
    const std::string command =
        "env -u OCL_ICD_FILENAMES -u HONE_DEVICE CUDA_VISIBLE_DEVICES=-1 "
        "OCL_ICD_VENDORS=$PWD/vendors "
        "HONE_WORKER=/nowhere HONE_CACHE_DIR=file/cache hone doctor --configs file";
    const Document report = console.json(command, 1);
    CHECK(report.at("problems") == 5);
    check_holds(finding(report, "worker").at("advice"), "Keep hone-worker beside this program");
    check_holds(finding(report, "configs", "cannot be written").at("advice"), "--configs");
    check_holds(finding(report, "cache", "cannot be written").at("advice"), "HONE_CACHE_DIR");
    check_holds(
        finding(report, "driver", "libnowhere.so: cannot open shared object file").at("advice"),
        "broken.icd");
    check_holds(finding(report, "default device").at("text"), "there is no device");
    const Finished text = console.run(command);
    check_holds(text.out, "PROBLEM            Set HONE_CACHE_DIR");
    check_holds(text.err, "hone: 5 problems");
  }
}

}  // namespace
}  // namespace hone::test
