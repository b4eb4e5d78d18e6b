hone_add_to_layer(tuner commands.cpp)
