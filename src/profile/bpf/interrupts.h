/*
 * A wake-up from an interrupt is not the interrupted task's doing. Not every kernel lets a program
 * ask, so the handlers that wake tasks are counted in and out.
 */
#ifndef LEVER_PROFILE_BPF_INTERRUPTS_H
#define LEVER_PROFILE_BPF_INTERRUPTS_H

#include "profile/bpf/maps.h"

#define DEVICE_NS 30000 // A softirq this soon after a device's interrupt is that device's.

/** Of one core. */
struct interrupts {
	int64_t device_at; // When a device last interrupted.
	uint32_t handlers; // How many are running.
	uint32_t softirq; // One is running on behalf of a timer or a device.
};

SINGLE(BPF_MAP_TYPE_PERCPU_ARRAY, struct interrupts, 0) interrupts_map SEC(".maps");

#define own_interrupts() \
	((struct interrupts *)bpf_map_lookup_elem(&interrupts_map, &(uint32_t){ 0 }))

INLINE bool is_in_interrupt(void)
{
	struct interrupts *cpu = own_interrupts();
	return cpu && (cpu->handlers || cpu->softirq);
}

/** At a switch of tasks. No handler makes one, so this mends a count whose end was missed. */
INLINE void forget_interrupts(void)
{
	struct interrupts *cpu = own_interrupts();
	if (cpu)
		cpu->handlers = cpu->softirq = 0;
}

#define INTERRUPT(name, tracepoint, statement)             \
	SEC("tp_btf/" tracepoint)                          \
	int name(uint64_t *arguments)                      \
	{                                                  \
		struct interrupts *cpu = own_interrupts(); \
		(void)arguments;                           \
		if (cpu)                                   \
			(void)(statement);                 \
		return 0;                                  \
	}

INTERRUPT(on_timer, "hrtimer_expire_entry", cpu->handlers++)
INTERRUPT(on_timer_done, "hrtimer_expire_exit", cpu->handlers -= cpu->handlers != 0)
INTERRUPT(on_device, "irq_handler_entry", cpu->handlers++)
INTERRUPT(on_device_done, "irq_handler_exit",
	  (cpu->handlers -= cpu->handlers != 0, cpu->device_at = (int64_t)bpf_ktime_get_ns()))
// A packet to this machine is delivered within its sender's system call.
INTERRUPT(on_softirq, "softirq_entry",
	  cpu->softirq = (uint32_t)arguments[0] != NET_RX_SOFTIRQ ||
			 (int64_t)bpf_ktime_get_ns() - cpu->device_at < DEVICE_NS)
INTERRUPT(on_softirq_done, "softirq_exit", cpu->softirq = 0)

#endif
