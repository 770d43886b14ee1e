if(TARGET lever_spirv)
  lever_test_program(rewrite program lever_spirv programs/rewrite.c)
endif()
if(TARGET lever-vulkan AND TARGET lever_compute)
  lever_test_program(vulkan_app program lever_compute programs/vulkan_app.c)
  lever_test_program(lesser_device plugin "" programs/lesser_device.c)
  target_include_directories(lesser_device PRIVATE ${LEVER_VULKAN_HEADERS})
endif()

set(kernels ${CMAKE_CURRENT_SOURCE_DIR}/kernels)
lever_add_kernels(planted ${kernels}/main.c ${kernels} ${programs}
  LEVER_DISABLE LEVER_PER_INVOCATION LEVER_STEADY_CLOCK)
lever_test_program(planted_disabled program "" kernels/main.c ${PROJECT_SOURCE_DIR}/examples/kernels/cpu.c)
target_compile_definitions(planted_disabled PRIVATE LEVER_DISABLE)
target_include_directories(planted_disabled PRIVATE kernels ${PROJECT_SOURCE_DIR}/examples/kernels
  ${PROJECT_SOURCE_DIR}/include)
lever_test_program(made_up_ticks program lever::lever programs/made_up_ticks.c)
