/* What a descriptor or a futex stands for, in terms that are the same in every process. */
#ifndef LEVER_PROFILE_BPF_RECORDER_OBJECTS_H
#define LEVER_PROFILE_BPF_RECORDER_OBJECTS_H

#include "profile/bpf/recorder/linux_files.h"
#include "profile/bpf/recorder/state.h"

#include <bpf/bpf_endian.h>

/** The address of the open file that the task at `address` has as `descriptor`, or 0. */
__attribute__((noinline)) uint64_t find_file(uint64_t address, uint32_t descriptor)
{
	struct fdtable *table = BPF_CORE_READ((struct task_struct *)address, files, fdt);
	uint64_t file = 0;
	if (descriptor < BPF_CORE_READ(table, max_fds))
		bpf_probe_read_kernel(&file, sizeof(file), BPF_CORE_READ(table, fd) + descriptor);
	return file;
}

INLINE void read_file_name(uint64_t file, char *to, uint32_t size)
{
	bpf_probe_read_kernel_str(to, size,
				  BPF_CORE_READ((struct file *)file, f_path.dentry, d_name.name));
}

INLINE void describe_local_socket(struct kernel_object *object, struct unix_sock *own,
				  bool connects)
{
	struct unix_sock *peer = (struct unix_sock *)BPF_CORE_READ(own, peer);
	object->key = (uint64_t)own;
	object->peer = (uint64_t)peer;
	// The end that a listener makes for a connection shares its address.
	struct unix_sock *bound = connects ? peer : own;
	if (object->type == ON_LISTENER)
		object->key = (uint64_t)BPF_CORE_READ(bound, addr);
}

/** IPv6 addresses count by their ports alone: only connections within this machine have to match.
 */
INLINE void describe_internet_socket(struct kernel_object *object, struct sock_common *socket,
				     bool connects)
{
	uint64_t port = bpf_ntohs(BPF_CORE_READ((struct inet_sock *)socket, inet_sport)),
		 peer_port = bpf_ntohs(BPF_CORE_READ(socket, skc_dport));
	uint64_t own = (uint64_t)BPF_CORE_READ(socket, skc_rcv_saddr) << 16 | port;
	uint64_t peer = (uint64_t)BPF_CORE_READ(socket, skc_daddr) << 16 | peer_port;
	object->port = (uint16_t)(peer_port ? LESSER(port, peer_port) : port);
	object->key = hash_mix(hash_mix(1, own), peer);
	object->peer = peer_port ? hash_mix(hash_mix(1, peer), own) : 0;
	if (object->type == ON_LISTENER)
		object->key = object->port = (uint16_t)(connects ? peer_port : port);
}

INLINE void describe_socket(struct system_call *call, struct sock *socket)
{
	struct kernel_object *object = &call->object;
	struct sock_common *common = (struct sock_common *)socket;
	uint16_t family = BPF_CORE_READ(common, skc_family);
	bool connects =
		call->class == CLASS_CONNECT && BPF_CORE_READ(socket, sk_type) != SOCK_DGRAM;
	object->type = connects || BPF_CORE_READ(common, skc_state) == TCP_LISTEN ? ON_LISTENER :
										    ON_SOCKET;
	object->key = (uint64_t)socket;
	if (family == AF_INET || family == AF_INET6)
		describe_internet_socket(object, common, connects);
	else if (family == AF_UNIX && bpf_core_type_exists(struct unix_sock))
		describe_local_socket(object, (struct unix_sock *)socket, connects);
	if (object->written)
		call->limit = BPF_CORE_READ(socket, sk_sndbuf);
}

/** Files such as these all share one inode, and are told apart by their names. */
INLINE void describe_anonymous(struct kernel_object *object, uint64_t file)
{
	union {
		char text[sizeof(uint64_t) + 1];
		uint64_t start;
	} name = { 0 }, eventfd = { "[eventfd" }, timerfd = { "[timerfd" };
	read_file_name(file, name.text, sizeof(name.text));
	if (name.start == eventfd.start)
		object->type = ON_EVENTFD;
	else if (name.start == timerfd.start)
		object->type = ON_TIMERFD;
	object->key = (uint64_t)BPF_CORE_READ((struct file *)file, private_data);
}

/** Fill in the call's object, but for `written`; and if that is set, how much the object holds. */
__attribute__((noinline)) int describe_file(struct system_call *call, uint64_t address)
{
	struct file *file = (struct file *)address;
	if (!call || !file)
		return 0;
	struct kernel_object *object = &call->object;
	struct inode *inode = BPF_CORE_READ(file, f_inode);
	struct super_block *system = BPF_CORE_READ(inode, i_sb);
	uint64_t number = BPF_CORE_READ(inode, i_ino);
	uint32_t type = BPF_CORE_READ(inode, i_mode) & S_IFMT;
	void *data = BPF_CORE_READ(file, private_data);
	object->type = type == S_IFIFO ? ON_PIPE : ON_FILE;
	object->inode = (uint32_t)number;
	object->key = hash_mix(number, (uint64_t)system);
	if (type == S_IFSOCK)
		describe_socket(call, BPF_CORE_READ((struct socket *)data, sk));
	else if (type == S_IFIFO && object->written)
		call->limit = BPF_CORE_READ((struct pipe_inode_info *)data, max_usage);
	else if (type != S_IFIFO && BPF_CORE_READ(system, s_magic) == ANON_INODE_FS_MAGIC)
		describe_anonymous(object, address);
	return 0;
}

static long describe_mapping(struct task_struct *task, struct vm_area_struct *area, void *context)
{
	struct kernel_object *object = context;
	(void)task;
	struct recorder_shm *shm = get_shm();
	if (shm && BPF_CORE_READ(area, vm_flags) & VM_SHARED) {
		uint64_t address = object->key, distance = address - BPF_CORE_READ(area, vm_start);
		uint64_t inode = (uint64_t)BPF_CORE_READ(area, vm_file, f_inode);
		object->type = ON_SHARED_MEMORY;
		object->peer = address;
		object->key = hash_mix(inode, (BPF_CORE_READ(area, vm_pgoff) << shm->page_shift) +
						      distance);
	}
	return 0;
}

INLINE void describe_futex(struct system_call *call, struct task_struct *task, uint64_t address)
{
	struct kernel_object object = { .key = address, .type = ON_ADDRESS };
	if (!(call->operation & FUTEX_PRIVATE_FLAG))
		bpf_find_vma(task, address, describe_mapping, &object, 0);
	call->object = object;
}

#endif
