#include "tests/tiles/trial.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "dsl/check/machine.hpp"
#include "dsl/describe/elements.hpp"
#include "dsl/describe/workload.hpp"
#include "dsl/tiles/model/model.hpp"
#include "runtime/compile/nvrtc.hpp"
#include "runtime/execute/executable.hpp"
#include "support/environment.hpp"
#include "support/text.hpp"

namespace hone::test {
namespace {

using Bytes = std::vector<std::byte>;

constexpr std::int64_t margin = 32;

std::string backend() { return detail::environment("HONE_TEST_BACKEND"); }
bool is_interpreted() { return backend().starts_with("check:"); }

void for_positions(const Position& shape, const std::function<void(const Position&)>& visit) {
  if (std::ranges::count(shape, 0) > 0) return;
  for (Position at(shape.size());;) {
    visit(at);
    std::size_t axis = shape.size();
    for (; axis > 0 && ++at[axis - 1] == shape[axis - 1]; --axis) at[axis - 1] = 0;
    if (axis == 0) return;
  }
}

Bytes encoded(Type type, std::span<const double> values) {
  Bytes bytes(values.size() * size_of(type));
  detail::with_element_type(type, [&]<class T>(T) {
    using Number = std::conditional_t<std::is_arithmetic_v<T>, T, float>;
    for (std::size_t i = 0; i < values.size(); ++i)
      reinterpret_cast<T*>(bytes.data())[i] = T(Number(values[i]));
  });
  return bytes;
}

void decode(Type type, std::span<const std::byte> bytes, double* values) {
  detail::with_element_type(type, [&]<class T>(T) {
    using Number = std::conditional_t<std::is_arithmetic_v<T>, T, float>;
    for (std::size_t i = 0; i < bytes.size() / sizeof(T); ++i)
      values[i] = double(Number(reinterpret_cast<const T*>(bytes.data())[i]));
  });
}

struct UntypedKernel : tiles::AnyKernel {
  using AnyKernel::launch_untyped;
};

}  // namespace

DeviceInfo traced_device() {
  if (is_interpreted()) return device_profile(backend().substr(backend().find(':') + 1));
  return backend() == "nvrtc" ? device_profile("h100") : device().info();
}

std::vector<std::uint64_t> seeds(int on_a_gpu, int in_the_checker, int elsewhere) {
  const std::string asked = detail::environment("HONE_TEST_TILE_CASES"),
                    shard = detail::environment("HONE_TEST_SHARD");
  const bool is_quick = backend() != "nvrtc" && traced_device().kind == DeviceKind::gpu;
  const int count = !asked.empty()     ? std::stoi(asked)
                    : is_interpreted() ? in_the_checker
                    : is_quick         ? on_a_gpu
                                       : elsewhere;
  std::vector<std::uint64_t> taken;
  const int step = shard.empty() ? 1 : std::stoi(shard.substr(shard.find('/') + 1));
  for (int seed = shard.empty() ? 0 : std::stoi(shard); seed < count; seed += step)
    taken.push_back(seed);
  return taken;
}

double rounded(Type type, double value) {
  decode(type, encoded(type, {&value, 1}), &value);
  return value;
}

std::int64_t HostTensor::place(const Position& at) const {
  return std::inner_product(at.begin(), at.end(), strides.begin(), offset);
}

double HostTensor::get(const Position& at) const {
  for (std::size_t axis = 0; axis < at.size(); ++axis) {
    if (at[axis] < 0 || at[axis] >= shape[axis]) return 0;
  }
  return memory[place(at)];
}

void HostTensor::fill(const std::function<double(const Position&)>& value) {
  for_positions(shape, [&](const Position& at) { memory[place(at)] = value(at); });
  decode(type, encoded(type, memory), memory.data());
}

Trial::Trial(const tiles::AnyKernel& kernel, Settings sizes, std::uint64_t seed)
    : random(seed), kernel_(kernel), description_(fmt::format("seed {}", seed)) {
  const detail::TileDefinition& definition = kernel.definition();
  const bool is_tidy = random.below(2) == 0;
  for (std::size_t i = 0; i < definition.arguments.size(); ++i) {
    const auto& [name, axes, example] = definition.arguments[i];
    const detail::Slot& slot = definition.signature[i];
    if (example) {
      scalars[name] = std::stod(to_string(*example));
      continue;
    }
    Position shape;
    for (const std::string& axis : axes) shape.push_back(std::get<std::int64_t>(sizes.at(axis)));
    HostTensor& tensor = tensors[name] =
        laid_out(slot.type, shape, slot.is_written(), is_tidy || random.below(3) == 0);
    if (slot.is_read())
      tensor.fill([&](const Position&) {
        return detail::is_integer(slot.type) ? 0 : 2 * random.uniform() - 1;
      });
  }
}

/// A tidy tensor has aligned rows, along one of its last two axes.
HostTensor Trial::laid_out(Type type, const Position& shape, bool is_written, bool is_tidy) {
  const auto below = [&](int end) { return std::int64_t(random.below(end)); };
  HostTensor tensor{type, shape, Position(shape.size()), margin + (is_tidy ? 0 : below(9))};
  std::vector<std::size_t> order(shape.size());
  std::iota(order.rbegin(), order.rend(), 0);
  if (order.size() > 1 && below(3) == 0)
    std::swap(order[0], order[is_tidy ? 1 : 1 + below(int(order.size()) - 1)]);
  std::int64_t stride = !is_tidy && below(6) == 0 ? 2 : 1;
  for (const std::size_t axis : order) {
    const bool repeats = !is_written && !detail::is_integer(type) &&
                         (!is_tidy || axis + 2 < shape.size()) && below(8) == 0;
    tensor.strides[axis] = repeats ? 0 : stride;
    stride *= std::max<std::int64_t>(shape[axis], 1);
    stride = is_tidy ? (ceil_div(stride, 8) + below(2)) * 8 : stride + below(2) * below(5);
  }
  tensor.memory.assign(tensor.offset + stride + margin, is_written                 ? 96
                                                        : detail::is_integer(type) ? 100
                                                                                   : NAN);
  return tensor;
}

Settings Trial::random_config(const Workload& workload, const Settings& problem) {
  DynamicSpace space = workload.space(problem, traced_device());
  // Half of them are configs that a search would pass over.
  if (!fixed.empty() || random.below(2) == 0)
    std::erase_if(space.constraints, [](const Constraint& own) { return !own.required; });
  for (std::size_t i = 0; i < space.parameters.size(); ++i) {
    const Parameter& parameter = space.parameters[i];
    const Setting* value = fixed.find(parameter.name);
    // Each instruction is as likely as another, though fewer configs have the fastest.
    if (parameter.name.ends_with("instruction"))
      value = &parameter.values[random.below(parameter.values.size())];
    if (value == nullptr) continue;
    const auto position = std::ranges::find(parameter.values, *value) - parameter.values.begin();
    space.constraints.push_back({"fixed", {i}, [=](auto point) { return point[i] == position; }});
  }
  std::erase_if(space.constraints,
                [](const Constraint& own) { return own.name == "the instruction is the fastest"; });
  try {
    const SearchSpace configs(space);
    // A processor's compiler takes minutes over the longest kernels.
    constexpr std::size_t longest_source = 30'000;
    for (int attempt = 0;; ++attempt) {
      Settings config = space.config(configs.sample(random));
      // Every part of a split works on a whole tile, which the interpreter has no time for.
      const auto number = [&](std::string_view name) {
        return config.find(name) == nullptr ? 1 : std::get<std::int64_t>(*config.find(name));
      };
      if (attempt < 100 && number("tile_rows") * number("split") > 4096) continue;
      if (traced_device().kind != DeviceKind::cpu ||
          workload.source(problem, config, traced_device()).size() <
              longest_source * (1 + attempt / 20))
        return config;
    }
  } catch (const UsageError&) {
    return workload.space(problem, traced_device()).complete({});
  }
}

bool Trial::run() {
  given_ = tensors;
  const auto definition = std::make_shared<const detail::TileDefinition>(kernel_.definition());
  const tiling::Signature signature(*definition);
  tiling::Symbols symbols(signature.axes.size());
  for (const tiling::TensorInfo& info : signature.tensors) {
    const HostTensor& tensor = tensors.at(info.name);
    for (std::size_t i = 0; i < info.axes.size(); ++i) symbols[info.axes[i]] = tensor.shape[i];
    symbols.insert(symbols.end(), tensor.strides.begin(), tensor.strides.end());
    symbols.push_back(tensor.offset * size_of(tensor.type) % 16);
    description_ +=
        fmt::format(", {} at {} by {}", info.name, tensor.offset,
                    detail::join(tensor.strides, [](auto n) { return std::to_string(n); }, " "));
  }
  const auto* model = new tiling::TileModel(definition, symbols);
  const Workload workload(model);
  const Settings problem = model->problem_of(symbols),
                 config = is_plainest ? Settings{} : random_config(workload, problem);
  description_ += fmt::format(", {} with {}", to_string(problem),
                              is_plainest ? "the plainest lowering" : to_string(config));
  INFO(description_);

  const DeviceInfo info = traced_device();
  const auto trace = [&] {
    const detail::TraceOptions options{.portable = is_interpreted()};
    auto plan = is_plainest ? detail::make_reference_plan(workload, problem, info, options)
                            : detail::make_plan(workload, problem, config, info, options);
    plan.check_limits(info);
    return plan;
  };
  std::vector<Bytes> contents;
  for (std::size_t i = 0; i < definition->arguments.size(); ++i) {
    const std::string& name = definition->arguments[i].name;
    contents.push_back(encoded(definition->signature[i].type, scalars.contains(name)
                                                                  ? std::span(&scalars[name], 1)
                                                                  : tensors[name].memory));
  }

  if (backend() == "nvrtc") {
    require_nvrtc();
    for (const detail::Kernel& kernel : trace().kernels)
      CHECK(detail::compile_cuda(kernel.source, info.architecture).starts_with("\177ELF"));
    return false;
  }
  if (is_interpreted()) {
    const detail::PlanData plan = trace();
    checker::Machine machine(plan, info, CheckOptions{}.max_operations, {random.below(100)});
    std::vector<std::int64_t> offsets(contents.size());
    for (const tiling::TensorInfo& own : signature.tensors)
      offsets[own.slot] = tensors[own.name].offset * size_of(own.type);
    for (int i = 0; i < std::ssize(contents); ++i)
      machine.set(i, std::span(contents[i]).subspan(offsets[i], plan.slots[i].bytes()));
    machine.run(detail::main_stage);
    for (const Finding& finding : machine.findings) FAIL_CHECK(to_string(finding));
    for (const tiling::TensorInfo& own : signature.tensors)
      decode(own.type, machine.contents(own.slot),
             &tensors[own.name].memory[tensors[own.name].offset]);
    return machine.findings.empty();
  }

  std::vector<detail::Allocation> buffers;
  std::vector<detail::TileArgument> arguments(contents.size());
  std::vector<detail::RawArgument> raw(contents.size());
  std::vector<tiles::Shape> shapes;
  shapes.reserve(2 * contents.size());
  for (std::size_t i = 0; i < contents.size(); ++i) {
    const std::string& name = definition->arguments[i].name;
    if (scalars.contains(name)) {
      std::memcpy(&arguments[i].raw.address.offset, contents[i].data(), contents[i].size());
    } else {
      const HostTensor& tensor = tensors[name];
      buffers.emplace_back(device(), std::ssize(tensor.memory), size_of(tensor.type))
          .upload(stream(), contents[i].data(), tensor.memory.size());
      arguments[i] = {buffers.back().argument(tensor.offset), &shapes.emplace_back(tensor.shape),
                      &shapes.emplace_back(tensor.strides)};
    }
    raw[i] = arguments[i].raw;
  }
  if (is_plainest) {
    detail::Executable executable(device().context(), trace());
    executable.call(stream().native(), raw);
    stream().synchronize();
  } else {
    kernel_.configure({.pinned = config});
    UntypedKernel{kernel_}.launch_untyped(stream(), arguments);
    stream().synchronize();
    kernel_.configure({});
  }
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    const tiling::TensorInfo& own = signature.tensors[i];
    buffers[i].download(stream(), contents[own.slot].data());
    decode(own.type, contents[own.slot], tensors[own.name].memory.data());
  }
  return true;
}

