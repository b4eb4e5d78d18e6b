#include "runtime/execute/kernels.hpp"

#include <algorithm>
#include <map>

#include "hone/dsl/error.hpp"
#include "runtime/compile/binary_cache.hpp"
#include "runtime/devices/late_compile.hpp"
#include "runtime/devices/platform.hpp"
#include "runtime/store/embedded.hpp"

namespace hone::detail {
namespace {

std::shared_ptr<Module> load_module(Context& context, const KernelSource& source) {
  if (const auto image = embedded_image(source, context.info); !image.empty()) {
    return context.load(image);
  }
  const BinaryCache cache(context.target());
  platform_of(context.info.backend).note_toolchain(context.info.architecture);
  if (const std::string image = cache.find(source); !image.empty()) {
    try {
      return context.load(image);
    } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch)
      // A driver may refuse a binary that it made itself. The source is compiled again.
    }
  }
  if (late_compile_listener != nullptr) late_compile_listener(true);
  const std::string image = context.compile(source);
  if (late_compile_listener != nullptr) late_compile_listener(false);
  cache.store(source, image);
  return context.load(image);
}

struct Loaded {
  std::mutex mutex;
  std::shared_ptr<Function> function;
};

Loaded& entry_for(Context& context, const Kernel& kernel) {
  using Key = std::pair<Context*, std::string>;
  static std::mutex mutex;
  static auto& loaded = *new std::map<Key, Loaded>;
  Key key{&context, kernel.fingerprint()};
  const std::scoped_lock lock(mutex);
  return loaded[std::move(key)];
}

}  // namespace

Functions load_kernels(Context& context, const PlanData& plan) {
  Functions functions;
  for (const Kernel& kernel : plan.kernels) {
    Loaded& entry = entry_for(context, kernel);
    const std::scoped_lock lock(entry.mutex);
    if (!entry.function) {
      entry.function = load_module(context, kernel.source)->function(kernel.source.name, kernel);
    }
    functions.push_back(entry.function);
  }
  return functions;
}

bool can_load_kernels(Context& context, const PlanData& plan) {
  const auto is_embedded = [&](const Kernel& kernel) {
    return !embedded_image(kernel.source, context.info).empty();
  };
  return std::ranges::all_of(plan.kernels, is_embedded) || !context.toolchain().empty();
}

}  // namespace hone::detail
