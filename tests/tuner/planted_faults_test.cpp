// A property of tuning, on seeded faults in a hand-written kernel: no fault is saved in silence,
// and a right config is never called wrong where the reference is right.

#include <fmt/format.h>

#include "dsl/describe/elements.hpp"
#include "hone/runtime/source.hpp"
#include "runtime/verify/patterns.hpp"
#include "tests/tuner/problem_files.hpp"
#include "tests/tuner/toys.hpp"

namespace hone::test {
namespace {

enum class Planted : std::uint8_t { none, wrong, missing, extra, out_of_bounds };
/// What an extra or a stray write does.
enum class Write : std::uint8_t { three, zero, nan, add, add_zero, multiply, most, least };

constexpr int length = 96;
constexpr int variants = 4;

/// The fault is an argument, so that a type is compiled once. The right configs waste time, so a
/// fault that is missed wins.
const std::string planted_source = R"(
KERNEL void planted(GLOBAL T* out, GLOBAL const T* in, int masked, int fault, int at, int write,
                    int waste) {
  const int i = THREAD;
  for (volatile int spin = 0; spin < waste; ++spin) {}
  const W v = (W)(LOAD(in, i) + 1);
  if (!(masked && i % 3 == 0) && !(fault == 2 && i == at))
    STORE(out, i, fault == 1 && i == at ? (v == v ? (W)(v + 16) : (W)0) : v);
  if (fault < 3 || i != 0) return;
  const W old = LOAD(out, at), three = 3, zero = (W)(waste * at);
  const W results[8] = {three, zero, NOT_A_NUMBER, (W)(old + three), (W)(old + zero), (W)(old * three),
                        old > three ? old : three, old < three ? old : three};
  STORE(out, at, results[write]);
})";

std::string source_for(Type type) {
  const bool is_cuda = device().info().backend == Backend::cuda;
  const int bytes = size_of(type);
  std::string load = "p[i]", store = "p[i] = (v)", word = bytes == 8 ? "double" : "float", element;
  if (detail::is_integer(type)) {
    const bool is_signed = to_string(type).starts_with("i");
    word = fmt::format("{} {}", is_signed ? "signed" : "unsigned",
                       bytes == 1   ? "char"
                       : bytes == 2 ? "short"
                       : bytes == 4 ? "int"
                                    : "long");
  } else if (type == Type::bf16) {
    element = "unsigned short";
    load = is_cuda ? "__uint_as_float((unsigned)p[i] << 16)" : "as_float((uint)p[i] << 16)";
    store = is_cuda ? "p[i] = __float_as_uint(v) >> 16" : "p[i] = as_uint(v) >> 16";
  } else if (type == Type::f16) {
    element = is_cuda ? "__half" : "half";
    load = is_cuda ? "__half2float(p[i])" : "vload_half(0, p + i)";
    store = is_cuda ? "p[i] = __float2half(v)" : "vstore_half(v, 0, p + i)";
  }
  return fmt::format(
      "{}\ntypedef {} W;\n#define T {}\n#define LOAD(p, i) ({})\n#define STORE(p, i, v) ({})\n"
      "#define NOT_A_NUMBER {}\n{}",
      is_cuda ? "#include <cuda_fp16.h>" : "", word, element.empty() ? word : element, load, store,
      detail::is_integer(type) ? "three" : "zero / zero", with_dialect(planted_source));
}

struct Scene {
  Type type;
  Planted fault;
  bool has_nans, is_in_default;
  bool is_masked = false, has_host_reference = false;
  int at = 0;
  Write write = Write::three;
  /// Whether the right output at `at` is what poison is, and which.
  std::optional<detail::Pattern> like_poison;

  [[nodiscard]] bool is_faulty(const Settings& config) const {
    return std::get<std::int64_t>(config.at("variant")) == (is_in_default ? 0 : 2);
  }
};

Scene drawn(Scene scene, Random& random) {
  const auto either = [&] { return random.below(2) == 0; };
  scene.is_masked = scene.fault == Planted::extra || random.below(3) == 0;
  scene.has_host_reference = !scene.is_masked && random.below(3) == 0;
  scene.at = 3 * int(random.below(length / 3)) + (scene.fault == Planted::extra ? 0 : 1);
  if (scene.fault == Planted::extra) scene.write = static_cast<Write>(random.below(3));
  if (scene.fault == Planted::missing && either())
    scene.like_poison = either() ? detail::Pattern::nan : detail::Pattern::zero;
  if (scene.fault != Planted::out_of_bounds) return scene;
  const DeviceInfo& info = device().info();
  const bool has_front_guard = info.backend == Backend::cuda || info.kind == DeviceKind::cpu;
  const int distance = either() ? 0 : int(random.below(detail::guard_bytes / size_of(scene.type)));
  scene.at = has_front_guard && either() ? -1 - distance : length + distance;
  scene.write = static_cast<Write>(random.below(8));
  // No memory shows that 0 was added to an integer.
  if (detail::is_integer(scene.type) && scene.write == Write::add_zero) scene.write = Write::add;
  return scene;
}

class PlantedModel final : public detail::WorkloadModel {
 public:
  PlantedModel(const Scene& scene, SourceCode source) : scene_(scene), source_(std::move(source)) {
    name = "planted";
    add_parameter(scene.type, detail::Role::output);
    add_parameter(scene.type, detail::Role::input);
    has_inputs = true;
    has_reference = scene.has_host_reference;
  }

