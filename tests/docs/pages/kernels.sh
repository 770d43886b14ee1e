# shellcheck shell=bash
[ -x build/dev/examples/kernels_vulkan ] && command lever record -- build/dev/examples/kernels_vulkan &>/dev/null ||
	skip 'there is no Vulkan device with a clock'

# The CUDA example is built only where there is a toolkit.
type -P nvcc >/dev/null || nvcc() { :; }
