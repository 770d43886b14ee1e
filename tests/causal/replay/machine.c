#include "machine.h"

#include <math.h>
#include <stdio.h>
#include <ucontext.h>

#define ACTORS_MAX 256
#define STACK_SIZE (256 << 10)
#define DEPTH_MAX 16
#define START_NS NS_PER_S
#define FLUSH_EVERY 100000
#define NEVER INT64_MAX

enum state { READY, WORKING, BLOCKED, DONE };

struct actor {
	ucontext_t context;
	void (*body)(long);
	long argument;
	enum state state;
	int64_t until; // Of its work or its timeout.
	int64_t ready_since, created;
	uint64_t turn; // Orders those that wait for the same.
	const void *object;
	struct actor *parent, *waker;
	uint32_t process, track, creator_stack;
	uint32_t stacks[DEPTH_MAX];
	int depth, line, pid;
	int64_t cpu_ns;
	bool is_process, is_reaped;
	struct activity wait; // While it is blocked.
	char stack[STACK_SIZE];
};

static struct {
	const struct machine_options *options;
	struct actor *actors[ACTORS_MAX], *self;
	int count, busy_cores;
	int64_t now;
	uint64_t turns, events;
	ucontext_t scheduler;
} machine;

static int64_t ns_of(double ms)
{
	return llround(ms * NS_PER_MS);
}

static void emit(const struct actor *actor, struct activity event)
{
	struct activity_writer *writer = machine.options->writer;
	event.time = START_NS + (event.time ? event.time : machine.now);
	event.track = actor->track;
	if (writer)
		activity_writer_add(writer, &event);
	if (writer && ++machine.events % FLUSH_EVERY == 0)
		activity_writer_flush(writer);
}

static uint32_t string(const char *text)
{
	return machine.options->writer && text ?
		       activity_writer_string(machine.options->writer, text) :
		       0;
}

/** A function that begins with two underscores is a library's, and has no source. */
static uint32_t frame(const char *function, int line)
{
	struct activity_writer *writer = machine.options->writer;
	bool is_own = strncmp(function, "__", 2) != 0;
	if (!writer)
		return 0;
	struct site site = { .name = string(function),
			     .category = string(is_own ? "program" : "library") };
	return activity_writer_frame(
		writer,
		(struct stack_frame){ machine.self->stacks[machine.self->depth],
				      activity_writer_function(writer, site),
				      line ? string("program.c") : 0, (uint32_t)line,
				      (is_own ? FRAME_OWN : 0) |
					      (strcmp(function, "spin") ? 0 : FRAME_SPINNING) });
}

static uint32_t call_site(void)
{
	return frame("meeting", machine.self->line);
}

void machine_at(int line)
{
	machine.self->line = line;
}

void enter(const char *function)
{
	uint32_t stack = frame(function, 0);
	machine.self->stacks[++machine.self->depth] = stack;
}

void leave(void)
{
	machine.self->depth--;
}

static void yield(enum state state, int64_t until)
{
	machine.self->state = state;
	machine.self->until = until;
	machine.self->turn = machine.turns++;
	machine.busy_cores -= state != WORKING;
	swapcontext(&machine.self->context, &machine.scheduler);
}

static double factor_of(const char *function)
{
	size_t size = strlen(function);
	for (char **speedup = machine.options->speedups; *speedup; speedup++) {
		if (strncmp(*speedup, function, size) == 0 && (*speedup)[size] == '=')
			return 1 - strtod(*speedup + size + 1, NULL) / 100;
	}
	return 1;
}

void work(const char *function, double ms)
{
	struct actor *self = machine.self;
	int64_t ns = ns_of(ms * factor_of(function)), start = machine.now;
	// A little off the millisecond, so as not to keep step with the program.
	const int64_t period_ns = 997000;
	yield(WORKING, start + ns);
	for (int64_t at = period_ns - (self->cpu_ns + period_ns / 2) % period_ns; at <= ns;
	     at += period_ns)
		emit(self, (struct activity){ start + at, period_ns, .stack = frame(function, 0),
					      .kind = ACTIVITY_SAMPLE });
	self->cpu_ns += ns;
}

