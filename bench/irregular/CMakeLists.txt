hone_add_bench(tns_reading hone::workloads)
hone_add_bench(tsp_rate hone::workloads)

if(TARGET hone_bench_cuda AND TARGET CUDA::cusparse)
  hone_add_bench(ttm_vs_cusparse hone_bench_cuda CUDA::cusparse)
endif()
