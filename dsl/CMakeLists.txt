hone_add_layer(dsl check describe emit hardware ir trace
               tiles/lowering tiles/model tiles/program tiles/schedule)
target_link_libraries(hone_dsl PUBLIC hone::support Boost::headers)
