/*
 * What GCC's and LLVM's OpenMP runtimes have in common. A thread within the runtime is in one call,
 * which may begin and end in different functions, and which is put aside while it runs a task.
 */
#ifndef LEVER_PROFILE_AGENT_RECORDER_TEAMS_H
#define LEVER_PROFILE_AGENT_RECORDER_TEAMS_H

#include "profile/agent/recorder/calls.h"

/** A thread's part in a team. */
struct member {
	uint64_t team; // 0 outside any.
	uint32_t size, barriers;
	bool is_first; // It started the team.
	bool has_left;
	bool is_reported; // Its runtime tells of its waits and locks, through OMPT.
	const void *code; // An address in the region.
};

extern __thread struct member lvr_member
	__attribute__((tls_model("initial-exec"), visibility("hidden")));

/** Returns the new team. */
uint64_t lvr_team_start(struct frame caller);
void lvr_team_enter(struct member member);
/** It then waits for the others to leave, or for the next team. */
void lvr_team_leave(void);

void lvr_team_meet(struct frame caller);
void lvr_team_await_tasks(struct frame caller);

/** It takes so many iterations of a loop that any free thread could. 0: none are left. */
void lvr_team_take_chunk(struct frame caller, int64_t iterations);

/** The thread comes out of the runtime. */
void lvr_team_go_on(void);

/** Before a task. If this returns true, lvr_team_resume() follows the task. */
bool lvr_team_suspend(struct open_call *ret);
void lvr_team_resume(const struct open_call *suspended);

/** A stack of one frame, at that return address. */
static inline struct frame frame_at(const void *code)
{
	return (struct frame){ .pc = (uintptr_t)code };
}

#endif
