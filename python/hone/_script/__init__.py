"""`tune_kernel` and `run_kernel`: Kernel Tuner's arguments, turned into what hone's tuner takes."""
