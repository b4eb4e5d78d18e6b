// hone._core: its errors and devices, and where it finds what came with it.

#include "python/native/interpreter.hpp"
#include "python/native/parts.hpp"
#include "python/native/values.hpp"

#include "hone/dynamic.hpp"

namespace hone::python {
namespace {

template <class Kind>
bool is_a(const Error& error) {
  return dynamic_cast<const Kind*>(&error) != nullptr;
}

const char* class_of(const Error& error) {
  return is_a<UsageError>(error)     ? "UsageError"
         : is_a<TraceError>(error)   ? "TraceError"
         : is_a<CompileError>(error) ? "CompileError"
         : is_a<DeviceError>(error)  ? "DeviceError"
         : is_a<WrongResult>(error)  ? "WrongResult"
         : is_a<NotTuned>(error)     ? "NotTuned"
                                     : "Error";
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    // They belong to this call, and may explain it.
    show_warnings();
    const nb::object kind = nb::module_::import_("hone._errors").attr(class_of(error));
    PyErr_SetObject(kind.ptr(), to_text(error.what()).ptr());
  }
}

nb::dict device_dict(const std::string& id, const DeviceInfo& info) {
  nb::dict device;
  device["id"] = id;
  device["backend"] = to_text(to_string(info.backend));
  device["kind"] = to_text(to_string(info.kind));
  device["name"] = to_text(info.name);
  device["architecture"] = info.architecture;
  device["compute_units"] = info.compute_units;
  device["max_block"] = info.max_block;
  device["memory_bytes"] = info.memory_bytes;
  return device;
}

nb::list devices() {
  nb::list all;
  for (const auto& [id, info] : list_devices()) all.append(device_dict(id, info));
  return all;
}

}  // namespace
}  // namespace hone::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace hone::python;
  // A daemon thread may still hold a kernel at the end.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  module.def("set_home", &hone::dynamic::set_home);
  module.def("end_work", &end_work);
  module.def("devices", &devices);
  module.def("device", [](const std::string& id) {
    const hone::Device device(id);
    return device_dict(device.id(), device.info());
  });
  add_kernels(module);
  add_products(module);
  add_programs(module);
  add_tuning(module);
}
