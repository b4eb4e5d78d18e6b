#include "tests/dsl/harness.hpp"

#include "dsl/check/machine.hpp"
#include "runtime/compile/nvrtc.hpp"
#include "runtime/execute/executable.hpp"
#include "support/environment.hpp"
#include "tests/support/skip.hpp"

namespace hone::test {
namespace {

bool compiles_only() { return detail::environment("HONE_TEST_BACKEND") == "nvrtc"; }

/// With "check:PROFILE" the checker's interpreter stands in for a device.
std::string interpreted_profile() {
  const std::string backend = detail::environment("HONE_TEST_BACKEND");
  return backend.starts_with("check:") ? backend.substr(backend.find(':') + 1) : "";
}

DeviceInfo traced_device() {
  if (!interpreted_profile().empty()) return device_profile(interpreted_profile());
  if (compiles_only()) return device_profile("h100");
  DeviceInfo device = test::device().info();
  if (detail::environment("HONE_TEST_SHUFFLES") != "khr") return device;
  // Intel's drivers have that extension too, and with it their compiler chooses the width.
  if (device.subgroup_shuffles != "intel") skip("the device is not Intel's");
  device.subgroup_shuffles = "khr", device.subgroup = device.kind == DeviceKind::cpu ? 4 : 8;
  return device;
}

}  // namespace

Harness::Harness(detail::TraceOptions options) : Harness(traced_device(), options) {}

Harness::Harness(DeviceInfo described, detail::TraceOptions options)
    : device_(std::move(described)) {
  options.portable |= !interpreted_profile().empty();
  plan_ = std::make_unique<Plan>(device_, std::vector<detail::Slot>{}, options);
}

bool Harness::run(Grid grid, Block block, const std::function<void()>& kernel) {
  plan_->launch("test", grid, block, kernel);
  return run();
}

bool Harness::run() {
  const detail::PlanData data = std::move(*plan_).data();
  INFO(data.kernels.back().source.text);
  if (compiles_only()) {
    require_nvrtc();
    CHECK(detail::compile_cuda(data.kernels.back().source, device_.architecture)
              .starts_with("\177ELF"));
    return false;
  }
  if (!interpreted_profile().empty()) {
    checker::Machine machine(data, device_, CheckOptions{}.max_operations);
    machine.run(detail::main_stage);
    for (const Finding& finding : machine.findings) FAIL_CHECK(to_string(finding));
    for (int i = 0; i < std::ssize(data.slots); ++i)
      contents_.emplace_back(machine.contents(i).begin(), machine.contents(i).end());
    return true;
  }
  detail::Context& context = test::device().context();
  detail::Executable executable(context, data);
  executable.call(stream().native(), {});
  for (const detail::Slot& slot : data.slots) {
    const detail::Address address =
        executable.scratch(stream().native(), static_cast<int>(contents_.size()));
    context.download(stream().native(), contents_.emplace_back(slot.bytes()).data(), address,
                     slot.bytes());
  }
  return true;
}

detail::PlanData trace(const std::function<void(Out<float>, In<float>)>& kernel,
                       const char* profile, std::int64_t count) {
  Plan plan(device_profile(profile), {{"out", Type::f32, detail::Role::output, count},
                                      {"a", Type::f32, detail::Role::input, count}});
  plan.launch("test", Threads{count}, Block{64},
              [&] { kernel(Out<float>(plan.handle(0)), In<float>(plan.handle(1))); });
  return std::move(plan).data();
}

}  // namespace hone::test
