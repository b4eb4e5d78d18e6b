#include "tuner/cli/command.hpp"

namespace hone::cli {
Command report_command() { return {"report"}; }
}  // namespace hone::cli
