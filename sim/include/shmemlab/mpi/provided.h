/* The functions that the emulator carries out. Whoever includes this defines the row. */

/* The environment. */
SHMEMLAB_MPI_ROW(int, _Init, (int*, char***))
SHMEMLAB_MPI_ROW(int, _Init_thread, (int*, char***, int, int*))
SHMEMLAB_MPI_ROW(int, _Initialized, (int*))
SHMEMLAB_MPI_ROW(int, _Finalize, (void))
SHMEMLAB_MPI_ROW(int, _Finalized, (int*))
SHMEMLAB_MPI_ROW(int, _Query_thread, (int*))
SHMEMLAB_MPI_ROW(int, _Is_thread_main, (int*))
SHMEMLAB_MPI_ROW(int, _Abort, (MPI_Comm, int))
SHMEMLAB_MPI_ROW(double, _Wtime, (void))
SHMEMLAB_MPI_ROW(double, _Wtick, (void))
SHMEMLAB_MPI_ROW(int, _Get_processor_name, (char*, int*))
SHMEMLAB_MPI_ROW(int, _Get_version, (int*, int*))
SHMEMLAB_MPI_ROW(int, _Get_library_version, (char*, int*))
SHMEMLAB_MPI_ROW(int, _Pcontrol, (int, ...))
SHMEMLAB_MPI_ROW(int, _Alloc_mem, (MPI_Aint, MPI_Info, void*))
SHMEMLAB_MPI_ROW(int, _Free_mem, (void*))
SHMEMLAB_MPI_ROW(int, _Dims_create, (int, int, int*))

/* Errors. */
SHMEMLAB_MPI_ROW(int, _Error_string, (int, char*, int*))
SHMEMLAB_MPI_ROW(int, _Error_class, (int, int*))
SHMEMLAB_MPI_ROW(int, _Comm_create_errhandler, (MPI_Comm_errhandler_function*, MPI_Errhandler*))
SHMEMLAB_MPI_ROW(int, _Comm_set_errhandler, (MPI_Comm, MPI_Errhandler))
SHMEMLAB_MPI_ROW(int, _Comm_get_errhandler, (MPI_Comm, MPI_Errhandler*))
SHMEMLAB_MPI_ROW(int, _Comm_call_errhandler, (MPI_Comm, int))
SHMEMLAB_MPI_ROW(int, _Errhandler_free, (MPI_Errhandler*))

/* Info objects. */
SHMEMLAB_MPI_ROW(int, _Info_create, (MPI_Info*))
SHMEMLAB_MPI_ROW(int, _Info_dup, (MPI_Info, MPI_Info*))
SHMEMLAB_MPI_ROW(int, _Info_free, (MPI_Info*))
SHMEMLAB_MPI_ROW(int, _Info_set, (MPI_Info, const char*, const char*))
SHMEMLAB_MPI_ROW(int, _Info_delete, (MPI_Info, const char*))
SHMEMLAB_MPI_ROW(int, _Info_get, (MPI_Info, const char*, int, char*, int*))
SHMEMLAB_MPI_ROW(int, _Info_get_string, (MPI_Info, const char*, int*, char*, int*))
SHMEMLAB_MPI_ROW(int, _Info_get_valuelen, (MPI_Info, const char*, int*, int*))
SHMEMLAB_MPI_ROW(int, _Info_get_nkeys, (MPI_Info, int*))
SHMEMLAB_MPI_ROW(int, _Info_get_nthkey, (MPI_Info, int, char*))

