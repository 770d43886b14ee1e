# The two engines of causal profiling.

lever_folder_sources(causal/agent sources)
lever_add_sampling_agent(causal ${sources} src/profile/agent/gomp_find.c)
if(NOT LEVER_TOOL)
  return()
endif()

get_target_property(sources lever_causal_experiments SOURCES)
if(LEVER_HAS_BPF)
  list(FILTER sources EXCLUDE REGEX "/bpf_absent[.]c$")
  lever_add_bpf_object(src/causal/bpf/engine.bpf.c src/causal/experiments/bpf_load.c src/causal/rules/*.h)
else()
  list(FILTER sources EXCLUDE REGEX "/bpf_[^/]*$")
  list(APPEND sources src/causal/experiments/bpf_absent.c)
endif()
set_property(TARGET lever_causal_experiments PROPERTY SOURCES ${sources})
