#pragma once

#include "runtime/launch/chooser.hpp"

namespace hone::detail {

std::shared_ptr<Binding> make_binding(std::shared_ptr<Chooser> chooser, Device device,
                                      Settings problem);

}  // namespace hone::detail
