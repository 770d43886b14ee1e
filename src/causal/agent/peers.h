/* Whether what is at the other end of a descriptor, or of a wait, is within the experiment. */
#ifndef LEVER_CAUSAL_AGENT_PEERS_H
#define LEVER_CAUSAL_AGENT_PEERS_H

#include "causal/agent/account.h"

void lvr_peers_add_process(pid_t pid);

/** Note the port of a socket that has just been bound or connected. Leaves errno alone. */
void lvr_peers_add_socket(int fd);

enum waker lvr_peers_process(pid_t pid);
enum waker lvr_peers_file(int fd);

#endif
