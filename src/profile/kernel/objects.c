#include "profile/kernel/objects.h"

#include "profile/object_names.h"
#include "util/nomalloc/sort.h"

#define SYNC_OBJECT_BYTES \
	56 // A futex this near a variable's start is taken to be that variable's own.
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

/** A file's variables follow its code. */
static char *name_of_futex(struct kernel_objects *objects, uint64_t address,
			   const struct object_use *use)
{
	struct tasks *tasks = objects->tasks;
	const struct task_process *process =
		MAP_FIND(&tasks->processes, struct task_process, use->user.pid);
	size_t below =
		process ? COUNT_LEADING(i, process->ranges.count,
					tasks_mapped_code(tasks, process, i).start <= address) :
			  0;
	struct mapped_code code = below ? tasks_mapped_code(tasks, process, below - 1) :
					  (struct mapped_code){ .module = SLOT_NONE };
	uint64_t offset = 0;
	char *name = name_by_symbol(tasks->code, code.module, address - code.bias, &offset);
	if (name && offset >= SYNC_OBJECT_BYTES)
		format_append(&name, "+%lu", offset);
	return name ? name : name_by_use(tasks->code, use->futex_noun, "", use->own_place);
}

/** To be freed. NULL if there is none yet. */
static char *name_of(struct kernel_objects *objects, const struct kernel_object *object,
		     const struct object_use *use)
{
	static const char *const nouns[] = { [ON_PIPE] = "pipe",
					     [ON_SOCKET] = "socket",
					     [ON_LISTENER] = "socket",
					     [ON_EVENTFD] = "eventfd",
					     [ON_TIMERFD] = "timer" };
	if (object->type == ON_ADDRESS || object->type == ON_SHARED_MEMORY)
		return use->futex_noun ? name_of_futex(objects,
						       object->type == ON_ADDRESS ? object->key :
										    object->peer,
						       use) :
					 NULL;
	if (object->type == ON_FILE)
		return *use->file_name ? format("%s", use->file_name) : NULL;
	return object->port ?
		       format("port %u", object->port) :
		       name_by_use(objects->tasks->code, nouns[object->type], "", use->own_place);
}

struct named_object *kernel_objects_find(struct kernel_objects *objects,
					 const struct kernel_object *object,
					 const struct object_use *use)
{
	if (object->type == ON_NOTHING)
		return NULL;
	struct named_object *known =
		RECENT_ADD(&objects->names, struct named_object, id_of(objects, object, use->user));
	// A deleted file's inode may go to another.
	if (!known->name || *use->file_name) {
		AUTO_FREE char *name = name_of(objects, object, use);
		known->name = name ? activity_writer_string(objects->writer, name) : 0;
	}
	return known;
}
