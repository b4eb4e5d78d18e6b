#include <hone/python.hpp>

#include "../rms_norm.hpp"
#include "../row_sums.hpp"
#include "../softmax.hpp"

HONE_PYTHON_LIBRARY(example::rms_norm, example::softmax<float>(), example::softmax<hone::f16>(),
                    example::RowSums{})
