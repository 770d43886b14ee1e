/* What a sample can be counted for, and so what a causal experiment can speed up. */
#ifndef LEVER_PROFILE_TARGET_H
#define LEVER_PROFILE_TARGET_H

enum target_kind {
	TARGET_LINE,
	TARGET_FUNCTION,
	TARGET_ZONE,
	TARGET_KERNEL,
	TARGET_PROCESS,
	TARGET_WAIT,
	TARGET_KINDS,
};

#endif
