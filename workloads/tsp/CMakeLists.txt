hone_add_to_layer(workloads command.cpp graph.cpp plan.cpp search.cpp tour_search.cpp tsp.cpp tsplib.cpp)
