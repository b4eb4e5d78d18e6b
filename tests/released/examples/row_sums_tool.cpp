#include <hone/tuner.hpp>

#include "row_sums.hpp"

int main(int argc, char** argv) { return hone::command_line(argc, argv, {example::RowSums{}}); }
