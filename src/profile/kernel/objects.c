#include "profile/kernel/objects.h"

#define ID_BITS 49 // Enough that no two meet, in seven bytes of the file.

/** One end of a connection. The kernel gives its key to another once it is closed. */
struct socket_end {
	uint64_t key, peer;
	uint64_t connection;
	uint32_t inode;
	bool is_paired;
};

void kernel_objects_age(struct kernel_objects *objects)
{
	recent_age(&objects->names);
	recent_age(&objects->socket_ends);
}

void kernel_objects_deinit(struct kernel_objects *objects)
{
	recent_deinit(&objects->names);
	recent_deinit(&objects->socket_ends);
}

/** The first end to be seen numbers the connection, and the other takes that number. */
static uint64_t connection_of(struct kernel_objects *objects, const struct kernel_object *socket)
{
	const struct socket_end *known =
		RECENT_FIND(&objects->socket_ends, struct socket_end, socket->key);
	if (known && known->inode == socket->inode)
		return known->connection;
	struct socket_end end = { socket->key, socket->peer, ++objects->connections, socket->inode,
				  false };
	struct socket_end *other =
		socket->peer ? RECENT_FIND(&objects->socket_ends, struct socket_end, socket->peer) :
			       NULL;
	if (other && other->peer == socket->key && !other->is_paired) {
		end.connection = other->connection;
		end.is_paired = other->is_paired = true;
	}
	*RECENT_ADD(&objects->socket_ends, struct socket_end, socket->key) = end;
	return end.connection;
}

static uint64_t id_of(struct kernel_objects *objects, const struct kernel_object *object,
		      struct object_user user)
{
	uint64_t key = object->key, owner = object->type;
	if (object->type == ON_ADDRESS)
		owner = (uint64_t)user.pid << 32 | user.image;
	if (object->type == ON_SOCKET) {
		// A direction goes by the end that reads it.
		key = object->written ? object->peer : object->key;
		owner = hash_mix(connection_of(objects, object), ON_SOCKET);
	}
	return hash_mix(hash_mix(hash_mix(1, owner), key), 1) >> (64 - ID_BITS) | 1;
}

/** To be freed. NULL if there is none yet. */
static char *name_of(const struct kernel_object *object, const char *file_name)
{
	switch ((enum object_type)object->type) {
	case ON_ADDRESS:
		return format("0x%lx", object->key);
	case ON_SHARED_MEMORY:
		return format("0x%lx", object->peer);
	case ON_FILE:
		return *file_name ? format("%s", file_name) : NULL;
	case ON_PIPE:
		return format("pipe");
	case ON_SOCKET:
	case ON_LISTENER:
		return object->port ? format("port %u", object->port) : format("socket");
	case ON_EVENTFD:
		return format("eventfd");
	case ON_TIMERFD:
		return format("timerfd");
	case ON_NOTHING:
		break;
	}
	return NULL;
}

struct named_object kernel_objects_find(struct kernel_objects *objects,
					const struct kernel_object *object, struct object_user user,
					const char *file_name)
{
	if (object->type == ON_NOTHING)
		return (struct named_object){ 0 };
	struct named_object *known =
		RECENT_ADD(&objects->names, struct named_object, id_of(objects, object, user));
	// A deleted file's inode may go to another.
	if (!known->name || *file_name) {
		AUTO_FREE char *name = name_of(object, file_name);
		known->name = name ? activity_writer_string(objects->writer, name) : 0;
	}
	return *known;
}
