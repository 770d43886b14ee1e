/* Programs whose parts meet in the kernel. */
#include "work.h"

#include <stdio.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define BLOCK_SIZE 16384
#define CLIENTS 2

static void check(long result)
{
	if (result < 0) {
		perror("replay_workload");
		_exit(1);
	}
}

void run_pipe(void)
{
	static char block[BLOCK_SIZE];
	int ends[2];
	check(pipe(ends));
	if (!fork()) {
		close(ends[1]);
		for (int i = 0; read(ends[0], block, sizeof(block)) > 0; i++)
			second_target(i % 20 < 10 ? 2000 * US : 300 * US);
		_exit(0);
	}
	for (int i = 0; i < 300; i++) {
		first_target(uneven(1500 * US, i));
		check(write(ends[1], block, sizeof(block)));
	}
	close(ends[1]);
	wait(NULL);
}

void run_children(void)
{
	for (int i = 0; i < 60; i++) {
		if (i >= 2)
			wait(NULL);
		if (fork())
			continue;
		i % 3 ? first_target(uneven(15000 * US, i)) : second_target(uneven(15000 * US, i));
		_exit(0);
	}
	while (wait(NULL) > 0)
		continue;
}

/** The first is busy between its requests, and the second mostly sleeps. */
static void be_client(int number, int socket)
{
	char byte = 0;
	for (int i = 0; i < (number ? 120 : 200); i++) {
		number ? (void)usleep(1000) : first_target(uneven(1500 * US, i));
		check(write(socket, &byte, 1));
		check(read(socket, &byte, 1));
	}
	_exit(0);
}

void run_event_loop(void)
{
	int poller = epoll_create1(0);
	for (int i = 0; i < CLIENTS; i++) {
		int ends[2];
		check(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
		if (!fork())
			be_client(i, ends[1]);
		close(ends[1]);
		check(epoll_ctl(poller, EPOLL_CTL_ADD, ends[0],
				&(struct epoll_event){ EPOLLIN, { .fd = ends[0] } }));
	}
	for (int open = CLIENTS; open;) {
		struct epoll_event event;
		char byte;
		if (epoll_wait(poller, &event, 1, -1) != 1)
			continue;
		if (read(event.data.fd, &byte, 1) != 1) {
			check(epoll_ctl(poller, EPOLL_CTL_DEL, event.data.fd, NULL));
			open--;
			continue;
		}
		second_target(700 * US);
		check(write(event.data.fd, &byte, 1));
	}
	while (wait(NULL) > 0)
		continue;
}