/** False if it timed out. */
static bool block(enum wait_kind kind, const void *object, uint32_t stack, int64_t until)
{
	struct actor *self = machine.self;
	int64_t start = machine.now;
	const struct thing *mutex = kind == WAIT_LOCK ? object : NULL;
	self->object = object;
	self->waker = NULL;
	self->wait = (struct activity){ .ns = start,
					.stack = stack,
					.kind = ACTIVITY_WAIT,
					.wait = { .object = (uintptr_t)object,
						  .kind = kind,
						  .name = string(mutex ? mutex->name : NULL),
						  .waker = NO_TRACK } };
	yield(BLOCKED, until);
	self->wait.ns = machine.now - start;
	self->wait.wait.in_line_ns = machine.now - self->ready_since;
	self->wait.wait.waker = self->waker ? self->waker->track : NO_TRACK;
	emit(self, self->wait);
	return self->waker;
}

static void make_ready(struct actor *actor)
{
	actor->state = READY;
	actor->ready_since = machine.now;
	actor->turn = machine.turns++;
}

static int wake(const void *object, int most)
{
	int count = 0;
	for (; count < most; count++) {
		struct actor *first = NULL;
		for (int i = 0; i < machine.count; i++) {
			struct actor *actor = machine.actors[i];
			if (actor->state == BLOCKED && actor->object == object &&
			    (!first || actor->turn < first->turn))
				first = actor;
		}
		if (!first)
			break;
		first->waker = machine.self;
		make_ready(first);
	}
	return count;
}

static void log_call(int64_t start, const struct thing *thing, struct sync sync)
{
	bool enters_kernel = sync.op == SYNC_READ || sync.op == SYNC_WRITE ||
			     sync.op == SYNC_POLL || sync.op == SYNC_REAP ||
			     sync.op == SYNC_FUTEX_WAKE || sync.op == SYNC_PROGRESS;
	sync.object = (uintptr_t)thing;
	sync.name = thing ? string(thing->name) : sync.name;
	sync.peer = sync.op == SYNC_JOIN || sync.op == SYNC_REAP ? sync.peer : NO_TRACK;
	machine.now++; // So that no two calls end at once.
	if (enters_kernel || !machine.options->as_kernel)
		emit(machine.self, (struct activity){ .ns = machine.now - start,
						      .stack = call_site(),
						      .kind = ACTIVITY_SYNC,
						      .sync = sync });
}

static void wake_and_log(struct thing *thing, int most, struct sync sync)
{
	int count = wake(thing, most);
	if (count && machine.options->as_kernel)
		sync = (struct sync){ .op = SYNC_FUTEX_WAKE, .amount = count };
	log_call(machine.now, thing, sync);
}

void spin_until(const struct thing *flag, long value)
{
	while (flag->value < value)
		work("spin", 0.01);
}

void doze(const char *function, double ms)
{
	block(WAIT_SLEEP, NULL, frame(function, 0), machine.now + ns_of(ms * factor_of(function)));
}

void wait_blindly(enum wait_kind kind, double ms)
{
	block(kind, NULL, call_site(), machine.now + ns_of(ms));
}

void progress(const char *name)
{
	log_call(machine.now, NULL,
		 (struct sync){ .op = SYNC_PROGRESS, .amount = 1, .name = string(name) });
}

static void begin(void)
{
	struct actor *self = machine.self;
	emit(self, (struct activity){ .ns = machine.now - self->created,
				      .stack = self->creator_stack,
				      .kind = ACTIVITY_THREAD_START,
				      .start = { self->parent ? self->parent->track : NO_TRACK } });
	enter(self->parent ? "worker" : "main");
	self->body(self->argument);
	emit(self, (struct activity){ .kind = ACTIVITY_THREAD_END });
	wake(self->is_process ? (void *)&self->parent->pid : self, ACTORS_MAX);
	yield(DONE, 0);
}

