// Workloads as Python calls them: the built-in ones, a library's, and saved winners.

#include <dlfcn.h>
#include <fmt/format.h>
#include <nanobind/stl/map.h>

#include "hone/tuner/dynamic.hpp"
#include "hone/workloads.hpp"
#include "python/native/arguments.hpp"
#include "python/native/options.hpp"
#include "python/native/overloads.hpp"
#include "python/native/parts.hpp"
#include "python/native/values.hpp"

namespace hone::python {
namespace {

/// A call of a kernel, with its overload chosen.
struct KernelCall {
  KernelCall(const Overloads& kernel, const nb::tuple& given, const nb::dict& keywords)
      : arguments(kernel.name(), std::vector<nb::handle>(given.begin(), given.end())),
        fields(settings_of(keywords)),
        launcher(kernel.choose(arguments.all(), fields)) {}

  CallArguments arguments;
  Settings fields;
  const dynamic::Launcher& launcher;
};

/// Gives the positions of the outputs.
nb::list launch(const Overloads& kernel, const nb::tuple& given, const nb::dict& keywords,
                nb::handle device) {
  const KernelCall call(kernel, given, keywords);
  call.arguments.launch(call.launcher, device, call.fields);
  nb::list written;
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (call.launcher.parameters()[i].is_output) written.append(i);
  }
  return written;
}

nb::tuple missing_output(const Overloads& kernel, std::size_t position, const nb::tuple& given,
                         const nb::dict& keywords, nb::handle device) {
  const KernelCall call(kernel, given, keywords);
  const std::vector<std::int64_t> shape = call.launcher.shape(
      position, call.arguments.device(device), call.arguments.all(), call.fields);
  return nb::make_tuple(shape, to_text(to_string(call.launcher.parameters()[position].type)));
}

nb::dict choice(const Overloads& kernel, const nb::tuple& given, const nb::dict& keywords,
                nb::handle device) {
  const KernelCall call(kernel, given, keywords);
  const Device own = call.arguments.device(device);
  const Settings problem = call.launcher.problem(own, call.arguments.all(), call.fields);
  nb::dict result = to_dict(call.launcher.look_up(own, problem));
  result["problem"] = to_dict(problem);
  show_warnings();
  return result;
}

nb::dict tune_kernel(const Overloads& kernel, const nb::tuple& given, const nb::dict& keywords,
                     nb::handle device, const nb::dict& wishes) {
  const KernelCall call(kernel, given, keywords);
  const Device own = call.arguments.device(device);
  const auto stream =
      call.arguments.are_on_host() ? std::nullopt : std::optional(call.arguments.stream(device));
  Interruptible interruptible;
  const TuneOptions options = tune_options_of(wishes, interruptible);
  TunerOptions devices = tuner_options_of(wishes);
  devices.devices = own.id();
  return to_dict(interruptible.run([&] {
    Tuner tuner(devices);
    const dynamic::Values values = call.arguments.all();
    return stream ? dynamic::tune(tuner, call.launcher, *stream, values, call.fields, options)
                  : dynamic::tune(tuner, call.launcher, own, values, call.fields, options);
  }));
}

nb::list signatures(const Overloads& kernel) {
  nb::list all;
  for (const dynamic::Launcher& launcher : kernel.all) {
    nb::list parameters;
    for (const dynamic::Launcher::Parameter& own : launcher.parameters())
      parameters.append(nb::make_tuple(to_text(to_string(own.type)), own.is_array, own.is_written));
    all.append(nb::make_tuple(to_dict(launcher.tags()), parameters));
  }
  return all;
}

using Families = std::map<std::string, std::vector<Workload>>;

Families by_name(const std::vector<Workload>& workloads) {
  Families families;
  for (const Workload& workload : workloads) families[workload.name()].push_back(workload);
  return families;
}

/// The library holds none of hone's code, and is never closed.
Families load(const std::string& path) {
  // Python has opened this module for itself alone.
  if (Dl_info self{}; dladdr(reinterpret_cast<void*>(&load), &self) != 0)
    dlopen(self.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL);
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    const std::string cause = dlerror();  // NOLINT(concurrency-mt-unsafe): it is per thread.
    const bool is_foreign = cause.find("undefined symbol") != std::string::npos &&
                            cause.substr(cause.rfind(':')).find("hone") != std::string::npos;
    throw UsageError(cause + (is_foreign
                                  ? ". Build it again, against the headers of this version of hone"
                                  : ""));
  }
  auto* list = reinterpret_cast<void (*)(std::vector<Workload>&)>(dlsym(library, "hone_library"));
  if (list == nullptr)
    throw UsageError(fmt::format("{}: it has no HONE_PYTHON_LIBRARY(...)", path));
  std::vector<Workload> workloads;
  list(workloads);
  return by_name(workloads);
}

Overloads kernel_of(const std::vector<Workload>& family) {
  std::vector<dynamic::Launcher> launchers;
  launchers.reserve(family.size());
  for (const Workload& workload : family)
    launchers.emplace_back(workload, LaunchOptions{.warn = keep_warning});
  return Overloads(std::move(launchers));
}

Overloads saved(const std::string& name, const std::string& device, const nb::dict& problem,
                const nb::dict& options) {
  Overloads kernel({dynamic::saved(name, Device(device).info(), settings_of(problem),
                                   launch_options_of(options))});
  show_warnings();
  return kernel;
}

void configure(const Overloads& kernel, const nb::dict& options) {
  for (const dynamic::Launcher& launcher : kernel.all)
    launcher.configure(launch_options_of(options, launcher.options()));
  show_warnings();
}

}  // namespace

void add_kernels(nb::module_& module) {
  const auto device = nb::arg("device").none();
  nb::class_<Workload>(module, "Workload");  // NOLINT(bugprone-unused-raii)
  nb::class_<Overloads>(module, "Kernel")
      .def_prop_ro("name", &Overloads::name)
      .def("signatures", &signatures)
      .def("configure", &configure)
      .def("launch", &launch, nb::arg("arguments"), nb::arg("fields"), device)
      .def("missing_output", &missing_output, nb::arg("position"), nb::arg("arguments"),
           nb::arg("fields"), device)
      .def("choice", &choice, nb::arg("arguments"), nb::arg("fields"), device)
      .def("tune", &tune_kernel, nb::arg("arguments"), nb::arg("fields"), device,
           nb::arg("options"));
  module.def("built_in", [] { return by_name(built_in_workloads()); });
  module.def("load", &load);
  module.def("kernel", &kernel_of);
  module.def("saved", &saved);
}

}  // namespace hone::python
