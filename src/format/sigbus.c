#include "format/sigbus.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>

static struct live_file *files[16];

bool lvr_sigbus_detach(void *start, size_t size)
{
	size_t lead = lvr_page_lead((uintptr_t)start);
	return mmap((char *)start - lead, lead + size, PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED;
}

static bool covers(const void *start, size_t size, const void *address)
{
	return start && (uintptr_t)address - (uintptr_t)start < size;
}

static bool has_address(const struct live_file *file, const void *address)
{
	const struct mapped_slot *slots = LOAD(&file->slots);
	for (size_t i = 0; slots && i < SLOTS_MAX && LOAD(&slots[i].slot); i++) {
		if (covers(slots[i].slot, slots[i].size, address))
			return true;
	}
	return covers(file->header, sizeof(*file->header), address);
}

static void on_fault(int number, siginfo_t *info, void *context)
{
	int saved_errno = errno;
	bool handled = false;
	(void)context;
	for (size_t i = 0; i < ARRAY_SIZE(files) && info->si_code == BUS_ADRERR && !handled; i++) {
		struct live_file *file = LOAD(&files[i]);
		if (file && has_address(file, info->si_addr)) {
			STORE(&file->broken, true);
			handled = lvr_sigbus_detach(info->si_addr, 1);
		}
	}
	// A fault happens again on return; a signal that was sent has to be raised again.
	if (!handled)
		signal(number, SIG_DFL);
	if (!handled && (info->si_code <= 0 || info->si_code == BUS_MCEERR_AO))
		raise(number);
	errno = saved_errno;
}

void lvr_sigbus_add(struct live_file *file)
{
	for (size_t i = 0; i < ARRAY_SIZE(files) && !SWAP_IF(&files[i], NULL, file);)
		i++;
	struct sigaction action;
	if (sigaction(SIGBUS, NULL, &action) == 0 && action.sa_handler == SIG_DFL)
		sigaction(SIGBUS,
			  &(struct sigaction){ .sa_sigaction = on_fault, .sa_flags = SA_SIGINFO },
			  NULL);
}

void lvr_sigbus_remove(struct live_file *file)
{
	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		SWAP_IF(&files[i], file, NULL);
}

void lvr_sigbus_uninstall(void)
{
	struct sigaction action;
	if (sigaction(SIGBUS, NULL, &action) == 0 && action.sa_sigaction == on_fault)
		signal(SIGBUS, SIG_DFL);
}
