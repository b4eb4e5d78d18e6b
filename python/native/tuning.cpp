// Tuning a hand-written kernel that Python describes.

#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>

#include <atomic>

#include "hone/tuner/dynamic.hpp"
#include "python/native/options.hpp"
#include "python/native/parts.hpp"
#include "python/native/values.hpp"

namespace hone::python {
namespace {

using dynamic::SourceCall;

/// A search asks about the same values again and again, so the answers are kept if they are few.
Constraint constraint_of(nb::handle given, const DynamicSpace& space) {
  constexpr double most_kept = 1 << 24;
  Constraint constraint;
  read(given, "name", constraint.name);
  read(given, "parameters", constraint.parameters);
  std::vector<std::size_t> sizes;
  double combinations = 1;
  for (const std::size_t i : constraint.parameters)
    combinations *= double(sizes.emplace_back(space.parameters.at(i).values.size()));
  enum class Answer : std::uint8_t { unknown, no, yes };
  const auto answers = std::make_shared<std::vector<std::atomic<Answer>>>(
      combinations <= most_kept ? static_cast<std::size_t>(combinations) : 0);
  constraint.holds = [sizes, answers, read = constraint.parameters,
                      holds = nb::handle(given["holds"])](std::span<const std::uint32_t> point) {
    std::size_t place = 0;
    for (std::size_t i = 0; i < read.size(); ++i) place = place * sizes[i] + point[read[i]];
    Answer answer = answers->empty() ? Answer::unknown : (*answers)[place].load();
    if (answer != Answer::unknown) return answer == Answer::yes;
    const nb::gil_scoped_acquire lock;
    nb::list positions;
    for (const std::size_t i : read) positions.append(point[i]);
    answer = nb::cast<bool>(holds(positions)) ? Answer::yes : Answer::no;
    if (!answers->empty()) (*answers)[place] = answer;
    return answer == Answer::yes;
  };
  return constraint;
}

DynamicSpace space_of(nb::handle given) {
  DynamicSpace space;
  for (const nb::handle item : given["parameters"]) {
    Parameter& parameter = space.parameters.emplace_back();
    read(item, "name", parameter.name);
    read(item, "default", parameter.default_index);
    for (const nb::handle value : item["values"]) parameter.values.push_back(setting_of(value));
  }
  for (const nb::handle item : given["constraints"])
    space.constraints.push_back(constraint_of(item, space));
  return space;
}

SourceCall::Passed passed_of(nb::handle given) {
  if (nb::isinstance<nb::int_>(given)) return SourceCall::Argument{nb::cast<std::size_t>(given)};
  if (!nb::isinstance<nb::bytes>(given))
    return SourceCall::LocalMemory{nb::cast<std::int64_t>(given.attr("size"))};
  const auto bytes = nb::borrow<nb::bytes>(given);
  const auto* first = static_cast<const std::byte*>(bytes.data());
  return std::vector(first, first + bytes.size());
}

SourceCall call_of(nb::handle given, Backend language) {
  SourceCall call{language};
  read(given, "text", call.text);
  read(given, "file_name", call.file_name);
  read(given, "include_paths", call.include_paths);
  SourceLaunch& launch = call.launch;
  read(given, "kernel", launch.kernel);
  read(given, "macros", launch.macros);
  read(given, "without_macro", launch.without_macro);
  read(given, "shared_bytes", launch.shared_bytes);
  read(given, "compiler_options", launch.compiler_options);
  std::array<std::int64_t, 3> grid{};
  std::array<int, 3> block{};
  read(given, "grid", grid);
  read(given, "block", block);
  launch.grid = {grid[0], grid[1], grid[2]};
  launch.block = {block[0], block[1], block[2]};
  for (const nb::handle item : given["passed"]) call.passed.push_back(passed_of(item));
  for (const auto [name, position] : nb::cast<nb::dict>(given["symbols"]))
    call.symbols.push_back({nb::cast<std::string>(name), nb::cast<std::size_t>(position)});
  return call;
}

/// The array must outlive them.
dynamic::Bytes view_of(nb::handle array) {
  if (array.is_none()) return {};
  const auto bytes =
      nb::cast<nb::ndarray<const std::uint8_t, nb::c_contig, nb::device::cpu>>(array, false);
  return std::as_bytes(std::span(bytes.data(), bytes.size()));
}

dynamic::SourceKernel::Judgement ask_judge(nb::handle judge, const Settings& config,
                                           std::span<const dynamic::Bytes> outputs) {
  const nb::gil_scoped_acquire lock;
  nb::list copies;
  // The judge may keep them.
  for (const dynamic::Bytes bytes : outputs)
    copies.append(nb::bytearray(bytes.data(), bytes.size()));
  const nb::object answer = judge(to_dict(config), copies);
  return {nb::cast<std::string>(answer[0]), settings_of(answer[1])};
}

/// It refers to what the dictionary holds.
dynamic::SourceKernel source_kernel_of(const nb::dict& given, Backend language) {
  dynamic::SourceKernel kernel{.space = space_of(given["space"])};
  read(given, "name", kernel.name);
  read(given, "problem", kernel.problem);
  read(given, "judge_version", kernel.judge_version);
  for (const nb::handle item : given["arguments"]) {
    kernel.arguments.push_back(
        {nb::cast<std::string>(item["name"]), type_named(nb::cast<std::string>(item["type"])),
         nb::cast<bool>(item["is_array"]), view_of(item["contents"]), view_of(item["expected"]),
         nb::cast<bool>(item["is_judged"]), nb::cast<std::vector<std::int64_t>>(item["shape"]),
         nb::cast<bool>(item["is_column_major"])});
  }
  kernel.call = [call = nb::handle(given["call"]), language](const Settings& config) {
    const nb::gil_scoped_acquire lock;
    return call_of(call(to_dict(config)), language);
  };
  std::optional<std::array<double, 2>> tolerance;
  read(given, "tolerance", tolerance);
  if (tolerance) kernel.tolerance = Tolerance{(*tolerance)[0], (*tolerance)[1]};
  nb::handle judge;
  read(given, "judge", judge);
  if (judge) kernel.judge = std::bind_front(ask_judge, judge);
  return kernel;
}

template <class Work>
auto with_tuner(const nb::dict& described, const nb::dict& wishes, const Work& work) {
  Interruptible interruptible;
  const TuneOptions options = tune_options_of(wishes, interruptible);
  const TunerOptions devices = tuner_options_of(wishes);
  const Device first(devices.devices.substr(0, devices.devices.find(',')));
  dynamic::SourceKernel kernel = source_kernel_of(described, first.info().backend);
  return interruptible.run([&] {
    Tuner tuner(devices);
    return work(tuner, std::move(kernel), options);
  });
}

nb::dict tune_source(const nb::dict& described, const nb::dict& wishes) {
  return to_dict(with_tuner(described, wishes, [](Tuner& tuner, auto kernel, const auto& options) {
    return dynamic::tune(tuner, std::move(kernel), options);
  }));
}

nb::list run_once(const nb::dict& described, const nb::dict& wishes) {
  nb::list outputs;
  const dynamic::RunResult result = with_tuner(described, wishes, dynamic::run_once);
  for (const std::vector<std::byte>& bytes : result.contents)
    outputs.append(nb::bytearray(bytes.data(), bytes.size()));
  return outputs;
}

nb::object simulate(const nb::dict& space, const nb::callable& result_of, const nb::dict& wishes) {
  Interruptible interruptible;
  TuneOptions options = tune_options_of(wishes, interruptible);
  const nb::handle is_over = wishes["is_over"];
  options.should_stop = [&] {
    const nb::gil_scoped_acquire lock;
    return interruptible.should_stop() || nb::cast<bool>(is_over());
  };
  const DynamicSpace searched = space_of(space);
  const auto answer = [&](const Settings& config) {
    const nb::gil_scoped_acquire lock;
    return trial_of(result_of(to_dict(config)));
  };
  const auto best = interruptible.run([&] { return dynamic::simulate(searched, answer, options); });
  if (!best) return nb::none();
  return to_dict(*best);
}

}  // namespace

void add_tuning(nb::module_& module) {
  module.def("tune_source", &tune_source);
  module.def("run_once", &run_once);
  module.def("simulate", &simulate);
  module.def("count", [](const nb::dict& given) {
    const DynamicSpace space = space_of(given);
    return Interruptible().run([&] { return SearchSpace(space).count(); });
  });
  module.def("strategies", [] {
    std::vector<std::string> names;
    for (const NamedStrategy& strategy : built_in_strategies()) names.push_back(strategy.name);
    return names;
  });
}

}  // namespace hone::python
