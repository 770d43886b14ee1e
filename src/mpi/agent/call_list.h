/*
 * The calls that are wrapped: each one's name, in lower case too, and how many arguments it has.
 * The COUNTED ones have a second form, NAME_c, where the MPI has large counts.
 *
 * Only what the MPI has is listed, since a program may look for a function to see if it can use it.
 */
#ifndef LEVER_MPI_AGENT_CALL_LIST_H
#define LEVER_MPI_AGENT_CALL_LIST_H

// clang-format off
#define MPI_3_PLAIN(X) \
	X(Abort, abort, 2) X(Probe, probe, 4) X(Mprobe, mprobe, 5) X(Improbe, improbe, 6) \
	X(Start, start, 1) X(Startall, startall, 2) X(Cancel, cancel, 1) \
	X(Request_free, request_free, 1) X(Wait, wait, 2) X(Waitall, waitall, 3) \
	X(Waitany, waitany, 4) X(Waitsome, waitsome, 5) X(Test, test, 3) X(Testall, testall, 4) \
	X(Testany, testany, 5) X(Testsome, testsome, 5) X(Barrier, barrier, 1) \
	X(Ibarrier, ibarrier, 2) X(Comm_dup, comm_dup, 2) \
	X(Comm_dup_with_info, comm_dup_with_info, 3) X(Comm_idup, comm_idup, 3) \
	X(Comm_split, comm_split, 4) X(Comm_split_type, comm_split_type, 5) \
	X(Comm_create, comm_create, 3) X(Comm_create_group, comm_create_group, 4) \
	X(Cart_create, cart_create, 6) X(Cart_sub, cart_sub, 3) X(Graph_create, graph_create, 6) \
	X(Dist_graph_create, dist_graph_create, 9) \
	X(Dist_graph_create_adjacent, dist_graph_create_adjacent, 10) \
	X(Intercomm_create, intercomm_create, 6) X(Intercomm_merge, intercomm_merge, 3) \
	X(Comm_free, comm_free, 1) X(Comm_disconnect, comm_disconnect, 1) X(Iprobe, iprobe, 5) \
	X(Request_get_status, request_get_status, 3) X(Comm_set_info, comm_set_info, 2) \
	X(Comm_spawn, comm_spawn, 8) X(Comm_spawn_multiple, comm_spawn_multiple, 9) \
	X(Comm_accept, comm_accept, 5) X(Comm_connect, comm_connect, 5) \
	X(Comm_join, comm_join, 2) X(Lookup_name, lookup_name, 3) \
	X(Win_create_dynamic, win_create_dynamic, 3) X(Win_free, win_free, 1) \
	X(Win_set_info, win_set_info, 2) X(Win_fence, win_fence, 2) X(Win_post, win_post, 3) \
	X(Win_start, win_start, 3) X(Win_complete, win_complete, 1) X(Win_wait, win_wait, 1) \
	X(Win_test, win_test, 2) X(Win_lock, win_lock, 4) X(Win_unlock, win_unlock, 2) \
	X(Win_lock_all, win_lock_all, 2) X(Win_unlock_all, win_unlock_all, 1) \
	X(Win_flush, win_flush, 2) X(Win_flush_local, win_flush_local, 2) \
	X(Win_flush_all, win_flush_all, 1) X(Win_flush_local_all, win_flush_local_all, 1) \
	X(Fetch_and_op, fetch_and_op, 7) X(Compare_and_swap, compare_and_swap, 7) \
	X(File_open, file_open, 5) X(File_close, file_close, 1) X(File_delete, file_delete, 2) \
	X(File_set_size, file_set_size, 2) X(File_preallocate, file_preallocate, 2) \
	X(File_set_info, file_set_info, 2) X(File_set_view, file_set_view, 6) \
	X(File_set_atomicity, file_set_atomicity, 2) X(File_sync, file_sync, 1) \
	X(File_seek_shared, file_seek_shared, 3) X(File_read_all_end, file_read_all_end, 3) \
	X(File_read_at_all_end, file_read_at_all_end, 3) \
	X(File_read_ordered_end, file_read_ordered_end, 3) \
	X(File_write_all_end, file_write_all_end, 3) \
	X(File_write_at_all_end, file_write_at_all_end, 3) \
	X(File_write_ordered_end, file_write_ordered_end, 3)

