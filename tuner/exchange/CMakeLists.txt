hone_add_to_layer(tuner export.cpp merge.cpp)
