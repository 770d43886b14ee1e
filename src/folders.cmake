# The folders, and what each may include: those that it names, and whatever they may include.
# A folder can only name folders above it, so the core cannot use a feature. .ci/check-includes holds
# every #include to this table, and docs/architecture.md explains it.

# The core, as far as it runs in the user's process
lever_folder(util/nomalloc      NOMALLOC)
lever_folder(trace/nomalloc     NOMALLOC util/nomalloc)
lever_folder(export/nomalloc    NOMALLOC trace/nomalloc)
lever_folder(format             NOMALLOC trace/nomalloc)
lever_folder(runtime/shm        NOMALLOC util/nomalloc)
lever_folder(runtime            AGENT    format export/nomalloc runtime/shm)
lever_folder(runtime/hooks      AGENT    runtime)

# The core of the tool
lever_folder(util               TOOL     util/nomalloc)
lever_folder(trace              TOOL     util format)
lever_folder(symbols            TOOL     util format runtime/shm)
lever_folder(graph              TOOL     util)
lever_folder(cluster/link       AGENT)
lever_folder(cluster            TOOL     trace cluster/link)
lever_folder(import             TOOL     trace symbols cluster)
lever_folder(export             TOOL     trace export/nomalloc)
lever_folder(cli/shared         TOOL     export cluster)

# The features
lever_folder(record             TOOL     trace symbols)

lever_folder(profile/analysis   TOOL     cluster symbols)

lever_folder(mpi/agent          AGENT    runtime)
lever_folder(mpi                TOOL     record import)
lever_folder(mpi/commands       TOOL     mpi cli/shared)

lever_folder(zones              TOOL     mpi export profile/analysis)
lever_folder(zones/commands     TOOL     zones cli/shared)

lever_folder(profile/agent      AGENT    runtime)
lever_folder(profile/allocations/agent AGENT profile/agent)
lever_folder(profile/bpf        AGENT    runtime/shm)
lever_folder(profile            TOOL     record profile/bpf)

lever_folder(gpu/agents         AGENT    runtime)
lever_folder(gpu                TOOL     record graph)
lever_folder(gpu/regions        TOOL     export)
lever_folder(gpu/commands       TOOL     gpu gpu/regions import cli/shared)

lever_folder(causal/rules       AGENT    runtime/shm)
lever_folder(causal/agent       AGENT    profile/agent causal/rules)
lever_folder(causal/bpf         AGENT    profile/bpf causal/rules)
lever_folder(causal             TOOL     profile export)
lever_folder(causal/replay      TOOL     causal gpu mpi)
lever_folder(causal/experiments TOOL     causal causal/bpf)
lever_folder(causal/commands    TOOL     causal/experiments causal/replay import cli/shared)

lever_folder(compile/agent      AGENT)
lever_folder(compile            TOOL     import graph compile/agent)
lever_folder(compile/run        TOOL     compile record)
lever_folder(compile/analysis   TOOL     compile/run export)
lever_folder(compile/advice     TOOL     compile/analysis)
lever_folder(compile/trial      TOOL     compile/advice)
lever_folder(compile/cccl       TOOL     compile export)
lever_folder(compile/commands   TOOL     compile/trial compile/cccl cli/shared)

# What knows them all
lever_folder(report             TOOL     zones causal/replay compile/advice gpu gpu/regions)
lever_folder(report/commands    TOOL     report cli/shared)
lever_folder(cli                TOOL     mpi/commands zones/commands causal/commands compile/commands gpu/commands report/commands)

lever_add_folder_targets()
