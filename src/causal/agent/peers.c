#include "causal/agent/peers.h"

#include "profile/agent/agent.h"

#include <errno.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/timerfd.h>

union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

static void set_bit(uint8_t *bits, uint32_t number)
{
	__atomic_fetch_or(&bits[number / 8], 1 << number % 8, __ATOMIC_SEQ_CST);
}

static enum waker by_bit(const uint8_t *bits, uint32_t number)
{
	return LOAD(&bits[number / 8]) >> number % 8 & 1 ? WAKER_PEER : WAKER_OUTSIDE;
}

void lvr_peers_add_process(pid_t pid)
{
	set_bit(lvr_shm->experiments.pids, (uint32_t)pid % PIDS_MAX);
}

enum waker lvr_peers_process(pid_t pid)
{
	return by_bit(lvr_shm->experiments.pids, (uint32_t)pid % PIDS_MAX);
}

static bool is_internet(const union address *address)
{
	return address->any.sa_family == AF_INET || address->any.sa_family == AF_INET6;
}

static union address own_address(int fd)
{
	union address own = { 0 };
	getsockname(fd, &own.any, &(socklen_t){ sizeof(own) });
	return own;
}

void lvr_peers_add_socket(int fd)
{
	int saved = errno;
	union address own = own_address(fd);
	if (is_internet(&own))
		set_bit(lvr_shm->experiments.ports, own.v4.sin_port);
	errno = saved;
}

static bool is_local(const union address *peer, const union address *own)
{
	if (peer->any.sa_family == AF_INET6)
		return memcmp(&peer->v6.sin6_addr, &own->v6.sin6_addr, sizeof(struct in6_addr)) ==
		       0;
	return peer->v4.sin_addr.s_addr == own->v4.sin_addr.s_addr ||
	       ntohl(peer->v4.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
}

static enum waker by_socket(int fd)
{
	union address own = own_address(fd), peer = { 0 };
	struct ucred credentials = { 0 };
	// One that listens, or takes datagrams from anyone.
	if (getpeername(fd, &peer.any, &(socklen_t){ sizeof(peer) }) != 0)
		return WAKER_IF_SIGNALLED;
	if (is_internet(&peer))
		return is_local(&peer, &own) ?
			       by_bit(lvr_shm->experiments.ports, peer.v4.sin_port) :
			       WAKER_OUTSIDE;
	getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &credentials, &(socklen_t){ sizeof(credentials) });
	return credentials.pid ? lvr_peers_process(credentials.pid) : WAKER_IF_SIGNALLED;
}

static enum waker by_pipe(const struct stat *status)
{
	const struct experiment_shm *experiments = &lvr_shm->experiments;
	if (status->st_dev != experiments->pipe_device)
		return WAKER_IF_SIGNALLED;
	for (size_t i = 0; i < OUTSIDE_PIPES_MAX && experiments->outside_pipes[i]; i++) {
		if (experiments->outside_pipes[i] == status->st_ino)
			return WAKER_OUTSIDE;
	}
	return WAKER_PEER;
}

enum waker lvr_peers_file(int fd)
{
	struct stat status;
	struct itimerspec timer;
	if (fstat(fd, &status) != 0)
		return WAKER_IF_SIGNALLED;
	if (S_ISSOCK(status.st_mode))
		return by_socket(fd);
	if (S_ISFIFO(status.st_mode))
		return by_pipe(&status);
	if (status.st_mode & S_IFMT || timerfd_gettime(fd, &timer) == 0)
		return WAKER_OUTSIDE;
	return WAKER_IF_SIGNALLED; // An eventfd or the like.
}
