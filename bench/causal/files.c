/* Workloads that meet through descriptors and processes. */
#include "harness.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define FILE_BYTES (1 << 20)
#define PIECE_BYTES (64 << 10)

/** Each side reads from its own `in`, and writes to the other's. */
static int in[2], out[2];
static void (*await)(int side);

static void give(int side)
{
	check(write(out[side], &(uint64_t){ 1 }, sizeof(uint64_t)) > 0, "write");
}

static void take(int side)
{
	if (await)
		await(side);
	if (read(in[side], &(uint64_t){ 0 }, sizeof(uint64_t)) <= 0)
		_exit(0);
}

static void server(void)
{
	for (;;) {
		take(1);
		target(600);
		give(0);
	}
}

static void client(void)
{
	for (;;) {
		other(400);
		give(1);
		take(0);
		round_done();
	}
}

static void make_pipes(void)
{
	for (int side = 0, ends[2]; side < 2; side++) {
		check(pipe(ends) == 0, "pipe");
		in[side] = ends[0];
		out[side] = ends[1];
	}
}

static void by_pipe(void)
{
	make_pipes();
	start_process(1, server);
	client();
}

static void await_by_poll(int side)
{
	poll(&(struct pollfd){ in[side], POLLIN, 0 }, 1, 1000);
}

static void by_socket(void)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	struct sockaddr *any = (struct sockaddr *)&address;
	int listener = socket(AF_INET, SOCK_STREAM, 0);
	in[0] = out[1] = socket(AF_INET, SOCK_STREAM, 0);
	check(bind(listener, any, sizeof(address)) == 0 && listen(listener, 1) == 0 &&
		      getsockname(listener, any, &(socklen_t){ sizeof(address) }) == 0 &&
		      connect(in[0], any, sizeof(address)) == 0,
	      "socket");
	in[1] = out[0] = accept(listener, NULL, NULL);
	for (int side = 0; side < 2; side++)
		setsockopt(in[side], IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	await = await_by_poll;
	start_process(1, server);
	client();
}

static int epolls[2];

static void await_by_epoll(int side)
{
	epoll_wait(epolls[side], &(struct epoll_event){ 0 }, 1, -1);
}

static void by_eventfd(void)
{
	for (int side = 0; side < 2; side++) {
		in[side] = out[side] = eventfd(0, 0);
		epolls[side] = epoll_create1(0);
		epoll_ctl(epolls[side], EPOLL_CTL_ADD, in[side],
			  &(struct epoll_event){ .events = EPOLLIN });
	}
	await = await_by_epoll;
	start_thread(1, server);
	client();
}

/** A request is 60% target. The client thinks in between, which is no part of its latency. */
static void latency(void)
{
	make_pipes();
	start_thread(1, server);
	for (;;) {
		request_begin();
		other(400);
		give(1);
		take(0);
		request_end();
		usleep(500);
	}
}

static void short_job(void)
{
	target(4000);
}

static void by_waitpid(void)
{
	for (;;) {
		start_process(1, short_job);
		wait(NULL);
		other(2000);
		round_done();
	}
}

static int make_file(void)
{
	static char zeros[FILE_BYTES];
	int fd = open(".", O_TMPFILE | O_RDWR, 0600);
	check(fd >= 0 && write(fd, zeros, sizeof(zeros)) > 0 && fsync(fd) == 0, "a temporary file");
	return fd;
}

/** The target is a system call: all its time is the kernel's. */
static void file_read(void)
{
	static char piece[PIECE_BYTES];
	int fd = make_file();
	make_pipes();
	start_thread(1, client);
	for (;;) {
		take(1);
		for (long left = sped_up(400); left > 0; left--)
			check(pread(fd, piece, sizeof(piece), 0) > 0, "pread"); // target: read
		give(0);
	}
}

static int synced;
static long scale = 1;

static void syncer(void)
{
	for (;;) {
		take(1);
		check(pwrite(synced, "x", 1, 0) > 0 && fdatasync(synced) == 0, "fdatasync");
		other(800 * scale);
		give(0);
	}
}

/** The disk is no faster for the target's being so, and caps the gain. */
static void file_sync(void)
{
	synced = make_file();
	make_pipes();
	start_thread(1, syncer);
	for (;;) {
		give(1);
		target(2500 * scale);
		take(0);
		round_done();
	}
}

/** A disk may answer sooner when it has had less rest. These rounds are too long for that. */
static void file_sync_slow(void)
{
	scale = 3;
	file_sync();
}

const struct workload file_workloads[] = {
	{ "pipe", by_pipe },
	{ "socket-poll", by_socket },
	{ "eventfd-epoll", by_eventfd },
	{ "latency", latency },
	{ "waitpid", by_waitpid },
	{ "file-read", file_read },
	{ "file-sync", file_sync },
	{ "file-sync-slow", file_sync_slow },
	{ 0 },
};
