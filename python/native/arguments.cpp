#include "python/native/arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "python/native/interpreter.hpp"
#include "python/native/values.hpp"

namespace hone::python {
namespace {

using nb::dlpack::dltensor;

/// DLPack's table of C functions, as of its version 1.3. It is far quicker than `__dlpack__`.
struct ExchangeTable {
  std::uint32_t major, minor;
  const void *older, *allocate, *to_managed, *from_managed;
  int (*to_tensor)(void* object, dltensor* tensor);
  int (*current_stream)(std::int32_t device_type, std::int32_t device, void** stream);
};

// DLPack's numbers for where memory is.
constexpr int host_memory = 1, cuda_memory = 2, pinned_memory = 3, managed_memory = 13;

/// It is never freed, so that nothing is left to do after the interpreter has gone.
nb::handle interned(const char* name) { return PyUnicode_InternFromString(name); }

Type element_type(nb::dlpack::dtype type) {
  using Code = nb::dlpack::dtype_code;
  struct Row {
    Code code;
    Type type;
  };
  static constexpr std::array<Row, 13> rows{{{Code::Float, Type::f32},
                                             {Code::Bfloat, Type::bf16},
                                             {Code::Float, Type::f16},
                                             {Code::Float, Type::f64},
                                             {Code::Int, Type::i8},
                                             {Code::Int, Type::i16},
                                             {Code::Int, Type::i32},
                                             {Code::Int, Type::i64},
                                             {Code::UInt, Type::u8},
                                             {Code::UInt, Type::u16},
                                             {Code::UInt, Type::u32},
                                             {Code::UInt, Type::u64},
                                             {Code::Bool, Type::u8}}};
  for (const Row& row : rows) {
    if (type.code == static_cast<std::uint8_t>(row.code) && type.bits == 8 * size_of(row.type) &&
        type.lanes == 1)
      return row.type;
  }
  throw UsageError("holds a type that hone lacks");
}

std::optional<Device> device_at(int kind, int number) {
  if (kind == host_memory || kind == pinned_memory) return std::nullopt;
  if (kind != cuda_memory && kind != managed_memory)
    throw UsageError("is neither on the host nor on a CUDA device");
  static std::map<int, Device> known;
  const auto found = known.find(number);
  if (found != known.end()) return found->second;
  return known.emplace(number, Device(fmt::format("cuda:{}", number))).first->second;
}

dynamic::Array array_of(const dltensor& tensor) {
  const auto along_axes = [&](const std::int64_t* numbers) {
    return tiles::Shape(std::span(numbers, numbers != nullptr ? tensor.ndim : 0));
  };
  return {element_type(tensor.dtype), static_cast<std::byte*>(tensor.data) + tensor.byte_offset,
          along_axes(tensor.shape), along_axes(tensor.strides),
          device_at(tensor.device.device_type, tensor.device.device_id)};
}

/// What PyTorch knows of a tensor and DLPack cannot say.
bool is_plain(nb::handle tensor) {
  static const nb::handle requires_grad = interned("requires_grad"), is_neg = interned("is_neg");
  const nb::object gradient = nb::getattr(tensor, requires_grad, nb::none());
  return gradient.is_none() ||
         (gradient.ptr() == Py_False && tensor.attr(is_neg)().ptr() == Py_False);
}

nb::object helper(const char* name) { return nb::module_::import_("hone._arrays").attr(name); }

Device named_device(nb::handle device) {
  return Device(device.is_none() ? "" : nb::str(device).c_str());
}

}  // namespace

const Stream& own_stream(nb::handle device) {
  // They outlive the drivers, so they are never released.
  static auto& streams = *new std::map<const void*, Stream>;
  const Device chosen = named_device(device);
  return streams.try_emplace(&chosen.context(), chosen).first->second;
}

CallArguments::CallArguments(const std::string& workload, std::span<const nb::handle> given,
                             std::span<const char* const> names) {
  const auto label = [&] {
    const std::size_t i = values.size();
    return i < names.size() ? fmt::format("{}: '{}'", workload, names[i])
                            : fmt::format("{}: argument {}", workload, i + 1);
  };
  try {
    for (const nb::handle object : given) values.push_back(value_of(object));
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{} {}", label(), error.what()));
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw;
    throw UsageError(
        fmt::format("{} cannot be passed: {}", label(), nb::str(error.value()).c_str()));
  }
}

dynamic::Value CallArguments::value_of(nb::handle object) {
  static const nb::handle table_name = interned("__dlpack_c_exchange_api__");
  if (object.is_none()) return {};
  if (PyFloat_Check(object.ptr())) return PyFloat_AsDouble(object.ptr());
  if (PyLong_Check(object.ptr())) {
    const nb::int_ number(object.attr("__int__")());
    if (std::int64_t value = 0; nb::try_cast(number, value)) return value;
    if (std::uint64_t value = 0; nb::try_cast(number, value)) return value;
    throw UsageError("is an integer of more than 64 bits");
  }
  const nb::object table = nb::getattr(object.type(), table_name, nb::none());
  return table.is_none() ? exported(object) : exchanged(object, table);
}

dynamic::Value CallArguments::exchanged(nb::handle object, nb::handle capsule) {
  const auto* table =
      static_cast<const ExchangeTable*>(PyCapsule_GetPointer(capsule.ptr(), "dlpack_exchange_api"));
  if (table == nullptr) throw nb::python_error();
  if (table->major != 1 || table->to_tensor == nullptr) return exported(object);
  if (!is_plain(object)) helper("check_tensor")(object);
  dltensor tensor;
  if (table->to_tensor(object.ptr(), &tensor) != 0) throw nb::python_error();
  const dynamic::Array array = array_of(tensor);
  if (!array.device) return array;
  void* stream = nullptr;
  if (table->current_stream(tensor.device.device_type, tensor.device.device_id, &stream) != 0)
    throw nb::python_error();
  if (!device_) device_ = array.device;
  if (device_ == array.device) use_stream(stream);
  return array;
}

dynamic::Value CallArguments::exported(nb::handle object) {
  const nb::object result = helper("export")(object);
  if (!nb::isinstance<nb::tuple>(result)) return value_of(result);
  nb::ndarray<nb::ro>& kept = kept_.emplace_back();
  if (!nb::try_cast(result.attr("data"), kept, false))
    throw UsageError("has a type, a byte order or strides that DLPack cannot describe");
  dynamic::Array array = array_of({const_cast<void*>(kept.data()),
                                   {kept.device_type(), kept.device_id()},
                                   static_cast<std::int32_t>(kept.ndim()),
                                   kept.dtype(),
                                   const_cast<std::int64_t*>(kept.shape_ptr()),
                                   const_cast<std::int64_t*>(kept.stride_ptr())});
  if (nb::cast<bool>(result.attr("is_bf16"))) array.type = Type::bf16;
  array.read_only = nb::cast<bool>(result.attr("read_only"));
  if (!array.device) return array;
  if (!device_) device_ = array.device;
  must_wait_ |= nb::cast<bool>(result.attr("must_wait"));
  if (const nb::object stream = result.attr("stream"); !stream.is_none() && device_ == array.device)
    use_stream(PyLong_AsVoidPtr(stream.ptr()));
  return array;
}

void CallArguments::use_stream(void* stream) {
  if (stream_.value_or(stream) != stream)
    throw UsageError(
        "comes from a library whose current stream is not that of the arrays before it");
  stream_ = stream;
}

Stream CallArguments::stream(nb::handle device) const {
  if (!device_) return own_stream(device);
  if (!device.is_none() && own_stream(device).device() != device_) {
    throw UsageError(fmt::format("'device' is {}, but the arrays are on {}",
                                 nb::str(device).c_str(), device_->id()));
  }
  if (!stream_) return own_stream(to_text(device_->id()));
  Stream current(static_cast<CUstream_st*>(*stream_));
  if (current.device() == device_) return current;
  const auto first = std::ranges::find_if(values, [](const dynamic::Value& value) {
    return std::holds_alternative<dynamic::Array>(value) && std::get<dynamic::Array>(value).device;
  });
  throw UsageError(fmt::format("argument {} is on {}, but this thread's current device is {}",
                               first - values.begin() + 1, device_->id(), current.device().id()));
}

Device CallArguments::device(nb::handle device) const {
  return are_on_host() ? named_device(device) : stream(device).device();
}

void CallArguments::launch(const dynamic::Launcher& launcher, nb::handle device,
                           const Settings& fields) const {
  const Stream queue = stream(device);
  {
    const Unlocked unlocked;
    launcher(queue, all(), fields);
    if (must_wait_) queue.synchronize();
  }
  show_warnings();
}

}  // namespace hone::python