static int create(void (*body)(long), long argument, bool is_process)
{
	struct activity_writer *writer = machine.options->writer;
	struct actor *parent = machine.self, *actor = allocate(1, sizeof(*actor));
	int id = 100 + machine.count;
	must(machine.count < ACTORS_MAX);
	actor->body = body;
	actor->argument = argument;
	actor->parent = parent;
	actor->created = ++machine.now;
	actor->is_process = is_process;
	actor->pid = is_process || !parent ? id : parent->pid;
	actor->creator_stack = parent ? call_site() : 0;
	if (writer) {
		actor->process = actor->pid == id ?
					 activity_writer_process(writer, (uint32_t)id, "program",
								 START_NS + machine.now) :
					 parent->process;
		actor->track =
			activity_writer_thread(writer, actor->process, (uint32_t)id, "program");
	}
	getcontext(&actor->context);
	actor->context.uc_stack = (stack_t){ .ss_sp = actor->stack, .ss_size = STACK_SIZE };
	makecontext(&actor->context, begin, 0);
	make_ready(actor);
	machine.actors[machine.count] = actor;
	machine.now++;
	return machine.count++;
}

int spawn(void (*body)(long), long argument)
{
	return create(body, argument, false);
}

int spawn_process(void (*body)(long), long argument)
{
	return create(body, argument, true);
}

void join(int thread)
{
	int64_t start = machine.now;
	if (machine.actors[thread]->state != DONE)
		block(WAIT_JOIN, machine.actors[thread], call_site(), NEVER);
	log_call(start, NULL,
		 (struct sync){ .op = SYNC_JOIN, .peer = machine.actors[thread]->track });
}

bool reap_any(bool waits)
{
	for (int64_t start = machine.now;;
	     block(WAIT_CHILD, &machine.self->pid, call_site(), NEVER)) {
		for (int i = 0; i < machine.count; i++) {
			struct actor *child = machine.actors[i];
			if (child->is_process && child->state == DONE && !child->is_reaped) {
				child->is_reaped = true;
				log_call(start, NULL,
					 (struct sync){ .op = SYNC_REAP,
							.amount = 1,
							.peer = child->track });
				return true;
			}
		}
		if (!waits)
			return false;
	}
}

static void acquire(struct thing *mutex)
{
	while (mutex->value)
		block(WAIT_LOCK, mutex, call_site(), NEVER);
	mutex->value = 1;
}

void lock(struct thing *mutex)
{
	int64_t start = machine.now;
	acquire(mutex);
	log_call(start, mutex, (struct sync){ .op = SYNC_LOCK });
}

void unlock(struct thing *mutex)
{
	mutex->value = 0;
	wake_and_log(mutex, 1, (struct sync){ .op = SYNC_UNLOCK });
}

bool await(struct thing *condition, struct thing *mutex, double timeout_ms)
{
	int64_t start = machine.now;
	mutex->value = 0;
	wake(mutex, 1);
	bool woken = block(WAIT_CONDITION, condition, call_site(),
			   timeout_ms ? start + ns_of(timeout_ms) : NEVER);
	acquire(mutex);
	log_call(start, condition,
		 (struct sync){
			 .op = SYNC_CONDITION_WAIT, .other = (uintptr_t)mutex, .failed = !woken });
	return woken;
}

void notify(struct thing *condition)
{
	wake_and_log(condition, 1, (struct sync){ .op = SYNC_SIGNAL });
}

void notify_all(struct thing *condition)
{
	wake_and_log(condition, ACTORS_MAX, (struct sync){ .op = SYNC_BROADCAST });
}

void post(struct thing *semaphore)
{
	wake_and_log(semaphore, 1, (struct sync){ .op = SYNC_POST, .amount = ++semaphore->value });
}

void take(struct thing *semaphore)
{
	int64_t start = machine.now;
	while (!semaphore->value)
		block(WAIT_SEMAPHORE, semaphore, call_site(), NEVER);
	semaphore->value--;
	log_call(start, semaphore, (struct sync){ .op = SYNC_TAKE });
}

void meet(struct thing *barrier, int count)
{
	int64_t start = machine.now;
	struct sync sync = { .op = SYNC_BARRIER, .limit = count };
	if (++barrier->value % count == 0) {
		wake_and_log(barrier, ACTORS_MAX, sync);
		return;
	}
	block(WAIT_BARRIER, barrier, call_site(), NEVER);
	log_call(start, barrier, sync);
}