/* Communicators. */
SHMEMLAB_MPI_ROW(int, _Comm_rank, (MPI_Comm, int*))
SHMEMLAB_MPI_ROW(int, _Comm_size, (MPI_Comm, int*))
SHMEMLAB_MPI_ROW(int, _Comm_group, (MPI_Comm, MPI_Group*))
SHMEMLAB_MPI_ROW(int, _Comm_compare, (MPI_Comm, MPI_Comm, int*))
SHMEMLAB_MPI_ROW(int, _Comm_test_inter, (MPI_Comm, int*))
SHMEMLAB_MPI_ROW(int, _Comm_get_attr, (MPI_Comm, int, void*, int*))
SHMEMLAB_MPI_ROW(int, _Comm_set_name, (MPI_Comm, const char*))
SHMEMLAB_MPI_ROW(int, _Comm_get_name, (MPI_Comm, char*, int*))
SHMEMLAB_MPI_ROW(int, _Comm_dup, (MPI_Comm, MPI_Comm*))
SHMEMLAB_MPI_ROW(int, _Comm_dup_with_info, (MPI_Comm, MPI_Info, MPI_Comm*))
SHMEMLAB_MPI_ROW(int, _Comm_split, (MPI_Comm, int, int, MPI_Comm*))
SHMEMLAB_MPI_ROW(int, _Comm_split_type, (MPI_Comm, int, int, MPI_Info, MPI_Comm*))
SHMEMLAB_MPI_ROW(int, _Comm_create, (MPI_Comm, MPI_Group, MPI_Comm*))
SHMEMLAB_MPI_ROW(int, _Comm_create_group, (MPI_Comm, MPI_Group, int, MPI_Comm*))
SHMEMLAB_MPI_ROW(int, _Comm_free, (MPI_Comm*))

/* Groups. */
SHMEMLAB_MPI_ROW(int, _Group_size, (MPI_Group, int*))
SHMEMLAB_MPI_ROW(int, _Group_rank, (MPI_Group, int*))
SHMEMLAB_MPI_ROW(int, _Group_translate_ranks, (MPI_Group, int, const int*, MPI_Group, int*))
SHMEMLAB_MPI_ROW(int, _Group_compare, (MPI_Group, MPI_Group, int*))
SHMEMLAB_MPI_ROW(int, _Group_incl, (MPI_Group, int, const int*, MPI_Group*))
SHMEMLAB_MPI_ROW(int, _Group_excl, (MPI_Group, int, const int*, MPI_Group*))
SHMEMLAB_MPI_ROW(int, _Group_range_incl, (MPI_Group, int, int[][3], MPI_Group*))
SHMEMLAB_MPI_ROW(int, _Group_range_excl, (MPI_Group, int, int[][3], MPI_Group*))
SHMEMLAB_MPI_ROW(int, _Group_union, (MPI_Group, MPI_Group, MPI_Group*))
SHMEMLAB_MPI_ROW(int, _Group_intersection, (MPI_Group, MPI_Group, MPI_Group*))
SHMEMLAB_MPI_ROW(int, _Group_difference, (MPI_Group, MPI_Group, MPI_Group*))
SHMEMLAB_MPI_ROW(int, _Group_free, (MPI_Group*))

/* Datatypes and operators. */
SHMEMLAB_MPI_ROW(int, _Type_contiguous, (int, MPI_Datatype, MPI_Datatype*))
SHMEMLAB_MPI_ROW(int, _Type_vector, (int, int, int, MPI_Datatype, MPI_Datatype*))
SHMEMLAB_MPI_ROW(int, _Type_create_hvector, (int, int, MPI_Aint, MPI_Datatype, MPI_Datatype*))
SHMEMLAB_MPI_ROW(int, _Type_indexed, (int, const int*, const int*, MPI_Datatype, MPI_Datatype*))
SHMEMLAB_MPI_ROW(int, _Type_create_hindexed,
                 (int, const int*, const MPI_Aint*, MPI_Datatype, MPI_Datatype*))
SHMEMLAB_MPI_ROW(int, _Type_create_indexed_block,
                 (int, int, const int*, MPI_Datatype, MPI_Datatype*))
SHMEMLAB_MPI_ROW(int, _Type_create_struct,
                 (int, const int*, const MPI_Aint*, const MPI_Datatype*, MPI_Datatype*))