#define MPI_3_COUNTED(X) \
	X(Send, send, 6) X(Bsend, bsend, 6) X(Ssend, ssend, 6) X(Rsend, rsend, 6) \
	X(Isend, isend, 7) X(Ibsend, ibsend, 7) X(Issend, issend, 7) X(Irsend, irsend, 7) \
	X(Recv, recv, 7) X(Irecv, irecv, 7) X(Sendrecv, sendrecv, 12) \
	X(Sendrecv_replace, sendrecv_replace, 9) X(Mrecv, mrecv, 5) X(Send_init, send_init, 7) \
	X(Bsend_init, bsend_init, 7) X(Ssend_init, ssend_init, 7) X(Rsend_init, rsend_init, 7) \
	X(Recv_init, recv_init, 7) X(Bcast, bcast, 5) X(Ibcast, ibcast, 6) X(Reduce, reduce, 7) \
	X(Ireduce, ireduce, 8) X(Allreduce, allreduce, 6) X(Iallreduce, iallreduce, 7) \
	X(Scan, scan, 6) X(Iscan, iscan, 7) X(Exscan, exscan, 6) X(Iexscan, iexscan, 7) \
	X(Gather, gather, 8) X(Igather, igather, 9) X(Gatherv, gatherv, 9) \
	X(Igatherv, igatherv, 10) X(Scatter, scatter, 8) X(Iscatter, iscatter, 9) \
	X(Scatterv, scatterv, 9) X(Iscatterv, iscatterv, 10) X(Allgather, allgather, 7) \
	X(Iallgather, iallgather, 8) X(Allgatherv, allgatherv, 8) X(Iallgatherv, iallgatherv, 9) \
	X(Alltoall, alltoall, 7) X(Ialltoall, ialltoall, 8) X(Alltoallv, alltoallv, 9) \
	X(Ialltoallv, ialltoallv, 10) X(Alltoallw, alltoallw, 9) X(Ialltoallw, ialltoallw, 10) \
	X(Reduce_scatter, reduce_scatter, 6) X(Ireduce_scatter, ireduce_scatter, 7) \
	X(Reduce_scatter_block, reduce_scatter_block, 6) \
	X(Ireduce_scatter_block, ireduce_scatter_block, 7) \
	X(Neighbor_allgather, neighbor_allgather, 7) \
	X(Ineighbor_allgather, ineighbor_allgather, 8) \
	X(Neighbor_allgatherv, neighbor_allgatherv, 8) \
	X(Ineighbor_allgatherv, ineighbor_allgatherv, 9) \
	X(Neighbor_alltoall, neighbor_alltoall, 7) X(Ineighbor_alltoall, ineighbor_alltoall, 8) \
	X(Neighbor_alltoallv, neighbor_alltoallv, 9) \
	X(Ineighbor_alltoallv, ineighbor_alltoallv, 10) \
	X(Neighbor_alltoallw, neighbor_alltoallw, 9) \
	X(Ineighbor_alltoallw, ineighbor_alltoallw, 10) X(Imrecv, imrecv, 5) \
	X(Buffer_detach, buffer_detach, 2) X(Win_create, win_create, 6) \
	X(Win_allocate, win_allocate, 6) X(Win_allocate_shared, win_allocate_shared, 6) \
	X(Put, put, 8) X(Get, get, 8) X(Accumulate, accumulate, 9) \
	X(Get_accumulate, get_accumulate, 12) X(Rput, rput, 9) X(Rget, rget, 9) \
	X(Raccumulate, raccumulate, 10) X(Rget_accumulate, rget_accumulate, 13) \
	X(File_read, file_read, 5) X(File_read_at, file_read_at, 6) \
	X(File_read_shared, file_read_shared, 5) X(File_iread, file_iread, 5) \
	X(File_iread_at, file_iread_at, 6) X(File_iread_shared, file_iread_shared, 5) \
	X(File_read_all, file_read_all, 5) X(File_read_at_all, file_read_at_all, 6) \
	X(File_read_ordered, file_read_ordered, 5) X(File_iread_all, file_iread_all, 5) \
	X(File_iread_at_all, file_iread_at_all, 6) X(File_read_all_begin, file_read_all_begin, 4) \
	X(File_read_at_all_begin, file_read_at_all_begin, 5) \
	X(File_read_ordered_begin, file_read_ordered_begin, 4) X(File_write, file_write, 5) \
	X(File_write_at, file_write_at, 6) X(File_write_shared, file_write_shared, 5) \
	X(File_iwrite, file_iwrite, 5) X(File_iwrite_at, file_iwrite_at, 6) \
	X(File_iwrite_shared, file_iwrite_shared, 5) X(File_write_all, file_write_all, 5) \
	X(File_write_at_all, file_write_at_all, 6) X(File_write_ordered, file_write_ordered, 5) \
	X(File_iwrite_all, file_iwrite_all, 5) X(File_iwrite_at_all, file_iwrite_at_all, 6) \
	X(File_write_all_begin, file_write_all_begin, 4) \
	X(File_write_at_all_begin, file_write_at_all_begin, 5) \
	X(File_write_ordered_begin, file_write_ordered_begin, 4)

