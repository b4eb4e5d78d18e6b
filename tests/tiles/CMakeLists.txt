hone_add_test_program(tile_tests
  SOURCES trial.cpp attention_test.cpp estimate_test.cpp examples_test.cpp gemm_test.cpp launch_test.cpp misuse_test.cpp
    plans_test.cpp products_test.cpp reductions_test.cpp rows_test.cpp splits_test.cpp
  LIBRARIES hone::workloads hone::tuner)

hone_add_test(tiles.host tile_tests --test-suite=host)
hone_add_test(tiles.compiles tile_tests --test-suite=compiles)
hone_add_backend_tests(tiles.launches tile_tests --test-suite=launches)
foreach(backend IN ITEMS cuda nvrtc check:h100)
  string(REPLACE "check:" "interpreted." name ${backend})
  hone_add_test(tiles.hopper.${name} env HONE_TEST_BACKEND=${backend} $<TARGET_FILE:tile_tests> --test-suite=hopper)
endforeach()
set_tests_properties(tiles.hopper.cuda PROPERTIES LABELS "gpu;cuda")
foreach(suite IN ITEMS attention mixes programs rows)
  hone_add_backend_tests(tiles.${suite} tile_tests --test-suite=${suite})
  foreach(backend IN ITEMS nvrtc check:h100 check:opencl-1.2)
    string(REPLACE "check:" "interpreted." name ${backend})
    hone_add_test(tiles.${suite}.${name} env HONE_TEST_BACKEND=${backend} $<TARGET_FILE:tile_tests> --test-suite=${suite})
  endforeach()
endforeach()
