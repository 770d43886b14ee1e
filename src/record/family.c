#include "record/family.h"

#include <dirent.h>
#include <signal.h>

static bool look_up(pid_t pid, struct relative *ret)
{
	*ret = (struct relative){ pid, lvr_proc_status(pid) };
	return ret->status.state && ret->status.state != 'Z';
}

void family_add(struct family *family, pid_t root)
{
	struct relative found;
	size_t next = family->members.count;
	if (!look_up(root, &found))
		return;
	VECTOR_PUSH(&family->members, found);

	CLEANUP(family_deinit) struct family all = { 0 };
	DIR *proc = opendir("/proc");
	for (const struct dirent *entry; proc && (entry = readdir(proc));) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
		if (pid > 0 && look_up(pid, &found))
			VECTOR_PUSH(&all.members, found);
	}
	if (proc)
		closedir(proc);
	for (; next < family->members.count; next++) {
		for (size_t i = 0; i < all.members.count; i++) {
			if (all.members.items[i].status.parent == family->members.items[next].pid)
				VECTOR_PUSH(&family->members, all.members.items[i]);
		}
	}
}

void family_deinit(struct family *family)
{
	free(family->members.items);
}

bool family_signal(const struct family *family, int number)
{
	bool any = false;
	for (size_t i = 0; i < family->members.count; i++) {
		const struct relative *member = &family->members.items[i];
		struct relative now;
		if (look_up(member->pid, &now) && now.status.start == member->status.start)
			any |= kill(member->pid, number) == 0;
	}
	return any;
}
