#include "dsl/emit/dialect.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "hone/dsl/error.hpp"

namespace hone::detail {

std::string Dialect::helper(std::string_view result, const std::string& name,
                            std::string_view parameters, std::string_view body) {
  if (std::ranges::find(helper_names_, name) != helper_names_.end()) return name;
  helper_names_.push_back(name);
  helpers_ += fmt::format("{} {} {}({}) {{\n", words.helper, result, name, parameters);
  for (std::size_t start = 0; start < body.size();) {
    const std::size_t end = std::min(body.find('\n', start), body.size());
    helpers_ += fmt::format("  {}\n", body.substr(start, end - start));
    start = end + 1;
  }
  helpers_ += "}\n\n";
  return name;
}

std::unique_ptr<Dialect> dialect_for(const DeviceInfo& device, const Usage& usage) {
  switch (device.backend) {
    case Backend::cuda: return cuda_dialect(device);
    case Backend::opencl: return opencl_dialect(device, usage);
  }
  throw InternalError("there is no such back end");
}

}  // namespace hone::detail
