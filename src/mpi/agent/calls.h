/*
 * The agent is two libraries. liblever-mpi.so is preloaded, and knows nothing of any MPI's types:
 * it passes words on. Once a program starts the MPI that lever was built with, it loads the
 * wrappers in liblever-mpi-calls.so, which link that MPI. With any other, calls pass straight
 * through.
 */
#ifndef LEVER_MPI_AGENT_CALLS_H
#define LEVER_MPI_AGENT_CALLS_H

#include <stdint.h>

/** Each call's name, in lower case too, and how many arguments it has. */
#define MPI_CALLS(X)                                                  \
	X(Abort, abort, 2)                                            \
	X(Send, send, 6)                                              \
	X(Bsend, bsend, 6)                                            \
	X(Ssend, ssend, 6)                                            \
	X(Rsend, rsend, 6)                                            \
	X(Isend, isend, 7)                                            \
	X(Ibsend, ibsend, 7)                                          \
	X(Issend, issend, 7)                                          \
	X(Irsend, irsend, 7)                                          \
	X(Recv, recv, 7)                                              \
	X(Irecv, irecv, 7)                                            \
	X(Sendrecv, sendrecv, 12)                                     \
	X(Sendrecv_replace, sendrecv_replace, 9)                      \
	X(Probe, probe, 4)                                            \
	X(Mprobe, mprobe, 5)                                          \
	X(Improbe, improbe, 6)                                        \
	X(Mrecv, mrecv, 5)                                            \
	X(Send_init, send_init, 7)                                    \
	X(Bsend_init, bsend_init, 7)                                  \
	X(Ssend_init, ssend_init, 7)                                  \
	X(Rsend_init, rsend_init, 7)                                  \
	X(Recv_init, recv_init, 7)                                    \
	X(Start, start, 1)                                            \
	X(Startall, startall, 2)                                      \
	X(Cancel, cancel, 1)                                          \
	X(Request_free, request_free, 1)                              \
	X(Wait, wait, 2)                                              \
	X(Waitall, waitall, 3)                                        \
	X(Waitany, waitany, 4)                                        \
	X(Waitsome, waitsome, 5)                                      \
	X(Test, test, 3)                                              \
	X(Testall, testall, 4)                                        \
	X(Testany, testany, 5)                                        \
	X(Testsome, testsome, 5)                                      \
	X(Barrier, barrier, 1)                                        \
	X(Ibarrier, ibarrier, 2)                                      \
	X(Bcast, bcast, 5)                                            \
	X(Ibcast, ibcast, 6)                                          \
	X(Reduce, reduce, 7)                                          \
	X(Ireduce, ireduce, 8)                                        \
	X(Allreduce, allreduce, 6)                                    \
	X(Iallreduce, iallreduce, 7)                                  \
	X(Scan, scan, 6)                                              \
	X(Iscan, iscan, 7)                                            \
	X(Exscan, exscan, 6)                                          \
	X(Iexscan, iexscan, 7)                                        \
	X(Gather, gather, 8)                                          \
	X(Igather, igather, 9)                                        \
	X(Gatherv, gatherv, 9)                                        \
	X(Igatherv, igatherv, 10)                                     \
	X(Scatter, scatter, 8)                                        \
	X(Iscatter, iscatter, 9)                                      \
	X(Scatterv, scatterv, 9)                                      \
	X(Iscatterv, iscatterv, 10)                                   \
	X(Allgather, allgather, 7)                                    \
	X(Iallgather, iallgather, 8)                                  \
	X(Allgatherv, allgatherv, 8)                                  \
	X(Iallgatherv, iallgatherv, 9)                                \
	X(Alltoall, alltoall, 7)                                      \
	X(Ialltoall, ialltoall, 8)                                    \
	X(Alltoallv, alltoallv, 9)                                    \
	X(Ialltoallv, ialltoallv, 10)                                 \
	X(Alltoallw, alltoallw, 9)                                    \
	X(Ialltoallw, ialltoallw, 10)                                 \
	X(Reduce_scatter, reduce_scatter, 6)                          \
	X(Ireduce_scatter, ireduce_scatter, 7)                        \
	X(Reduce_scatter_block, reduce_scatter_block, 6)              \
	X(Ireduce_scatter_block, ireduce_scatter_block, 7)            \
	X(Neighbor_allgather, neighbor_allgather, 7)                  \
	X(Ineighbor_allgather, ineighbor_allgather, 8)                \
	X(Neighbor_allgatherv, neighbor_allgatherv, 8)                \
	X(Ineighbor_allgatherv, ineighbor_allgatherv, 9)              \
	X(Neighbor_alltoall, neighbor_alltoall, 7)                    \
	X(Ineighbor_alltoall, ineighbor_alltoall, 8)                  \
	X(Neighbor_alltoallv, neighbor_alltoallv, 9)                  \
	X(Ineighbor_alltoallv, ineighbor_alltoallv, 10)               \
	X(Comm_dup, comm_dup, 2)                                      \
	X(Comm_dup_with_info, comm_dup_with_info, 3)                  \
	X(Comm_idup, comm_idup, 3)                                    \
	X(Comm_split, comm_split, 4)                                  \
	X(Comm_split_type, comm_split_type, 5)                        \
	X(Comm_create, comm_create, 3)                                \
	X(Comm_create_group, comm_create_group, 4)                    \
	X(Cart_create, cart_create, 6)                                \
	X(Cart_sub, cart_sub, 3)                                      \
	X(Graph_create, graph_create, 6)                              \
	X(Dist_graph_create, dist_graph_create, 9)                    \
	X(Dist_graph_create_adjacent, dist_graph_create_adjacent, 10) \
	X(Intercomm_create, intercomm_create, 6)                      \
	X(Intercomm_merge, intercomm_merge, 3)                        \
	X(Comm_free, comm_free, 1)                                    \
	X(Comm_disconnect, comm_disconnect, 1)

enum call_number {
	CALL_Init,
	CALL_Init_thread,
	CALL_Finalize,
#define CALL_NUMBER(name, lower, count) CALL_##name,
	MPI_CALLS(CALL_NUMBER)
#undef CALL_NUMBER
		CALL_COUNT
};

/** A wrapper takes this, and then the call's own arguments. */
struct call {
	const char *name;
	const void *caller;
	uintptr_t *guard; // The thread's. While it is not 0, calls from deeper down go straight
			  // through.
	void *next; // The function that the program would have reached without lever.
};

/** Followed by the call's name, it names a wrapper. */
#define WRAPPER_PREFIX "lever_wrap_"

#endif