void futex_wait(struct thing *futex, long unless_changed_from)
{
	int64_t start = machine.now;
	if (futex->value != unless_changed_from)
		return;
	block(WAIT_FUTEX, futex, call_site(), NEVER);
	log_call(start, futex, (struct sync){ .op = SYNC_FUTEX_WAIT });
}

void futex_wake(struct thing *futex)
{
	if (wake(futex, ACTORS_MAX))
		log_call(machine.now, futex, (struct sync){ .op = SYNC_FUTEX_WAKE, .amount = 1 });
}

void send_bytes(struct thing *pipe, long count)
{
	int64_t start = machine.now;
	while (pipe->value + count > pipe->limit)
		block(WAIT_PIPE, pipe, call_site(), NEVER);
	pipe->value += count;
	log_call(start, pipe,
		 (struct sync){ .op = SYNC_WRITE, .amount = count, .limit = pipe->limit });
	wake(pipe, ACTORS_MAX);
	wake(&machine, ACTORS_MAX);
}

void receive_bytes(struct thing *pipe, long count)
{
	int64_t start = machine.now;
	while (pipe->value < count)
		block(WAIT_PIPE, pipe, call_site(), NEVER);
	pipe->value -= count;
	log_call(start, pipe, (struct sync){ .op = SYNC_READ, .amount = count, .limit = count });
	wake(pipe, ACTORS_MAX);
}

int poll_pipes(struct thing *pipes, int count)
{
	static int next; // In turn, so that none is starved.
	for (int64_t start = machine.now;; block(WAIT_POLL, &machine, call_site(), NEVER)) {
		for (int i = 0; i < count; i++) {
			int ready = next++ % count;
			if (pipes[ready].value) {
				log_call(start, &pipes[ready],
					 (struct sync){
						 .op = SYNC_POLL, .amount = 1, .limit = NEVER });
				return ready;
			}
		}
	}
}

void receive_from_outside(struct thing *socket, double at_ms)
{
	int64_t start = machine.now;
	if (ns_of(at_ms) > start)
		block(WAIT_SOCKET, socket, call_site(), ns_of(at_ms));
	log_call(start, socket, (struct sync){ .op = SYNC_READ, .amount = 1, .limit = 1 });
}

void note(enum sync_op op, struct thing *team)
{
	log_call(machine.now, team, (struct sync){ .op = op, .amount = 1 });
}

/** The one that runs next, after time has passed for it. NULL if none ever will. */
static struct actor *choose(void)
{
	for (;;) {
		struct actor *ready = NULL, *due = NULL;
		for (int i = 0; i < machine.count; i++) {
			struct actor *actor = machine.actors[i];
			if (actor->state == READY && (!ready || actor->turn < ready->turn))
				ready = actor;
			else if (actor->state != READY && actor->state != DONE &&
				 (!due || actor->until < due->until))
				due = actor;
		}
		if (ready && machine.busy_cores < machine.options->cores) {
			machine.busy_cores++;
			return ready;
		}
		if (!due || due->until == NEVER ||
		    (machine.options->until_ms && due->until > ns_of(machine.options->until_ms)))
			return NULL;
		machine.now = GREATER(machine.now, due->until);
		if (due->state == WORKING)
			return due;
		make_ready(due);
	}
}

static void cut_short(struct actor *actor)
{
	if (actor->state == BLOCKED) {
		actor->wait.ns = machine.now - actor->wait.ns;
		actor->wait.wait.unfinished = true;
		emit(actor, actor->wait);
	}
	if (actor->state != DONE)
		emit(actor,
		     (struct activity){ .kind = ACTIVITY_THREAD_END, .end.unfinished = true });
}

int64_t machine_run(void (*program)(long), long argument, const struct machine_options *options)
{
	machine.options = options;
	create(program, argument, false);
	while (machine.actors[0]->state != DONE && (machine.self = choose())) {
		machine.self->state = WORKING;
		swapcontext(&machine.scheduler, &machine.self->context);
	}
	for (int i = 0; i < machine.count; i++) {
		cut_short(machine.actors[i]);
		free(machine.actors[i]);
	}
	if (options->writer)
		options->writer->facts =
			(struct run_facts){ ACTIVITY_ALL, START_NS, START_NS + machine.now,
					    .cores = options->cores };
	return machine.now;
}
