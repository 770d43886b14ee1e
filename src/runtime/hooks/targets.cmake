# What `lever record --functions` preloads.

lever_folder_sources(runtime/hooks sources)
lever_add_agent(functions ${sources})
