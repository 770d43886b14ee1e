# The OpenACC programs are built by gpu.sh. All use the tests' stand-in devices.

function(lever_bench_calls name definition)
  add_executable(bench_${name} calls.c)
  target_compile_definitions(bench_${name} PRIVATE ${definition})
  target_link_libraries(bench_${name} PRIVATE ${ARGN} ${CMAKE_DL_LIBS})
  set_target_properties(bench_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
endfunction()

if(TARGET gpu_opencl)
  lever_bench_calls(opencl OPENCL ${LEVER_OPENCL})
endif()
if(TARGET stand_in_cuda)
  lever_bench_calls(cuda CUDA stand_in_cuda)
  target_include_directories(bench_cuda PRIVATE ${PROJECT_SOURCE_DIR}/tests/gpu/programs)
endif()
if(TARGET lever-nvtx)
  lever_bench_calls(nvtx NVTX)
  target_include_directories(bench_nvtx SYSTEM PRIVATE ${LEVER_NVTX_DIR})
endif()

set(kernels ${CMAKE_CURRENT_SOURCE_DIR}/regions)
lever_add_kernels(bench_kernel ${kernels}/main.c ${kernels} ${PROJECT_BINARY_DIR}/bench LEVER_DISABLE)
