// Tuned configs and journals store fingerprints, so the members of the first release keep its order
// and its encodings for good. Any other member follows them by itself.

#include "dsl/describe/fingerprint.hpp"

#include "hone/detail/plan_data.hpp"

namespace hone::detail {
namespace {

class Fingerprint {
 public:
  template <class Part>
  static std::string of(const Part& part) {
    Fingerprint fingerprint;
    fingerprint.add(part);
    return fingerprint.hasher_.digest();
  }

 private:
  void add(const PlanData& plan) {
    add_struct("plan", plan, plan.slots, plan.kernels, plan.stages);
  }
  void add(const Slot& slot) {
    hasher_ << "slot";
    add_struct("slot", slot, slot.type, slot.role, slot.count, slot.alignment, slot.data);
  }
  void add(const KernelSource& source) {
    add_struct("source", source, source.name, source.text, source.options);
  }
  void add(const Kernel& kernel) {
    add_struct("kernel", kernel, kernel.source.name, kernel.source.text,
               kernel.dynamic_shared_bytes, kernel.source.options, kernel.block);
  }
  void add(const Stage& stage) { add_struct("stage", stage, stage.name, stage.launches); }
  void add(const Launch& launch) {
    hasher_ << "launch";
    launch.symbol.empty()
        ? add_struct("launch", launch, launch.kernel, launch.grid, launch.arguments)
        : add_struct("launch", launch, launch.kernel, launch.grid, launch.symbol, launch.arguments);
  }
  void add(const LaunchArgument& argument) {
    argument.wide.empty()
        ? add_struct("argument", argument, argument.kind, argument.slot, argument.bits)
        : add_struct("argument", argument, argument.kind, argument.slot, argument.bits,
                     argument.wide);
  }

  void add(Type type) { hasher_ << to_string(type); }
  void add(const std::string& text) { hasher_ << text; }
  void add(const std::vector<std::byte>& bytes) { hasher_ << (bytes.empty() ? "" : hash(bytes)); }
  void add(const wire::Flat auto& number) { hasher_ << static_cast<std::int64_t>(number); }
  void add(const std::ranges::range auto& elements) {
    for (const auto& element : elements) add(element);
  }

  template <class Struct, class... First>
  void add_struct(const std::string& name, const Struct& object, const First&... first) {
    (add(first), ...);
    hash_changes(hasher_, name, object, Struct{}, {&first...});
  }

  Hasher hasher_;
};

}  // namespace

std::string KernelSource::fingerprint() const { return Fingerprint::of(*this); }
std::string Kernel::fingerprint() const { return Fingerprint::of(*this); }
std::string PlanData::fingerprint() const { return Fingerprint::of(*this); }
std::string PlanData::code_fingerprint() const { return Fingerprint::of(kernels); }

}  // namespace hone::detail
