#pragma once

// Each adds its part of hone._core, which python/hone/_core.pyi describes.

#include <nanobind/nanobind.h>

namespace hone::python {

void add_kernels(nanobind::module_& module);
void add_products(nanobind::module_& module);
void add_programs(nanobind::module_& module);
void add_tuning(nanobind::module_& module);

}  // namespace hone::python