#if LEVER_MPI_4
#define MPI_4_PLAIN(X) \
	X(Barrier_init, barrier_init, 3) X(Psend_init, psend_init, 9) \
	X(Precv_init, precv_init, 9) X(Pready, pready, 2) X(Pready_range, pready_range, 3) \
	X(Pready_list, pready_list, 3) X(Parrived, parrived, 3) \
	X(Comm_idup_with_info, comm_idup_with_info, 4) \
	X(Comm_create_from_group, comm_create_from_group, 5) \
	X(Intercomm_create_from_groups, intercomm_create_from_groups, 8) \
	X(Session_init, session_init, 3) X(Session_finalize, session_finalize, 1)

#define MPI_4_COUNTED(X) \
	X(Isendrecv, isendrecv, 12) X(Isendrecv_replace, isendrecv_replace, 9) \
	X(Bcast_init, bcast_init, 7) X(Reduce_init, reduce_init, 9) \
	X(Allreduce_init, allreduce_init, 8) X(Scan_init, scan_init, 8) \
	X(Exscan_init, exscan_init, 8) X(Gather_init, gather_init, 10) \
	X(Gatherv_init, gatherv_init, 11) X(Scatter_init, scatter_init, 10) \
	X(Scatterv_init, scatterv_init, 11) X(Allgather_init, allgather_init, 9) \
	X(Allgatherv_init, allgatherv_init, 10) X(Alltoall_init, alltoall_init, 9) \
	X(Alltoallv_init, alltoallv_init, 11) X(Alltoallw_init, alltoallw_init, 11) \
	X(Reduce_scatter_init, reduce_scatter_init, 8) \
	X(Reduce_scatter_block_init, reduce_scatter_block_init, 8) \
	X(Neighbor_allgather_init, neighbor_allgather_init, 9) \
	X(Neighbor_allgatherv_init, neighbor_allgatherv_init, 10) \
	X(Neighbor_alltoall_init, neighbor_alltoall_init, 9) \
	X(Neighbor_alltoallv_init, neighbor_alltoallv_init, 11) \
	X(Neighbor_alltoallw_init, neighbor_alltoallw_init, 11)
#else
#define MPI_4_PLAIN(X)
#define MPI_4_COUNTED(X)
#endif

#define MPI_CALLS(X) MPI_3_PLAIN(X) MPI_3_COUNTED(X) MPI_4_PLAIN(X) MPI_4_COUNTED(X)

#if LEVER_MPI_LARGE
#define MPI_LARGE_CALLS(X) MPI_3_COUNTED(X) MPI_4_COUNTED(X)
#else
#define MPI_LARGE_CALLS(X)
#endif
// clang-format on

#endif
