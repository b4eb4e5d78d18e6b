// A program that says `using namespace hone`, and has names of its own that hone might come to
// want. If one of these headers declares any of them in `hone`, its use below is ambiguous.

#include <cstdio>
#include <hone/dsl.hpp>
#include <hone/dsl/check.hpp>
#include <hone/dsl/control.hpp>
#include <hone/dsl/device_info.hpp>
#include <hone/dsl/dynamic_space.hpp>
#include <hone/dsl/error.hpp>
#include <hone/dsl/groups.hpp>
#include <hone/dsl/intrinsic.hpp>
#include <hone/dsl/math.hpp>
#include <hone/dsl/memory.hpp>
#include <hone/dsl/packed.hpp>
#include <hone/dsl/patterns.hpp>
#include <hone/dsl/plan.hpp>
#include <hone/dsl/settings.hpp>
#include <hone/dsl/space.hpp>
#include <hone/dsl/threads.hpp>
#include <hone/dsl/types.hpp>
#include <hone/dsl/value.hpp>
#include <hone/dsl/workload.hpp>
#include <hone/gemv.hpp>
#include <hone/prp.hpp>
#include <hone/runtime.hpp>
#include <hone/runtime/buffer.hpp>
#include <hone/runtime/device.hpp>
#include <hone/runtime/launcher.hpp>
#include <hone/runtime/options.hpp>
#include <hone/runtime/run.hpp>
#include <hone/runtime/source.hpp>
#include <hone/sparse_tensor.hpp>
#include <hone/stream.hpp>
#include <hone/tsp.hpp>
#include <hone/ttm.hpp>
#include <hone/tuner.hpp>
#include <hone/tuner/command_line.hpp>
#include <hone/tuner/search_space.hpp>
#include <hone/tuner/strategy.hpp>
#include <hone/tuner/tune.hpp>
#include <hone/workloads.hpp>

namespace own {

struct Gemm {};
struct Scan {};
struct Tile {};
struct Timer {};
struct Features {};
struct Platform {};
struct Operation {};
struct Message {};
struct Cluster {};

hone::Value<float> log1p(hone::Value<float> x) { return hone::log(x + 1.F); }

hone::Value<int> ballot(hone::Value<bool> vote) { return hone::cast<int>(vote); }

void warn(const char* text) { std::puts(text); }

}  // namespace own

using namespace hone;
using namespace own;

void use_types(Gemm, Scan, Tile, Timer, Features, Platform, Operation, Message, Cluster) {}

Value<float> use_functions(Value<float> x) { return log1p(x) + cast<float>(ballot(x > 0.F)); }

// A call clashes only with an overload that fits as well. These clash with any function of the
// name.
namespace both {
using namespace hone;
using namespace own;
}  // namespace both

using Log1p = decltype(&both::log1p);
using Ballot = decltype(&both::ballot);
using Warn = decltype(&both::warn);

int main() { warn("no name clashes"); }
