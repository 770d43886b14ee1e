/* As profile/bpf/linux.h, for the kernel's files, sockets and mappings. */
#ifndef LEVER_PROFILE_BPF_RECORDER_LINUX_FILES_H
#define LEVER_PROFILE_BPF_RECORDER_LINUX_FILES_H

#include "profile/bpf/linux.h"

#include <linux/futex.h>
#include <linux/magic.h>
#include <linux/poll.h>
#include <linux/stat.h>
#include <linux/wait.h>

#define AF_UNIX 1
#define AF_INET 2
#define AF_INET6 10
#define SOCK_DGRAM 2
#define MSG_PEEK 2
#define TCP_LISTEN BPF_TCP_LISTEN // Unix sockets use this state too.
#define FMODE_WRITE 2
#define VM_SHARED 8
#define CLONE_VFORK 0x4000

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct super_block {
	unsigned long s_magic;
};

struct inode {
	unsigned short i_mode;
	struct super_block *i_sb;
	unsigned long i_ino;
};

struct qstr {
	const unsigned char *name;
};

struct dentry {
	struct qstr d_name;
};

struct path {
	struct dentry *dentry;
};

struct file {
	unsigned f_mode;
	struct path f_path;
	struct inode *f_inode;
	void *private_data;
};

struct fdtable {
	unsigned max_fds;
	struct file **fd;
};

struct files_struct {
	struct fdtable *fdt;
};

struct pipe_inode_info {
	unsigned max_usage;
};

struct sock_common {
	uint32_t skc_daddr, skc_rcv_saddr;
	uint16_t skc_dport, skc_family;
	unsigned char skc_state;
};

struct sock {
	int sk_sndbuf;
	uint16_t sk_type;
};

struct inet_sock {
	uint16_t inet_sport;
};

struct unix_sock {
	struct unix_address *addr;
	struct sock *peer;
};

struct socket {
	struct sock *sk;
};

struct list_head {
	struct list_head *next;
};

struct eventpoll {
	struct list_head rdllist;
};

struct epitem {
	struct list_head rdllink;
	struct {
		struct file *file;
	} ffd; // Its type's name differs between versions, but it starts with the file.
};

struct vm_area_struct {
	unsigned long vm_start, vm_flags, vm_pgoff;
	struct file *vm_file;
};

#pragma clang attribute pop

#endif
