/* Gives each direction of a connection an identity that both of its ends work out alike. */
#include "profile/agent/recorder/descriptors.h"
#include "profile/agent/recorder/lives.h"
#include "util/nomalloc/hash.h"

#include <netinet/in.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>

struct address {
	union {
		struct sockaddr any;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
		struct sockaddr_un local;
	};
	socklen_t size;
};

static struct address own_address(int fd)
{
	struct address own = { .size = sizeof(own.local) };
	if (getsockname(fd, &own.any, &own.size) != 0)
		own.size = 0;
	own.size = LESSER(own.size, sizeof(own.local));
	return own;
}

static bool is_internet(const struct address *address)
{
	return address->any.sa_family == AF_INET || address->any.sa_family == AF_INET6;
}

/** Of an IPv6 address only the end counts, which is where an IPv4 one is mapped. */
static uint64_t endpoint_of(const struct address *address)
{
	uint32_t host = address->any.sa_family == AF_INET ? address->v4.sin_addr.s_addr :
							    address->v6.sin6_addr.s6_addr32[3];
	return (uint64_t)host << 16 | address->v4.sin_port;
}

/** The name of a Unix socket, without its folder: the two ends may spell that differently. */
static const char *local_name(const struct address *address, size_t *ret_size)
{
	const char *name = address->local.sun_path, *slash;
	size_t room = address->size - LESSER(address->size, offsetof(struct sockaddr_un, sun_path));
	bool is_abstract = room && !*name;
	*ret_size = strnlen(name + is_abstract, room - is_abstract);
	name += is_abstract;
	if (is_abstract || !(slash = memrchr(name, '/', *ret_size)))
		return name;
	*ret_size -= (size_t)(slash + 1 - name);
	return slash + 1;
}

static uint64_t listener_at(const struct address *address)
{
	size_t size;
	if (is_internet(address))
		return hash_mix(address->v4.sin_port, AF_INET) | OBJECT_SHARED;
	const char *name = local_name(address, &size);
	return lvr_hash(name, size, AF_UNIX) | OBJECT_SHARED;
}

static struct address address_from(const struct sockaddr *given, socklen_t size)
{
	struct address address = { .size = given ? LESSER(size, sizeof(address.local)) : 0 };
	if (given)
		memcpy(&address.any, given, address.size);
	return address;
}

uint64_t lvr_socket_listener(const struct sockaddr *address, socklen_t size)
{
	struct address copy = address_from(address, size);
	return listener_at(&copy);
}

static int option_of(int fd, int name)
{
	int value = 0;
	getsockopt(fd, SOL_SOCKET, name, &value, &(socklen_t){ sizeof(value) });
	return value;
}

static void name_port(char *name, bool is_stream, unsigned port)
{
	char digits[8], *first = digits + sizeof(digits);
	*--first = '\0';
	do
		*--first = (char)('0' + port % 10);
	while (port /= 10);
	stpcpy(stpcpy(name, is_stream ? "TCP port " : "UDP port "), first);
}

static bool describe_internet(int fd, const struct address *own, struct descriptor *ret, char *name)
{
	struct address peer = { .size = sizeof(peer.local) };
	bool is_connected = getpeername(fd, &peer.any, &peer.size) == 0;
	bool is_stream = option_of(fd, SO_TYPE) == SOCK_STREAM;
	unsigned port = ntohs(own->v4.sin_port);
	if (is_connected && is_stream) {
		ret->in =
			hash_mix(hash_mix(endpoint_of(&peer), 1), endpoint_of(own)) | OBJECT_SHARED;
		ret->out =
			hash_mix(hash_mix(endpoint_of(own), 1), endpoint_of(&peer)) | OBJECT_SHARED;
	} else {
		ret->in = listener_at(own);
		ret->out = is_connected ? listener_at(&peer) : ret->out;
	}
	// The port that a client was given is the higher one, as a rule.
	name_port(name, is_stream, is_connected ? LESSER(port, ntohs(peer.v4.sin_port)) : port);
	return is_connected || (is_stream ? option_of(fd, SO_ACCEPTCONN) : port != 0);
}