SHMEMLAB_MPI_ROW(int, _Type_create_resized, (MPI_Datatype, MPI_Aint, MPI_Aint, MPI_Datatype*))
SHMEMLAB_MPI_ROW(int, _Type_dup, (MPI_Datatype, MPI_Datatype*))
SHMEMLAB_MPI_ROW(int, _Type_commit, (MPI_Datatype*))
SHMEMLAB_MPI_ROW(int, _Type_free, (MPI_Datatype*))
SHMEMLAB_MPI_ROW(int, _Type_size, (MPI_Datatype, int*))
SHMEMLAB_MPI_ROW(int, _Type_get_extent, (MPI_Datatype, MPI_Aint*, MPI_Aint*))
SHMEMLAB_MPI_ROW(int, _Get_address, (const void*, MPI_Aint*))
SHMEMLAB_MPI_ROW(MPI_Aint, _Aint_add, (MPI_Aint, MPI_Aint))
SHMEMLAB_MPI_ROW(MPI_Aint, _Aint_diff, (MPI_Aint, MPI_Aint))
SHMEMLAB_MPI_ROW(int, _Op_create, (MPI_User_function*, int, MPI_Op*))
SHMEMLAB_MPI_ROW(int, _Op_free, (MPI_Op*))
SHMEMLAB_MPI_ROW(int, _Op_commutative, (MPI_Op, int*))
SHMEMLAB_MPI_ROW(int, _Reduce_local, (const void*, void*, int, MPI_Datatype, MPI_Op))

