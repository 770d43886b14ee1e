/* What is behind a descriptor. None of these changes errno. */
#ifndef LEVER_PROFILE_AGENT_RECORDER_DESCRIPTORS_H
#define LEVER_PROFILE_AGENT_RECORDER_DESCRIPTORS_H

#include "profile/agent/recorder/recorder.h"

#include <sys/socket.h>

enum medium { MEDIUM_FILE, MEDIUM_PIPE, MEDIUM_SOCKET, MEDIUM_COUNTER, MEDIUM_TIMER };

struct descriptor {
	uint64_t in,
		out; // The objects that it reads from and writes to; the same in every process.
	int32_t capacity; // Bytes that `out` holds, or 0.
	uint8_t medium; // enum medium
	bool is_written; // By this process.
	bool is_named;
};

static inline uint8_t descriptor_flags(const struct descriptor *about)
{
	return about->medium == MEDIUM_SOCKET ? CALL_ON_SOCKET :
	       about->medium == MEDIUM_TIMER  ? CALL_ON_TIMER :
						0;
}

/** A file with no objects if it cannot be told. It asks the kernel only now and then. */
struct descriptor lvr_descriptor(int fd);
struct descriptor lvr_descriptor_for_writing(int fd);

/** Tell the tool a file's path, unless that has been done. Returns its object. */
uint64_t lvr_descriptor_name(int fd);

/** It is about to be closed, or has changed. Returns what was known of it. */
struct descriptor lvr_descriptor_forget(int fd);
void lvr_descriptors_forget_all(void);

// sockets.c

/** `inode` is the socket's. `ret_name` has room for SOCKET_NAME_BYTES. False if it may yet change.
 */
bool lvr_socket_describe(int fd, uint64_t inode, struct descriptor *ret, char *ret_name);
#define SOCKET_NAME_BYTES 128

/** The object of whoever listens at an address. */
uint64_t lvr_socket_listener(const struct sockaddr *address, socklen_t size);

/** Unix sockets do not know each other's names, so these introduce the two ends. */
void lvr_socket_pair(int first, int second);
/** Before connecting. Returns what lvr_socket_withdraw() takes if that fails. */
struct log_connect *lvr_socket_offer(int fd, const struct sockaddr *address, socklen_t size);
void lvr_socket_withdraw(struct log_connect *offer);
void lvr_socket_accepted(int fd);

// stdio.c

void lvr_stdio_hook(void);

#endif
