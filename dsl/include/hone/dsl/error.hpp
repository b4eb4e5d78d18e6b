#pragma once

#include "hone/support/error.hpp"
