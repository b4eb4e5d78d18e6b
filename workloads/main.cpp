#include "hone/tuner/command_line.hpp"
#include "hone/workloads.hpp"

int main(int argc, char** argv) {
  return hone::command_line(argc, argv, hone::built_in_workloads());
}
