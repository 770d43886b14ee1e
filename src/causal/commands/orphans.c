#include "causal/commands/orphans.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define REAP_NS (50 * NS_PER_MS)
#define GRACE_NS (5 * NS_PER_S)

void orphans_init(struct orphans *orphans)
{
	family_add(&orphans->strangers, getpid());
	prctl(PR_SET_CHILD_SUBREAPER, 1);
}

void orphans_deinit(struct orphans *orphans)
{
	family_deinit(&orphans->strangers);
	family_deinit(&orphans->known);
}

/** A process that is not reaped seems alive to whoever waits for its pid to go. */
static void reap_all_but(pid_t kept)
{
	for (;;) {
		siginfo_t ended = { 0 };
		if (waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || !ended.si_pid ||
		    ended.si_pid == kept)
			return;
		waitpid(ended.si_pid, NULL, 0);
	}
}

bool orphans_wait_for_child(struct child *child, int64_t ns)
{
	for (int64_t start = lvr_monotonic_ns(), left = ns;;) {
		if (child_wait_for(child, LESSER(left, REAP_NS)))
			return true;
		reap_all_but(child->pid);
		left = ns - (lvr_monotonic_ns() - start);
		if (left <= 0)
			return false;
	}
}

static bool is_stranger(const struct orphans *orphans, const struct relative *process)
{
	for (size_t i = 0; i < orphans->strangers.members.count; i++) {
		const struct relative *stranger = &orphans->strangers.members.items[i];
		if (stranger->pid == process->pid &&
		    stranger->status.start == process->status.start)
			return true;
	}
	return false;
}

static bool has_member(const struct family *family, pid_t pid)
{
	for (size_t i = 0; i < family->members.count; i++) {
		if (family->members.items[i].pid == pid)
			return true;
	}
	return false;
}

/** Find lever's children, but for `command` and the strangers, and their descendants. */
static void look_up(struct orphans *orphans, pid_t command)
{
	CLEANUP(family_deinit) struct family all = { 0 };
	family_add(&all, getpid());
	orphans->known.members.count = 0;
	// Parents come before their children.
	for (size_t i = 0; i < all.members.count; i++) {
		const struct relative *process = &all.members.items[i];
		if (process->status.parent == getpid() ?
			    process->pid != command && !is_stranger(orphans, process) :
			    has_member(&orphans->known, process->status.parent))
			VECTOR_PUSH(&orphans->known.members, *process);
	}
}

bool orphans_remain(struct orphans *orphans)
{
	for (bool looked = false;; looked = true) {
		siginfo_t ended = { 0 };
		if (waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) != 0)
			return false;
		// One that ended while /proc was being read may have left a child that was missed.
		if (looked && !ended.si_pid)
			return false;
		reap_all_but(0);
		if (!family_signal(&orphans->known, 0))
			look_up(orphans, 0);
		if (orphans->known.members.count)
			return true;
	}
}

void orphans_end(struct orphans *orphans, struct child *child)
{
	int64_t deadline = lvr_monotonic_ns() + GRACE_NS;
	look_up(orphans, child ? child->pid : 0);
	family_signal(&orphans->known, SIGTERM);
	if (child)
		child_end(child);
	while (orphans_remain(orphans) && lvr_monotonic_ns() < deadline)
		lvr_sleep(10 * NS_PER_MS);
	if (orphans_remain(orphans)) {
		look_up(orphans, 0);
		family_signal(&orphans->known, SIGKILL);
	}
}
