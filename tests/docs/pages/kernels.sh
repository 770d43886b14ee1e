# shellcheck shell=bash
need_file build/dev/examples/kernels_vulkan
need_lavapipe

if ! has_cuda; then
	skip_part 'there is no CUDA toolkit'
	nvcc() { :; }
fi
