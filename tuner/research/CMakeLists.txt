hone_add_to_layer(tuner check.cpp commands.cpp)