  [[nodiscard]] Arguments arguments(const Settings&) const override {
    return {{"out", length}, {"in", length}};
  }
  void space(DynamicSpace& space, const Settings&, const DeviceInfo&) const override {
    space.parameters = {{"variant", {}}};
    for (std::int64_t i = 0; i < variants; ++i) space.parameters[0].values.emplace_back(i);
  }
  void plan(Plan& plan, const Settings&, const Settings& config) const override {
    const bool is_faulty = scene_.is_faulty(config);
    const int waste = is_faulty ? 0 : 500 + int(std::get<std::int64_t>(config.at("variant")));
    detail::with_element_type(scene_.type, [&]<class T>(T) {
      source_.launch(plan, {.kernel = "planted",
                            .grid = {length / 32},
                            .block = {32},
                            .arguments = {Out<T>(plan.handle(0)), In<T>(plan.handle(1)),
                                          int{scene_.is_masked}, is_faulty ? int(scene_.fault) : 0,
                                          scene_.at, int(scene_.write), waste}});
    });
  }

  void inputs(const Settings&, std::span<const detail::HostView> views) const override {
    detail::with_element_type(scene_.type, [&]<class T>(T) {
      const std::span in(static_cast<T*>(views[1].data), length);
      for (int i = 0; i < length; ++i) in[i] = T(detail::real_t<T>(i % 50));
      if constexpr (std::is_integral_v<T>) {
        if (!scene_.like_poison) return;
        std::memset(&in[scene_.at], poison_of(scene_.type, *scene_.like_poison), sizeof(T));
        --in[scene_.at];
      } else {
        for (int i = 0; i < length && scene_.has_nans; i += 2) in[i] = T(NAN);
        if (scene_.like_poison == detail::Pattern::zero) in[scene_.at] = T(-1.F);
        if (scene_.like_poison == detail::Pattern::nan && scene_.has_nans) in[scene_.at] = T(NAN);
      }
    });
  }
  [[nodiscard]] std::optional<Tolerance> reference(
      const Settings&, std::span<const detail::HostView> views) const override {
    detail::with_element_type(scene_.type, [&]<class T>(T) {
      using Word = std::conditional_t<std::is_integral_v<T>, T, detail::real_t<T>>;
      for (int i = 0; i < length; ++i)
        static_cast<T*>(views[0].data)[i] = T(Word(static_cast<const T*>(views[1].data)[i]) + 1);
    });
    return std::nullopt;
  }

 private:
  Scene scene_;
  SourceCode source_;
};

void check_property(const Scene& scene, const SourceCode& source) {
  INFO(fmt::format("{}: fault {} at {}, write {}, NaNs {}, in the default {}, masked {}, host {}",
                   to_string(scene.type), int(scene.fault), scene.at, int(scene.write),
                   scene.has_nans, scene.is_in_default, scene.is_masked, scene.has_host_reference));
  static Tuner tuner(device());
  Bench bench;
  std::optional<TuneResult> result;
  const std::string refusal = message_of<WrongResult>(
      [&] { result = tuner.tune(Workload(new PlantedModel(scene, source)), {}, bench.options); });
  INFO(bench.warnings, refusal);

  // Against three that agree, a faulty default is not saved even with a warning.
  if (scene.is_in_default && !scene.has_host_reference && scene.fault != Planted::out_of_bounds) {
    check_holds(refusal, fmt::format("out[{}]", scene.at));
    CHECK(files_below(bench.folder / "configs").empty());
    return;
  }
  REQUIRE(result.has_value());
  CHECK_FALSE(scene.is_faulty(result->best.config));
  CHECK(result->failed.wrong == 1);
  const auto trials = detail::read_journal(result->journal).sections.at(0).trials;
  CHECK(trials.size() == variants);
  for (const detail::Trial& trial : trials)
    CHECK((trial.status == detail::Status::ok) != scene.is_faulty(trial.config));
}

TEST_CASE("no planted fault is saved, and no right config is called wrong") {
  const char* scale = std::getenv("HONE_TEST_RANDOM_SCALE");
  const int rounds = scale != nullptr ? std::stoi(scale) : 1;
  Random random(14);
  for (const Type type : {Type::i8, Type::u8, Type::i16, Type::u16, Type::i32, Type::u32, Type::i64,
                          Type::u64, Type::f16, Type::bf16, Type::f32, Type::f64}) {
    const auto source = SourceCode::from_text(device().info().backend, source_for(type));
    for (int i = 0; i < 16 * rounds; ++i) {
      const Scene scene{type, static_cast<Planted>(1 + i % 4), i / 4 % 2 == 1, i / 8 % 2 == 1};
      if (!scene.has_nans || !detail::is_integer(type))
        check_property(drawn(scene, random), source);
    }
  }
}

}  // namespace
}  // namespace hone::test
