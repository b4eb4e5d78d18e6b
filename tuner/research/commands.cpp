#include "tuner/cli/command.hpp"

namespace hone::cli {
Command report_command() { return {"report"}; }
Command bench_command() { return {"bench"}; }
Command compare_command() { return {"compare"}; }
}  // namespace hone::cli
