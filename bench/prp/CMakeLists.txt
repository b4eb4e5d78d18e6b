hone_add_bench(prp_kernels hone::workloads)
