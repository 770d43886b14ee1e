# The examples of in-kernel clocks, and how the tests and benchmarks build theirs.

find_library(LEVER_VULKAN_LOADER vulkan)
find_program(LEVER_GLSLANG NAMES glslangValidator glslang)
find_package(OpenCL QUIET)

# The programs NAME_cpu, NAME_opencl and NAME_vulkan, as far as this machine has their parts. Each
# is `main` and a back end of the examples, for the kernels.h and the shaders in `folder`.
# A shader is compiled once as it is, and once with each macro that follows.
function(lever_add_kernels name main folder destination)
  set(examples ${PROJECT_SOURCE_DIR}/examples/kernels)
  set(headers ${PROJECT_SOURCE_DIR}/include)
  set(targets ${name}_cpu)
  add_executable(${name}_cpu ${main} ${examples}/cpu.c)

  if(OpenCL_FOUND)
    list(APPEND targets ${name}_opencl)
    add_executable(${name}_opencl ${main} ${examples}/opencl.c)
    target_link_libraries(${name}_opencl PRIVATE OpenCL::OpenCL)
    target_compile_definitions(${name}_opencl PRIVATE
      KERNEL_INCLUDES="-I${folder} -I${examples} -I${headers}")
  endif()

  if(TARGET lever_compute AND LEVER_GLSLANG)
    set(output ${PROJECT_BINARY_DIR}/shaders/${name})
    file(MAKE_DIRECTORY ${output})
    file(GLOB shaders CONFIGURE_DEPENDS ${folder}/*.comp)
    set(binaries)
    foreach(shader ${shaders})
      get_filename_component(stem ${shader} NAME_WE)
      foreach(macro "" ${ARGN})
        string(REGEX REPLACE "-$" "" binary ${stem}-${macro})
        list(APPEND binaries ${output}/${binary}.spv)
        add_custom_command(OUTPUT ${output}/${binary}.spv
          COMMAND ${LEVER_GLSLANG} --quiet --target-env vulkan1.1 -I${headers} -I${examples}
            $<$<BOOL:${macro}>:-D${macro}> ${shader} -o ${output}/${binary}.spv
          DEPENDS ${shader} ${examples}/shader.glsl ${headers}/lever/device.glsl
            ${headers}/lever/device/layout.h
          COMMAND_EXPAND_LISTS)
      endforeach()
    endforeach()
    list(APPEND targets ${name}_vulkan)
    add_executable(${name}_vulkan ${main} ${examples}/vulkan.c ${binaries})
    target_link_libraries(${name}_vulkan PRIVATE lever_compute)
    target_compile_definitions(${name}_vulkan PRIVATE SHADER_FOLDER="${output}")
  endif()

  foreach(target ${targets})
    target_include_directories(${target} PRIVATE ${folder} ${examples})
    target_link_libraries(${target} PRIVATE lever::lever)
    set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${destination})
  endforeach()
endfunction()

if(LEVER_VULKAN_HEADERS AND LEVER_VULKAN_LOADER)
  add_library(lever_compute STATIC examples/kernels/compute.c)
  target_include_directories(lever_compute PUBLIC ${LEVER_VULKAN_HEADERS} examples/kernels)
  target_link_libraries(lever_compute PUBLIC ${LEVER_VULKAN_LOADER})
endif()
lever_add_kernels(kernels ${PROJECT_SOURCE_DIR}/examples/kernels/main.c
  ${PROJECT_SOURCE_DIR}/examples/kernels ${PROJECT_BINARY_DIR}/examples LEVER_DISABLE)
