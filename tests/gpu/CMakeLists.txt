# Stand-in devices. Each folder goes on LD_LIBRARY_PATH in the tests that want it.

function(lever_stand_in name folder file)
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  target_compile_options(${name} PRIVATE -fno-sanitize=all)
  target_link_options(${name} PRIVATE -fno-sanitize=all)
  set_target_properties(${name} PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME ${file}
    LIBRARY_OUTPUT_DIRECTORY ${programs}/${folder})
endfunction()

lever_stand_in(stand_in_device device libgomp-plugin-nvptx.so.1 programs/device.c)

if(LEVER_ACC_PROF_DIR)
  lever_test_program(gpu_runtime program "" programs/runtime.c)
  target_compile_options(gpu_runtime PRIVATE -idirafter${LEVER_ACC_PROF_DIR})
endif()

# The stand-in writes the records of CUDA 13.0 and 13.1.
if(TARGET lever-cuda)
  file(STRINGS ${LEVER_CUPTI_DIR}/cupti_activity.h newest REGEX "^} CUpti_ActivityKernel10;")
endif()
if(newest)
  add_library(stand_in_cuda SHARED programs/cupti.c)
  target_include_directories(stand_in_cuda SYSTEM PUBLIC ${LEVER_CUDA_DIR} ${LEVER_CUPTI_DIR})
  target_compile_definitions(stand_in_cuda PRIVATE REAL_CUPTI="${LEVER_CUPTI}")
  target_link_libraries(stand_in_cuda PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(stand_in_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1
    LIBRARY_OUTPUT_DIRECTORY ${programs}/cuda)
  add_custom_command(TARGET stand_in_cuda POST_BUILD WORKING_DIRECTORY ${programs}/cuda
    COMMAND ${CMAKE_COMMAND} -E create_symlink libcuda.so.1 libcupti.so.${cuda_major})
  lever_test_program(gpu_cuda program "lever::lever;stand_in_cuda;${CMAKE_DL_LIBS}" programs/cuda.c)
endif()

if(TARGET lever-nvtx)
  lever_test_program(gpu_nvtx program lever::lever programs/nvtx.c)
  target_include_directories(gpu_nvtx SYSTEM PRIVATE ${LEVER_NVTX_DIR})
  target_compile_options(gpu_nvtx PRIVATE -O2 -g)
endif()

find_library(LEVER_OPENCL OpenCL PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE} /usr/lib64 /usr/lib NO_DEFAULT_PATH)
if(TARGET lever-opencl AND LEVER_OPENCL)
  lever_test_program(gpu_opencl program ${LEVER_OPENCL} programs/opencl.c)
  target_compile_options(gpu_opencl PRIVATE -O0 -g)
endif()
