#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <boost/container/small_vector.hpp>

#include "hone/dynamic.hpp"

namespace hone::python {

namespace nb = nanobind;

/// hone's own stream on the device of that id, or with None on the default device.
const Stream& own_stream(nb::handle device);

/// The arguments of one call. It keeps their memory alive, and needs the GIL except in `launch`.
class CallArguments {
 public:
  /// The names are for messages, and may be fewer than the arguments.
  CallArguments(const std::string& workload, std::span<const nb::handle> given,
                std::span<const char* const> names = {});

  /// The current stream of the arrays' library, or for arrays on the host one of hone's own.
  [[nodiscard]] Stream stream(nb::handle device) const;
  [[nodiscard]] bool are_on_host() const { return !device_; }
  /// That stream's. For arrays on the host it makes no context.
  [[nodiscard]] Device device(nb::handle device) const;
  /// Launches without the GIL, and shows the warnings.
  void launch(const dynamic::Launcher& launcher, nb::handle device, const Settings& fields) const;

  [[nodiscard]] dynamic::Values all() const { return {values.data(), values.size()}; }

  boost::container::small_vector<dynamic::Value, 8> values;

 private:
  dynamic::Value value_of(nb::handle object);
  dynamic::Value exchanged(nb::handle object, nb::handle capsule);
  dynamic::Value exported(nb::handle object);
  void use_stream(void* stream);

  std::vector<nb::ndarray<nb::ro>> kept_;
  std::optional<Device> device_;
  std::optional<void*> stream_;
  /// Whether a library does not order its work by a stream that hone knows.
  bool must_wait_ = false;
};

}  // namespace hone::python
