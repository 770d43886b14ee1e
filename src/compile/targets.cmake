# The hook that is preloaded into a build command, whose programs know nothing of lever's sanitizers.

lever_add_module(compilers src/compile/agent/hook.c)
target_compile_options(lever-compilers PRIVATE -fno-sanitize=all)
target_link_options(lever-compilers PRIVATE -fno-sanitize=all)
add_dependencies(lever_tool lever-compilers)
