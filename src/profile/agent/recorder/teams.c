#include "profile/agent/recorder/teams.h"

#define TEAMS_AT_ONCE 256

// Stand-ins for addresses, which no real object has as they are odd.
#define IDLE_THREADS 7
enum team_object { TEAM_END, TEAM_EVEN_BARRIER, TEAM_ODD_BARRIER, TEAM_OBJECTS };

__thread struct member lvr_member;

static __thread struct open_call in_runtime __attribute__((tls_model("initial-exec")));
static uint64_t teams;

/** These are used again by later teams, or the tool would have to keep millions. */
static uint64_t object_of(enum team_object which)
{
	return (lvr_member.team / 8 % TEAMS_AT_ONCE * TEAM_OBJECTS + which + 1) * 8 + 7;
}

static struct open_call call_of(enum call_kind kind, uint64_t object, struct frame caller)
{
	return call_from(
		caller, kind,
		(struct call_facts){ .object = object,
				     .other = lvr_member.team,
				     .limit = lvr_member.size,
				     .flags = kind == CALL_TEAM_IDLE ? CALL_WAIT_ONLY : 0 });
}

static void enter_runtime(struct open_call call)
{
	lvr_team_go_on();
	if (!lvr_call_recorder)
		return;
	in_runtime = call;
	lvr_call_begin(&in_runtime);
	lvr_call_recorder->in_runtime = true;
}

void lvr_team_go_on(void)
{
	if (!lvr_call_recorder || !lvr_call_recorder->in_runtime)
		return;
	lvr_call_recorder->in_runtime = false;
	lvr_call_end(&in_runtime);
}

uint64_t lvr_team_start(struct frame caller)
{
	struct open_call start = call_of(CALL_TEAM_START, IDLE_THREADS, caller);
	start.record.other = (FETCH_ADD(&teams, 1) + 1) * 8 + 3;
	start.record.limit = 0;
	enter_runtime(start);
	return start.record.other;
}

void lvr_team_enter(struct member member)
{
	lvr_team_go_on();
	lvr_member = member;
	struct open_call enter = call_of(CALL_TEAM_ENTER, 0, frame_at(member.code));
	lvr_call_mark(&enter);
}

void lvr_team_leave(void)
{
	struct frame region = frame_at(lvr_member.code);
	struct open_call leave = call_of(CALL_TEAM_LEAVE, object_of(TEAM_END), region);
	lvr_team_go_on();
	lvr_member.has_left = true;
	lvr_call_mark(&leave);
	enter_runtime(lvr_member.is_first ? call_of(CALL_TEAM_END, object_of(TEAM_END), region) :
					    call_of(CALL_TEAM_IDLE, IDLE_THREADS, region));
}

/** No thread is more than one barrier ahead of another, so the last to reach one is plain to see.
 */
void lvr_team_meet(struct frame caller)
{
	enter_runtime(call_of(lvr_member.team ? CALL_TEAM_BARRIER : CALL_TEAM_IDLE,
			      object_of(TEAM_EVEN_BARRIER + lvr_member.barriers++ % 2), caller));
}

void lvr_team_await_tasks(struct frame caller)
{
	enter_runtime(call_of(CALL_TEAM_IDLE, 0, caller));
}

void lvr_team_take_chunk(struct frame caller, int64_t iterations)
{
	struct open_call chunk = call_from(caller, CALL_CHUNK,
					   (struct call_facts){ .object = lvr_member.team,
								.other = lvr_member.team,
								.amount = iterations });
	lvr_call_mark(&chunk);
}

bool lvr_team_suspend(struct open_call *ret)
{
	if (!lvr_call_recorder || !lvr_call_recorder->in_runtime)
		return false;
	*ret = in_runtime;
	in_runtime.record.head.flags |= CALL_WAIT_ONLY;
	lvr_team_go_on();
	return true;
}

void lvr_team_resume(const struct open_call *suspended)
{
	enter_runtime(*suspended);
}
