hone_add_to_layer(dsl
  accesses.cpp check.cpp examiner.cpp findings.cpp machine.cpp operations.cpp ordering.cpp
  program.cpp sampler.cpp statements.cpp)