void Trial::expect(const std::string& name, double share,
                   const std::function<double(const Position&)>& value) const {
  HostTensor expected = given_.at(name);
  expected.fill(value);
  double squares = 0, count = 0;
  for_positions(expected.shape, [&](const Position& at) {
    squares += expected.get(at) * expected.get(at), ++count;
  });
  compare(name, expected, {share > 0 ? share * std::sqrt(squares / count) : 0, share});
}

void Trial::expect_each(const std::string& name, Tolerance tolerance,
                        const std::function<double(const Position&)>& value) const {
  HostTensor expected = given_.at(name);
  expected.fill(value);
  compare(name, expected, tolerance);
}

void Trial::compare(const std::string& name, const HostTensor& expected,
                    Tolerance tolerance) const {
  INFO(description_);
  const HostTensor& actual = tensors.at(name);
  std::vector<double> allowed(expected.memory.size());
  for_positions(expected.shape, [&](const Position& at) {
    if (std::isfinite(expected.get(at)))
      allowed[expected.place(at)] =
          tolerance.absolute + tolerance.relative * std::abs(expected.get(at));
  });
  std::string first_difference;
  for (std::size_t i = 0; i < allowed.size() && first_difference.empty(); ++i) {
    if (actual.memory[i] != expected.memory[i] &&
        !(std::isnan(actual.memory[i]) && std::isnan(expected.memory[i])) &&
        !(std::abs(actual.memory[i] - expected.memory[i]) <= allowed[i]))
      first_difference = fmt::format("{}[{}] is {}, not {}", name, std::int64_t(i) - actual.offset,
                                     actual.memory[i], expected.memory[i]);
  }
  CHECK(first_difference == "");
}

}  // namespace hone::test
