#pragma once

// hone::Error and its kinds. The lowest layer throws them too, so it declares them.

#include "hone/detail/error.hpp"
