#pragma once

#include <boost/container/small_vector.hpp>

#include "hone/dynamic/launcher.hpp"

namespace hone::detail {

/// What one argument must be.
struct Wanted {
  std::string name;
  dynamic::Launcher::Parameter parameter;
  /// The elements of a dense array. Empty where any shape and strides will do.
  std::optional<std::int64_t> count;
  /// As in a SourceArgument.
  std::vector<std::int64_t> shape;
  bool is_column_major = false;
  /// The largest value of an integer.
  std::optional<std::int64_t> most;
};

/// Throws UsageError, naming the argument, unless each value is as wanted. With `allow_missing`, an
/// array that is not read may be left out.
void check_values(const std::string& workload, std::span<const Wanted> wanted,
                  dynamic::Values values, bool allow_missing = false);

/// Checked values as a launch takes them, with a copy on the device of those on the host.
class DeviceArguments {
 public:
  DeviceArguments(const std::string& workload, const Stream& stream, std::span<const Wanted> wanted,
                  dynamic::Values values);

  [[nodiscard]] RawArguments raw() const { return {raw_.data(), raw_.size()}; }
  /// Gives the host's arrays what has been written to their copies.
  void copy_back() const;

 private:
  void copy_to_device(std::vector<std::size_t> positions);

  const Stream& stream_;
  std::span<const Wanted> wanted_;
  dynamic::Values values_;
  boost::container::small_vector<RawArgument, 8> raw_;
  std::vector<Allocation> copies_;
};

}  // namespace hone::detail
