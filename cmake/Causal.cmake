# The tool's side of causal profiling.

pkg_check_modules(LEVER_JANSSON REQUIRED IMPORTED_TARGET jansson)
file(GLOB causal_sources CONFIGURE_DEPENDS src/control/causal/*.c)
target_sources(lever_core PRIVATE ${causal_sources})
target_link_libraries(lever_core PUBLIC PkgConfig::LEVER_JANSSON)