/* Messages. */
SHMEMLAB_MPI_ROW(int, _Send, (const void*, int, MPI_Datatype, int, int, MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Bsend, (const void*, int, MPI_Datatype, int, int, MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Ssend, (const void*, int, MPI_Datatype, int, int, MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Rsend, (const void*, int, MPI_Datatype, int, int, MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Isend, (const void*, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Ibsend, (const void*, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Issend, (const void*, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Irsend, (const void*, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Send_init,
                 (const void*, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Bsend_init,
                 (const void*, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Ssend_init,
                 (const void*, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Rsend_init,
                 (const void*, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Recv, (void*, int, MPI_Datatype, int, int, MPI_Comm, MPI_Status*))
SHMEMLAB_MPI_ROW(int, _Irecv, (void*, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Recv_init, (void*, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Sendrecv,
                 (const void*, int, MPI_Datatype, int, int, void*, int, MPI_Datatype, int, int,
                  MPI_Comm, MPI_Status*))
SHMEMLAB_MPI_ROW(int, _Sendrecv_replace,
                 (void*, int, MPI_Datatype, int, int, int, int, MPI_Comm, MPI_Status*))
SHMEMLAB_MPI_ROW(int, _Probe, (int, int, MPI_Comm, MPI_Status*))
SHMEMLAB_MPI_ROW(int, _Iprobe, (int, int, MPI_Comm, int*, MPI_Status*))
SHMEMLAB_MPI_ROW(int, _Get_count, (const MPI_Status*, MPI_Datatype, int*))
SHMEMLAB_MPI_ROW(int, _Buffer_attach, (void*, int))
SHMEMLAB_MPI_ROW(int, _Buffer_detach, (void*, int*))

/* Requests. */
SHMEMLAB_MPI_ROW(int, _Wait, (MPI_Request*, MPI_Status*))
SHMEMLAB_MPI_ROW(int, _Waitall, (int, MPI_Request*, MPI_Status*))
SHMEMLAB_MPI_ROW(int, _Waitany, (int, MPI_Request*, int*, MPI_Status*))
SHMEMLAB_MPI_ROW(int, _Waitsome, (int, MPI_Request*, int*, int*, MPI_Status*))
SHMEMLAB_MPI_ROW(int, _Test, (MPI_Request*, int*, MPI_Status*))
SHMEMLAB_MPI_ROW(int, _Testall, (int, MPI_Request*, int*, MPI_Status*))
SHMEMLAB_MPI_ROW(int, _Testany, (int, MPI_Request*, int*, int*, MPI_Status*))
SHMEMLAB_MPI_ROW(int, _Testsome, (int, MPI_Request*, int*, int*, MPI_Status*))
SHMEMLAB_MPI_ROW(int, _Request_get_status, (MPI_Request, int*, MPI_Status*))
SHMEMLAB_MPI_ROW(int, _Request_free, (MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Start, (MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Startall, (int, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Cancel, (MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Test_cancelled, (const MPI_Status*, int*))

/* Collectives. */
SHMEMLAB_MPI_ROW(int, _Barrier, (MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Bcast, (void*, int, MPI_Datatype, int, MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Gather,
                 (const void*, int, MPI_Datatype, void*, int, MPI_Datatype, int, MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Gatherv,
                 (const void*, int, MPI_Datatype, void*, const int*, const int*, MPI_Datatype, int,
                  MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Scatter,
                 (const void*, int, MPI_Datatype, void*, int, MPI_Datatype, int, MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Scatterv,
                 (const void*, const int*, const int*, MPI_Datatype, void*, int, MPI_Datatype, int,
                  MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Allgather,
                 (const void*, int, MPI_Datatype, void*, int, MPI_Datatype, MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Allgatherv,
                 (const void*, int, MPI_Datatype, void*, const int*, const int*, MPI_Datatype,
                  MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Alltoall,
                 (const void*, int, MPI_Datatype, void*, int, MPI_Datatype, MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Alltoallv,
                 (const void*, const int*, const int*, MPI_Datatype, void*, const int*, const int*,
                  MPI_Datatype, MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Reduce, (const void*, void*, int, MPI_Datatype, MPI_Op, int, MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Allreduce, (const void*, void*, int, MPI_Datatype, MPI_Op, MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Reduce_scatter,
                 (const void*, void*, const int*, MPI_Datatype, MPI_Op, MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Reduce_scatter_block,
                 (const void*, void*, int, MPI_Datatype, MPI_Op, MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Scan, (const void*, void*, int, MPI_Datatype, MPI_Op, MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Exscan, (const void*, void*, int, MPI_Datatype, MPI_Op, MPI_Comm))

/* Non-blocking collectives. */
SHMEMLAB_MPI_ROW(int, _Ibarrier, (MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Ibcast, (void*, int, MPI_Datatype, int, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Igather,
                 (const void*, int, MPI_Datatype, void*, int, MPI_Datatype, int, MPI_Comm,
                  MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Igatherv,
                 (const void*, int, MPI_Datatype, void*, const int*, const int*, MPI_Datatype, int,
                  MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Iscatter,
                 (const void*, int, MPI_Datatype, void*, int, MPI_Datatype, int, MPI_Comm,
                  MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Iscatterv,
                 (const void*, const int*, const int*, MPI_Datatype, void*, int, MPI_Datatype, int,
                  MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Iallgather,
                 (const void*, int, MPI_Datatype, void*, int, MPI_Datatype, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Iallgatherv,
                 (const void*, int, MPI_Datatype, void*, const int*, const int*, MPI_Datatype,
                  MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Ialltoall,
                 (const void*, int, MPI_Datatype, void*, int, MPI_Datatype, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Ialltoallv,
                 (const void*, const int*, const int*, MPI_Datatype, void*, const int*, const int*,
                  MPI_Datatype, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Ireduce,
                 (const void*, void*, int, MPI_Datatype, MPI_Op, int, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Iallreduce,
                 (const void*, void*, int, MPI_Datatype, MPI_Op, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Ireduce_scatter,
                 (const void*, void*, const int*, MPI_Datatype, MPI_Op, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Ireduce_scatter_block,
                 (const void*, void*, int, MPI_Datatype, MPI_Op, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Iscan,
                 (const void*, void*, int, MPI_Datatype, MPI_Op, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Iexscan,
                 (const void*, void*, int, MPI_Datatype, MPI_Op, MPI_Comm, MPI_Request*))
