/* The forms with large counts, from MPI 4.0; see unsupported.h. */

SHMEMLAB_MPI_ROW(int, _Accumulate_c,
                 (const void*, MPI_Count, MPI_Datatype, int, MPI_Aint, MPI_Count, MPI_Datatype,
                  MPI_Op, MPI_Win))
SHMEMLAB_MPI_ROW(int, _Allgather_c,
                 (const void*, MPI_Count, MPI_Datatype, void*, MPI_Count, MPI_Datatype, MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Allgather_init_c,
                 (const void*, MPI_Count, MPI_Datatype, void*, MPI_Count, MPI_Datatype, MPI_Comm,
                  MPI_Info, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Allgatherv_c,
                 (const void*, MPI_Count, MPI_Datatype, void*, const MPI_Count*, const MPI_Aint*,
                  MPI_Datatype, MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Allgatherv_init_c,
                 (const void*, MPI_Count, MPI_Datatype, void*, const MPI_Count*, const MPI_Aint*,
                  MPI_Datatype, MPI_Comm, MPI_Info, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Allreduce_c, (const void*, void*, MPI_Count, MPI_Datatype, MPI_Op, MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Allreduce_init_c,
                 (const void*, void*, MPI_Count, MPI_Datatype, MPI_Op, MPI_Comm, MPI_Info,
                  MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Alltoall_c,
                 (const void*, MPI_Count, MPI_Datatype, void*, MPI_Count, MPI_Datatype, MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Alltoall_init_c,
                 (const void*, MPI_Count, MPI_Datatype, void*, MPI_Count, MPI_Datatype, MPI_Comm,
                  MPI_Info, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Alltoallv_c,
                 (const void*, const MPI_Count*, const MPI_Aint*, MPI_Datatype, void*,
                  const MPI_Count*, const MPI_Aint*, MPI_Datatype, MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Alltoallv_init_c,
                 (const void*, const MPI_Count*, const MPI_Aint*, MPI_Datatype, void*,
                  const MPI_Count*, const MPI_Aint*, MPI_Datatype, MPI_Comm, MPI_Info,
                  MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Alltoallw_c,
                 (const void*, const MPI_Count*, const MPI_Aint*, const MPI_Datatype*, void*,
                  const MPI_Count*, const MPI_Aint*, const MPI_Datatype*, MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Alltoallw_init_c,
                 (const void*, const MPI_Count*, const MPI_Aint*, const MPI_Datatype*, void*,
                  const MPI_Count*, const MPI_Aint*, const MPI_Datatype*, MPI_Comm, MPI_Info,
                  MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Bcast_c, (void*, MPI_Count, MPI_Datatype, int, MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Bcast_init_c,
                 (void*, MPI_Count, MPI_Datatype, int, MPI_Comm, MPI_Info, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Bsend_c, (const void*, MPI_Count, MPI_Datatype, int, int, MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Bsend_init_c,
                 (const void*, MPI_Count, MPI_Datatype, int, int, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Buffer_attach_c, (void*, MPI_Count))
SHMEMLAB_MPI_ROW(int, _Buffer_detach_c, (void*, MPI_Count*))
SHMEMLAB_MPI_ROW(int, _Exscan_c, (const void*, void*, MPI_Count, MPI_Datatype, MPI_Op, MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Exscan_init_c,
                 (const void*, void*, MPI_Count, MPI_Datatype, MPI_Op, MPI_Comm, MPI_Info,
                  MPI_Request*))
SHMEMLAB_MPI_ROW(int, _File_get_type_extent_c, (MPI_File, MPI_Datatype, MPI_Count*))
SHMEMLAB_MPI_ROW(int, _File_iread_all_c, (MPI_File, void*, MPI_Count, MPI_Datatype, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _File_iread_at_all_c,
                 (MPI_File, MPI_Offset, void*, MPI_Count, MPI_Datatype, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _File_iread_at_c,
                 (MPI_File, MPI_Offset, void*, MPI_Count, MPI_Datatype, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _File_iread_c, (MPI_File, void*, MPI_Count, MPI_Datatype, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _File_iread_shared_c,
                 (MPI_File, void*, MPI_Count, MPI_Datatype, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _File_iwrite_all_c,
                 (MPI_File, const void*, MPI_Count, MPI_Datatype, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _File_iwrite_at_all_c,
                 (MPI_File, MPI_Offset, const void*, MPI_Count, MPI_Datatype, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _File_iwrite_at_c,
                 (MPI_File, MPI_Offset, const void*, MPI_Count, MPI_Datatype, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _File_iwrite_c,
                 (MPI_File, const void*, MPI_Count, MPI_Datatype, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _File_iwrite_shared_c,
                 (MPI_File, const void*, MPI_Count, MPI_Datatype, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _File_read_all_begin_c, (MPI_File, void*, MPI_Count, MPI_Datatype))
SHMEMLAB_MPI_ROW(int, _File_read_all_c, (MPI_File, void*, MPI_Count, MPI_Datatype, MPI_Status*))
SHMEMLAB_MPI_ROW(int, _File_read_at_all_begin_c,
                 (MPI_File, MPI_Offset, void*, MPI_Count, MPI_Datatype))
SHMEMLAB_MPI_ROW(int, _File_read_at_all_c,
                 (MPI_File, MPI_Offset, void*, MPI_Count, MPI_Datatype, MPI_Status*))
SHMEMLAB_MPI_ROW(int, _File_read_at_c,
                 (MPI_File, MPI_Offset, void*, MPI_Count, MPI_Datatype, MPI_Status*))
SHMEMLAB_MPI_ROW(int, _File_read_c, (MPI_File, void*, MPI_Count, MPI_Datatype, MPI_Status*))
SHMEMLAB_MPI_ROW(int, _File_read_ordered_begin_c, (MPI_File, void*, MPI_Count, MPI_Datatype))
SHMEMLAB_MPI_ROW(int, _File_read_ordered_c, (MPI_File, void*, MPI_Count, MPI_Datatype, MPI_Status*))
SHMEMLAB_MPI_ROW(int, _File_read_shared_c, (MPI_File, void*, MPI_Count, MPI_Datatype, MPI_Status*))
SHMEMLAB_MPI_ROW(int, _File_write_all_begin_c, (MPI_File, const void*, MPI_Count, MPI_Datatype))
SHMEMLAB_MPI_ROW(int, _File_write_all_c,
                 (MPI_File, const void*, MPI_Count, MPI_Datatype, MPI_Status*))
SHMEMLAB_MPI_ROW(int, _File_write_at_all_begin_c,
                 (MPI_File, MPI_Offset, const void*, MPI_Count, MPI_Datatype))
SHMEMLAB_MPI_ROW(int, _File_write_at_all_c,
                 (MPI_File, MPI_Offset, const void*, MPI_Count, MPI_Datatype, MPI_Status*))
SHMEMLAB_MPI_ROW(int, _File_write_at_c,
                 (MPI_File, MPI_Offset, const void*, MPI_Count, MPI_Datatype, MPI_Status*))
SHMEMLAB_MPI_ROW(int, _File_write_c, (MPI_File, const void*, MPI_Count, MPI_Datatype, MPI_Status*))
SHMEMLAB_MPI_ROW(int, _File_write_ordered_begin_c, (MPI_File, const void*, MPI_Count, MPI_Datatype))
SHMEMLAB_MPI_ROW(int, _File_write_ordered_c,
                 (MPI_File, const void*, MPI_Count, MPI_Datatype, MPI_Status*))
SHMEMLAB_MPI_ROW(int, _File_write_shared_c,
                 (MPI_File, const void*, MPI_Count, MPI_Datatype, MPI_Status*))
SHMEMLAB_MPI_ROW(int, _Gather_c,
                 (const void*, MPI_Count, MPI_Datatype, void*, MPI_Count, MPI_Datatype, int,
                  MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Gather_init_c,
                 (const void*, MPI_Count, MPI_Datatype, void*, MPI_Count, MPI_Datatype, int,
                  MPI_Comm, MPI_Info, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Gatherv_c,
                 (const void*, MPI_Count, MPI_Datatype, void*, const MPI_Count*, const MPI_Aint*,
                  MPI_Datatype, int, MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Gatherv_init_c,
                 (const void*, MPI_Count, MPI_Datatype, void*, const MPI_Count*, const MPI_Aint*,
                  MPI_Datatype, int, MPI_Comm, MPI_Info, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Get_accumulate_c,
                 (const void*, MPI_Count, MPI_Datatype, void*, MPI_Count, MPI_Datatype, int,
                  MPI_Aint, MPI_Count, MPI_Datatype, MPI_Op, MPI_Win))
SHMEMLAB_MPI_ROW(int, _Get_c,
                 (void*, MPI_Count, MPI_Datatype, int, MPI_Aint, MPI_Count, MPI_Datatype, MPI_Win))
SHMEMLAB_MPI_ROW(int, _Get_count_c, (const MPI_Status*, MPI_Datatype, MPI_Count*))
SHMEMLAB_MPI_ROW(int, _Get_elements_c, (const MPI_Status*, MPI_Datatype, MPI_Count*))
SHMEMLAB_MPI_ROW(int, _Iallgather_c,
                 (const void*, MPI_Count, MPI_Datatype, void*, MPI_Count, MPI_Datatype, MPI_Comm,
                  MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Iallgatherv_c,
                 (const void*, MPI_Count, MPI_Datatype, void*, const MPI_Count*, const MPI_Aint*,
                  MPI_Datatype, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Iallreduce_c,
                 (const void*, void*, MPI_Count, MPI_Datatype, MPI_Op, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Ialltoall_c,
                 (const void*, MPI_Count, MPI_Datatype, void*, MPI_Count, MPI_Datatype, MPI_Comm,
                  MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Ialltoallv_c,
                 (const void*, const MPI_Count*, const MPI_Aint*, MPI_Datatype, void*,
                  const MPI_Count*, const MPI_Aint*, MPI_Datatype, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Ialltoallw_c,
                 (const void*, const MPI_Count*, const MPI_Aint*, const MPI_Datatype*, void*,
                  const MPI_Count*, const MPI_Aint*, const MPI_Datatype*, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Ibcast_c, (void*, MPI_Count, MPI_Datatype, int, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Ibsend_c,
                 (const void*, MPI_Count, MPI_Datatype, int, int, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Iexscan_c,
                 (const void*, void*, MPI_Count, MPI_Datatype, MPI_Op, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Igather_c,
                 (const void*, MPI_Count, MPI_Datatype, void*, MPI_Count, MPI_Datatype, int,
                  MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Igatherv_c,
                 (const void*, MPI_Count, MPI_Datatype, void*, const MPI_Count*, const MPI_Aint*,
                  MPI_Datatype, int, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Imrecv_c, (void*, MPI_Count, MPI_Datatype, MPI_Message*, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Ineighbor_allgather_c,
                 (const void*, MPI_Count, MPI_Datatype, void*, MPI_Count, MPI_Datatype, MPI_Comm,
                  MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Ineighbor_allgatherv_c,
                 (const void*, MPI_Count, MPI_Datatype, void*, const MPI_Count*, const MPI_Aint*,
                  MPI_Datatype, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Ineighbor_alltoall_c,
                 (const void*, MPI_Count, MPI_Datatype, void*, MPI_Count, MPI_Datatype, MPI_Comm,
                  MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Ineighbor_alltoallv_c,
                 (const void*, const MPI_Count*, const MPI_Aint*, MPI_Datatype, void*,
                  const MPI_Count*, const MPI_Aint*, MPI_Datatype, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Ineighbor_alltoallw_c,
                 (const void*, const MPI_Count*, const MPI_Aint*, const MPI_Datatype*, void*,
                  const MPI_Count*, const MPI_Aint*, const MPI_Datatype*, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Irecv_c, (void*, MPI_Count, MPI_Datatype, int, int, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Ireduce_c,
                 (const void*, void*, MPI_Count, MPI_Datatype, MPI_Op, int, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Ireduce_scatter_block_c,
                 (const void*, void*, MPI_Count, MPI_Datatype, MPI_Op, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Ireduce_scatter_c,
                 (const void*, void*, const MPI_Count*, MPI_Datatype, MPI_Op, MPI_Comm,
                  MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Irsend_c,
                 (const void*, MPI_Count, MPI_Datatype, int, int, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Iscan_c,
                 (const void*, void*, MPI_Count, MPI_Datatype, MPI_Op, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Iscatter_c,
                 (const void*, MPI_Count, MPI_Datatype, void*, MPI_Count, MPI_Datatype, int,
                  MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Iscatterv_c,
                 (const void*, const MPI_Count*, const MPI_Aint*, MPI_Datatype, void*, MPI_Count,
                  MPI_Datatype, int, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Isend_c,
                 (const void*, MPI_Count, MPI_Datatype, int, int, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Isendrecv_c,
                 (const void*, MPI_Count, MPI_Datatype, int, int, void*, MPI_Count, MPI_Datatype,
                  int, int, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Isendrecv_replace_c,
                 (void*, MPI_Count, MPI_Datatype, int, int, int, int, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Issend_c,
                 (const void*, MPI_Count, MPI_Datatype, int, int, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Mrecv_c, (void*, MPI_Count, MPI_Datatype, MPI_Message*, MPI_Status*))
SHMEMLAB_MPI_ROW(int, _Neighbor_allgather_c,
                 (const void*, MPI_Count, MPI_Datatype, void*, MPI_Count, MPI_Datatype, MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Neighbor_allgather_init_c,
                 (const void*, MPI_Count, MPI_Datatype, void*, MPI_Count, MPI_Datatype, MPI_Comm,
                  MPI_Info, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Neighbor_allgatherv_c,
                 (const void*, MPI_Count, MPI_Datatype, void*, const MPI_Count*, const MPI_Aint*,
                  MPI_Datatype, MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Neighbor_allgatherv_init_c,
                 (const void*, MPI_Count, MPI_Datatype, void*, const MPI_Count*, const MPI_Aint*,
                  MPI_Datatype, MPI_Comm, MPI_Info, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Neighbor_alltoall_c,
                 (const void*, MPI_Count, MPI_Datatype, void*, MPI_Count, MPI_Datatype, MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Neighbor_alltoall_init_c,
                 (const void*, MPI_Count, MPI_Datatype, void*, MPI_Count, MPI_Datatype, MPI_Comm,
                  MPI_Info, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Neighbor_alltoallv_c,
                 (const void*, const MPI_Count*, const MPI_Aint*, MPI_Datatype, void*,
                  const MPI_Count*, const MPI_Aint*, MPI_Datatype, MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Neighbor_alltoallv_init_c,
                 (const void*, const MPI_Count*, const MPI_Aint*, MPI_Datatype, void*,
                  const MPI_Count*, const MPI_Aint*, MPI_Datatype, MPI_Comm, MPI_Info,
                  MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Neighbor_alltoallw_c,
                 (const void*, const MPI_Count*, const MPI_Aint*, const MPI_Datatype*, void*,
                  const MPI_Count*, const MPI_Aint*, const MPI_Datatype*, MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Neighbor_alltoallw_init_c,
                 (const void*, const MPI_Count*, const MPI_Aint*, const MPI_Datatype*, void*,
                  const MPI_Count*, const MPI_Aint*, const MPI_Datatype*, MPI_Comm, MPI_Info,
                  MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Op_create_c, (MPI_User_function_c*, int, MPI_Op*))
SHMEMLAB_MPI_ROW(int, _Pack_c,
                 (const void*, MPI_Count, MPI_Datatype, void*, MPI_Count, MPI_Count*, MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Pack_external_c,
                 (const char*, const void*, MPI_Count, MPI_Datatype, void*, MPI_Count, MPI_Count*))
SHMEMLAB_MPI_ROW(int, _Pack_external_size_c, (const char*, MPI_Count, MPI_Datatype, MPI_Count*))
SHMEMLAB_MPI_ROW(int, _Pack_size_c, (MPI_Count, MPI_Datatype, MPI_Comm, MPI_Count*))
SHMEMLAB_MPI_ROW(int, _Put_c,
                 (const void*, MPI_Count, MPI_Datatype, int, MPI_Aint, MPI_Count, MPI_Datatype,
                  MPI_Win))
SHMEMLAB_MPI_ROW(int, _Raccumulate_c,
                 (const void*, MPI_Count, MPI_Datatype, int, MPI_Aint, MPI_Count, MPI_Datatype,
                  MPI_Op, MPI_Win, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Recv_c, (void*, MPI_Count, MPI_Datatype, int, int, MPI_Comm, MPI_Status*))
SHMEMLAB_MPI_ROW(int, _Recv_init_c,
                 (void*, MPI_Count, MPI_Datatype, int, int, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Reduce_c,
                 (const void*, void*, MPI_Count, MPI_Datatype, MPI_Op, int, MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Reduce_init_c,
                 (const void*, void*, MPI_Count, MPI_Datatype, MPI_Op, int, MPI_Comm, MPI_Info,
                  MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Reduce_local_c, (const void*, void*, MPI_Count, MPI_Datatype, MPI_Op))
SHMEMLAB_MPI_ROW(int, _Reduce_scatter_block_c,
                 (const void*, void*, MPI_Count, MPI_Datatype, MPI_Op, MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Reduce_scatter_block_init_c,
                 (const void*, void*, MPI_Count, MPI_Datatype, MPI_Op, MPI_Comm, MPI_Info,
                  MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Reduce_scatter_c,
                 (const void*, void*, const MPI_Count*, MPI_Datatype, MPI_Op, MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Reduce_scatter_init_c,
                 (const void*, void*, const MPI_Count*, MPI_Datatype, MPI_Op, MPI_Comm, MPI_Info,
                  MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Register_datarep_c,
                 (const char*, MPI_Datarep_conversion_function_c*,
                  MPI_Datarep_conversion_function_c*, MPI_Datarep_extent_function*, void*))
SHMEMLAB_MPI_ROW(int, _Rget_accumulate_c,
                 (const void*, MPI_Count, MPI_Datatype, void*, MPI_Count, MPI_Datatype, int,
                  MPI_Aint, MPI_Count, MPI_Datatype, MPI_Op, MPI_Win, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Rget_c,
                 (void*, MPI_Count, MPI_Datatype, int, MPI_Aint, MPI_Count, MPI_Datatype, MPI_Win,
                  MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Rput_c,
                 (const void*, MPI_Count, MPI_Datatype, int, MPI_Aint, int, MPI_Datatype, MPI_Win,
                  MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Rsend_c, (const void*, MPI_Count, MPI_Datatype, int, int, MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Rsend_init_c,
                 (const void*, MPI_Count, MPI_Datatype, int, int, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Scan_c, (const void*, void*, MPI_Count, MPI_Datatype, MPI_Op, MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Scan_init_c,
                 (const void*, void*, MPI_Count, MPI_Datatype, MPI_Op, MPI_Comm, MPI_Info,
                  MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Scatter_c,
                 (const void*, MPI_Count, MPI_Datatype, void*, MPI_Count, MPI_Datatype, int,
                  MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Scatter_init_c,
                 (const void*, MPI_Count, MPI_Datatype, void*, MPI_Count, MPI_Datatype, int,
                  MPI_Comm, MPI_Info, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Scatterv_c,
                 (const void*, const MPI_Count*, const MPI_Aint*, MPI_Datatype, void*, MPI_Count,
                  MPI_Datatype, int, MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Scatterv_init_c,
                 (const void*, const MPI_Count*, const MPI_Aint*, MPI_Datatype, void*, MPI_Count,
                  MPI_Datatype, int, MPI_Comm, MPI_Info, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Send_c, (const void*, MPI_Count, MPI_Datatype, int, int, MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Send_init_c,
                 (const void*, MPI_Count, MPI_Datatype, int, int, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Sendrecv_c,
                 (const void*, MPI_Count, MPI_Datatype, int, int, void*, MPI_Count, MPI_Datatype,
                  int, int, MPI_Comm, MPI_Status*))
SHMEMLAB_MPI_ROW(int, _Sendrecv_replace_c,
                 (void*, MPI_Count, MPI_Datatype, int, int, int, int, MPI_Comm, MPI_Status*))
SHMEMLAB_MPI_ROW(int, _Ssend_c, (const void*, MPI_Count, MPI_Datatype, int, int, MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Ssend_init_c,
                 (const void*, MPI_Count, MPI_Datatype, int, int, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Type_contiguous_c, (MPI_Count, MPI_Datatype, MPI_Datatype*))
SHMEMLAB_MPI_ROW(int, _Type_create_darray_c,
                 (int, int, int, const MPI_Count*, const int*, const int*, const int*, int,
                  MPI_Datatype, MPI_Datatype*))
SHMEMLAB_MPI_ROW(int, _Type_create_hindexed_block_c,
                 (MPI_Count, MPI_Count, const MPI_Count*, MPI_Datatype, MPI_Datatype*))
SHMEMLAB_MPI_ROW(int, _Type_create_hindexed_c,
                 (MPI_Count, const MPI_Count*, const MPI_Count*, MPI_Datatype, MPI_Datatype*))
SHMEMLAB_MPI_ROW(int, _Type_create_hvector_c,
                 (MPI_Count, MPI_Count, MPI_Count, MPI_Datatype, MPI_Datatype*))
SHMEMLAB_MPI_ROW(int, _Type_create_indexed_block_c,
                 (MPI_Count, MPI_Count, const MPI_Count*, MPI_Datatype, MPI_Datatype*))
SHMEMLAB_MPI_ROW(int, _Type_create_resized_c, (MPI_Datatype, MPI_Count, MPI_Count, MPI_Datatype*))
SHMEMLAB_MPI_ROW(int, _Type_create_struct_c,
                 (MPI_Count, const MPI_Count*, const MPI_Count*, const MPI_Datatype*,
                  MPI_Datatype*))
SHMEMLAB_MPI_ROW(int, _Type_create_subarray_c,
                 (int, const MPI_Count*, const MPI_Count*, const MPI_Count*, int, MPI_Datatype,
                  MPI_Datatype*))
SHMEMLAB_MPI_ROW(int, _Type_get_contents_c,
                 (MPI_Datatype, MPI_Count, MPI_Count, MPI_Count, MPI_Count, int*, MPI_Aint*,
                  MPI_Count*, MPI_Datatype*))
SHMEMLAB_MPI_ROW(int, _Type_get_envelope_c,
                 (MPI_Datatype, MPI_Count*, MPI_Count*, MPI_Count*, MPI_Count*, int*))
SHMEMLAB_MPI_ROW(int, _Type_get_extent_c, (MPI_Datatype, MPI_Count*, MPI_Count*))
SHMEMLAB_MPI_ROW(int, _Type_get_true_extent_c, (MPI_Datatype, MPI_Count*, MPI_Count*))
SHMEMLAB_MPI_ROW(int, _Type_indexed_c,
                 (MPI_Count, const MPI_Count*, const MPI_Count*, MPI_Datatype, MPI_Datatype*))
SHMEMLAB_MPI_ROW(int, _Type_size_c, (MPI_Datatype, MPI_Count*))
SHMEMLAB_MPI_ROW(int, _Type_vector_c,
                 (MPI_Count, MPI_Count, MPI_Count, MPI_Datatype, MPI_Datatype*))
SHMEMLAB_MPI_ROW(int, _Unpack_c,
                 (const void*, MPI_Count, MPI_Count*, void*, MPI_Count, MPI_Datatype, MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Unpack_external_c,
                 (const char*, const void*, MPI_Count, MPI_Count*, void*, MPI_Count, MPI_Datatype))
SHMEMLAB_MPI_ROW(int, _Win_allocate_c, (MPI_Aint, MPI_Aint, MPI_Info, MPI_Comm, void*, MPI_Win*))
SHMEMLAB_MPI_ROW(int, _Win_allocate_shared_c,
                 (MPI_Aint, MPI_Aint, MPI_Info, MPI_Comm, void*, MPI_Win*))
SHMEMLAB_MPI_ROW(int, _Win_create_c, (void*, MPI_Aint, MPI_Aint, MPI_Info, MPI_Comm, MPI_Win*))
SHMEMLAB_MPI_ROW(int, _Win_shared_query_c, (MPI_Win, int, MPI_Aint*, MPI_Aint*, void*))
