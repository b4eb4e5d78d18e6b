hone_add_bench(energy_front hone::tuner hone::workloads ${CMAKE_DL_LIBS})
if(TARGET hone_bench_cuda)
  hone_add_bench(online_gemv hone_bench_cuda hone::tuner)
endif()
