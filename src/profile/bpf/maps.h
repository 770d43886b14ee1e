/* The map that both kernel engines have, and how they declare their own. */
#ifndef LEVER_PROFILE_BPF_MAPS_H
#define LEVER_PROFILE_BPF_MAPS_H

#include "profile/bpf/linux.h"
#include "profile/bpf/scope_shm.h"

#define INLINE static ALWAYS_INLINE

#define SINGLE(map_type, value_type, flags)             \
	struct {                                        \
		__uint(type, map_type);                 \
		__uint(map_flags, flags);               \
		__uint(max_entries, 1);                 \
		__uint(key_size, sizeof(uint32_t));     \
		__uint(value_size, sizeof(value_type)); \
	}

SINGLE(BPF_MAP_TYPE_ARRAY, struct scope_shm, BPF_F_MMAPABLE) scope_map SEC(".maps");

#define get_scope() ((struct scope_shm *)bpf_map_lookup_elem(&scope_map, &(uint32_t){ 0 }))

#endif
