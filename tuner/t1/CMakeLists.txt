hone_add_to_layer(tuner
  arguments.cpp builtins.cpp configuration_space.cpp evaluate.cpp expression.cpp fill.cpp kernel.cpp
  lexer.cpp objective.cpp operators.cpp parser.cpp requests.cpp section.cpp t1_file.cpp)
