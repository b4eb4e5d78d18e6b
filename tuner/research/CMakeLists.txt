hone_add_to_layer(tuner bench.cpp check.cpp commands.cpp compare.cpp csv.cpp results.cpp)
