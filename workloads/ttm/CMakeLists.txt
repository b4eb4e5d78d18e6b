hone_add_to_layer(workloads family.cpp)