static struct log_peer *peer_of(uint64_t inode)
{
	return &lvr_log->peers[inode % ARRAY_SIZE(lvr_log->peers)];
}

static void describe_local(int fd, uint64_t inode, const struct address *own,
			   struct descriptor *ret, char *name)
{
	const struct log_peer *peer = peer_of(inode);
	bool is_second = LOAD(&peer->inode) == inode;
	uint64_t pair = hash_mix(is_second ? peer->first_end : inode, AF_UNIX);
	ret->in = hash_mix(pair, is_second) | OBJECT_SHARED;
	ret->out = hash_mix(pair, !is_second) | OBJECT_SHARED;
	size_t size;
	const char *path = local_name(own, &size);
	if (size && !is_second && option_of(fd, SO_ACCEPTCONN))
		ret->in = listener_at(own);
	if (size)
		*(char *)mempcpy(stpcpy(name, "socket "), path, size) = '\0';
}

bool lvr_socket_describe(int fd, uint64_t inode, struct descriptor *ret, char *ret_name)
{
	struct address own = own_address(fd);
	ret->medium = MEDIUM_SOCKET;
	ret->capacity = option_of(fd, SO_SNDBUF);
	*ret_name = '\0';
	if (is_internet(&own))
		return describe_internet(fd, &own, ret, ret_name);
	if (own.any.sa_family == AF_UNIX)
		describe_local(fd, inode, &own, ret, ret_name);
	return true;
}

static uint64_t inode_of(int fd)
{
	struct stat status;
	return fstat(fd, &status) == 0 ? status.st_ino : 0;
}

static void join_ends(uint64_t first, uint64_t second)
{
	struct log_peer *peer = peer_of(second);
	peer->first_end = first;
	STORE(&peer->inode, second);
}

void lvr_socket_pair(int first, int second)
{
	SLOW_WORK;
	if (!lvr_calls_begin())
		return;
	join_ends(inode_of(first), inode_of(second));
	lvr_calls_end();
}

struct log_connect *lvr_socket_offer(int fd, const struct sockaddr *address, socklen_t size)
{
	SLOW_WORK;
	struct address to = address_from(address, size);
	if (to.any.sa_family != AF_UNIX || !lvr_calls_begin())
		return NULL;
	struct log_connect *offer = &lvr_log->connects[FETCH_ADD(&lvr_log->connects_made, 1) %
						       ARRAY_SIZE(lvr_log->connects)];
	offer->inode = inode_of(fd);
	STORE(&offer->key, hash_mix(listener_at(&to), lvr_recorder_pid()) | 1);
	lvr_calls_end();
	return offer;
}

void lvr_socket_withdraw(struct log_connect *offer)
{
	if (offer)
		STORE(&offer->key, 0);
}

/** A listener accepts one process's connections in the order in which they were made. */
static void find_offer(int fd, const struct address *own)
{
	struct ucred client = { 0 };
	getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &client, &(socklen_t){ sizeof(client) });
	uint64_t key = hash_mix(listener_at(own), (uint64_t)client.pid) | 1;
	uint32_t end = LOAD(&lvr_log->connects_made), count = ARRAY_SIZE(lvr_log->connects);
	for (uint32_t i = end - LESSER(end, count); i != end; i++) {
		struct log_connect *offer = &lvr_log->connects[i % count];
		if (LOAD(&offer->key) == key && SWAP_IF(&offer->key, key, 0)) {
			join_ends(offer->inode, inode_of(fd));
			return;
		}
	}
}

void lvr_socket_accepted(int fd)
{
	SLOW_WORK;
	// Only Unix sockets make offers, so most servers need not look.
	if (!LOAD(&lvr_log->connects_made) || !lvr_calls_begin())
		return;
	struct address own = own_address(fd);
	if (own.any.sa_family == AF_UNIX)
		find_offer(fd, &own);
	lvr_calls_end();
}
