/* The functions that link, and fail by name when called. Whoever includes this defines the row. */

#include "unsupported_io.h"
#include "unsupported_large.h"

SHMEMLAB_MPI_ROW(int, _Accumulate,
                 (const void*, int, MPI_Datatype, int, MPI_Aint, int, MPI_Datatype, MPI_Op,
                  MPI_Win))
SHMEMLAB_MPI_ROW(int, _Add_error_class, (int*))
SHMEMLAB_MPI_ROW(int, _Add_error_code, (int, int*))
SHMEMLAB_MPI_ROW(int, _Add_error_string, (int, const char*))
SHMEMLAB_MPI_ROW(int, _Allgather_init,
                 (const void*, int, MPI_Datatype, void*, int, MPI_Datatype, MPI_Comm, MPI_Info,
                  MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Allgatherv_init,
                 (const void*, int, MPI_Datatype, void*, const int*, const int*, MPI_Datatype,
                  MPI_Comm, MPI_Info, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Allreduce_init,
                 (const void*, void*, int, MPI_Datatype, MPI_Op, MPI_Comm, MPI_Info, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Alltoall_init,
                 (const void*, int, MPI_Datatype, void*, int, MPI_Datatype, MPI_Comm, MPI_Info,
                  MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Alltoallv_init,
                 (const void*, const int*, const int*, MPI_Datatype, void*, const int*, const int*,
                  MPI_Datatype, MPI_Comm, MPI_Info, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Alltoallw,
                 (const void*, const int*, const int*, const MPI_Datatype*, void*, const int*,
                  const int*, const MPI_Datatype*, MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Alltoallw_init,
                 (const void*, const int*, const int*, const MPI_Datatype*, void*, const int*,
                  const int*, const MPI_Datatype*, MPI_Comm, MPI_Info, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Attr_delete, (MPI_Comm, int))
SHMEMLAB_MPI_ROW(int, _Attr_get, (MPI_Comm, int, void*, int*))
SHMEMLAB_MPI_ROW(int, _Attr_put, (MPI_Comm, int, void*))
SHMEMLAB_MPI_ROW(int, _Barrier_init, (MPI_Comm, MPI_Info, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Bcast_init,
                 (void*, int, MPI_Datatype, int, MPI_Comm, MPI_Info, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Cart_coords, (MPI_Comm, int, int, int*))
SHMEMLAB_MPI_ROW(int, _Cart_create, (MPI_Comm, int, const int*, const int*, int, MPI_Comm*))
SHMEMLAB_MPI_ROW(int, _Cart_get, (MPI_Comm, int, int*, int*, int*))
SHMEMLAB_MPI_ROW(int, _Cart_map, (MPI_Comm, int, const int*, const int*, int*))
SHMEMLAB_MPI_ROW(int, _Cart_rank, (MPI_Comm, const int*, int*))
SHMEMLAB_MPI_ROW(int, _Cart_shift, (MPI_Comm, int, int, int*, int*))
SHMEMLAB_MPI_ROW(int, _Cart_sub, (MPI_Comm, const int*, MPI_Comm*))
SHMEMLAB_MPI_ROW(int, _Cartdim_get, (MPI_Comm, int*))
SHMEMLAB_MPI_ROW(int, _Close_port, (const char*))
SHMEMLAB_MPI_ROW(int, _Comm_accept, (const char*, MPI_Info, int, MPI_Comm, MPI_Comm*))
SHMEMLAB_MPI_ROW(int, _Comm_c2f, (MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Comm_connect, (const char*, MPI_Info, int, MPI_Comm, MPI_Comm*))
SHMEMLAB_MPI_ROW(int, _Comm_create_from_group,
                 (MPI_Group, const char*, MPI_Info, MPI_Errhandler, MPI_Comm*))
SHMEMLAB_MPI_ROW(int, _Comm_create_keyval,
                 (MPI_Comm_copy_attr_function*, MPI_Comm_delete_attr_function*, int*, void*))
SHMEMLAB_MPI_ROW(int, _Comm_delete_attr, (MPI_Comm, int))
SHMEMLAB_MPI_ROW(int, _Comm_disconnect, (MPI_Comm*))
SHMEMLAB_MPI_ROW(MPI_Comm, _Comm_f2c, (int))
SHMEMLAB_MPI_ROW(int, _Comm_free_keyval, (int*))
SHMEMLAB_MPI_ROW(int, _Comm_get_info, (MPI_Comm, MPI_Info*))
SHMEMLAB_MPI_ROW(int, _Comm_get_parent, (MPI_Comm*))
SHMEMLAB_MPI_ROW(int, _Comm_idup, (MPI_Comm, MPI_Comm*, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Comm_idup_with_info, (MPI_Comm, MPI_Info, MPI_Comm*, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Comm_join, (int, MPI_Comm*))
SHMEMLAB_MPI_ROW(int, _Comm_remote_group, (MPI_Comm, MPI_Group*))
SHMEMLAB_MPI_ROW(int, _Comm_remote_size, (MPI_Comm, int*))
SHMEMLAB_MPI_ROW(int, _Comm_set_attr, (MPI_Comm, int, void*))
SHMEMLAB_MPI_ROW(int, _Comm_set_info, (MPI_Comm, MPI_Info))
SHMEMLAB_MPI_ROW(int, _Comm_spawn,
                 (const char*, char**, int, MPI_Info, int, MPI_Comm, MPI_Comm*, int*))
SHMEMLAB_MPI_ROW(int, _Comm_spawn_multiple,
                 (int, char**, char***, const int*, const MPI_Info*, int, MPI_Comm, MPI_Comm*,
                  int*))
SHMEMLAB_MPI_ROW(int, _Compare_and_swap,
                 (const void*, const void*, void*, MPI_Datatype, int, MPI_Aint, MPI_Win))
SHMEMLAB_MPI_ROW(int, _Dist_graph_create,
                 (MPI_Comm, int, const int*, const int*, const int*, const int*, MPI_Info, int,
                  MPI_Comm*))
SHMEMLAB_MPI_ROW(int, _Dist_graph_create_adjacent,
                 (MPI_Comm, int, const int*, const int*, int, const int*, const int*, MPI_Info, int,
                  MPI_Comm*))
SHMEMLAB_MPI_ROW(int, _Dist_graph_neighbors, (MPI_Comm, int, int*, int*, int, int*, int*))
SHMEMLAB_MPI_ROW(int, _Dist_graph_neighbors_count, (MPI_Comm, int*, int*, int*))
SHMEMLAB_MPI_ROW(int, _Errhandler_c2f, (MPI_Errhandler))
SHMEMLAB_MPI_ROW(MPI_Errhandler, _Errhandler_f2c, (int))
SHMEMLAB_MPI_ROW(int, _Exscan_init,
                 (const void*, void*, int, MPI_Datatype, MPI_Op, MPI_Comm, MPI_Info, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Fetch_and_op,
                 (const void*, void*, MPI_Datatype, int, MPI_Aint, MPI_Op, MPI_Win))
SHMEMLAB_MPI_ROW(int, _Gather_init,
                 (const void*, int, MPI_Datatype, void*, int, MPI_Datatype, int, MPI_Comm, MPI_Info,
                  MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Gatherv_init,
                 (const void*, int, MPI_Datatype, void*, const int*, const int*, MPI_Datatype, int,
                  MPI_Comm, MPI_Info, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Get, (void*, int, MPI_Datatype, int, MPI_Aint, int, MPI_Datatype, MPI_Win))
SHMEMLAB_MPI_ROW(int, _Get_accumulate,
                 (const void*, int, MPI_Datatype, void*, int, MPI_Datatype, int, MPI_Aint, int,
                  MPI_Datatype, MPI_Op, MPI_Win))
SHMEMLAB_MPI_ROW(int, _Get_elements, (const MPI_Status*, MPI_Datatype, int*))
SHMEMLAB_MPI_ROW(int, _Get_elements_x, (const MPI_Status*, MPI_Datatype, MPI_Count*))
SHMEMLAB_MPI_ROW(int, _Graph_create, (MPI_Comm, int, const int*, const int*, int, MPI_Comm*))
SHMEMLAB_MPI_ROW(int, _Graph_get, (MPI_Comm, int, int, int*, int*))
SHMEMLAB_MPI_ROW(int, _Graph_map, (MPI_Comm, int, const int*, const int*, int*))
SHMEMLAB_MPI_ROW(int, _Graph_neighbors, (MPI_Comm, int, int, int*))
SHMEMLAB_MPI_ROW(int, _Graph_neighbors_count, (MPI_Comm, int, int*))
SHMEMLAB_MPI_ROW(int, _Graphdims_get, (MPI_Comm, int*, int*))
SHMEMLAB_MPI_ROW(int, _Grequest_complete, (MPI_Request))
SHMEMLAB_MPI_ROW(int, _Grequest_start,
                 (MPI_Grequest_query_function*, MPI_Grequest_free_function*,
                  MPI_Grequest_cancel_function*, void*, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Group_c2f, (MPI_Group))
SHMEMLAB_MPI_ROW(MPI_Group, _Group_f2c, (int))
SHMEMLAB_MPI_ROW(int, _Group_from_session_pset, (MPI_Session, const char*, MPI_Group*))
SHMEMLAB_MPI_ROW(int, _Ialltoallw,
                 (const void*, const int*, const int*, const MPI_Datatype*, void*, const int*,
                  const int*, const MPI_Datatype*, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Improbe, (int, int, MPI_Comm, int*, MPI_Message*, MPI_Status*))
SHMEMLAB_MPI_ROW(int, _Imrecv, (void*, int, MPI_Datatype, MPI_Message*, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Ineighbor_allgather,
                 (const void*, int, MPI_Datatype, void*, int, MPI_Datatype, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Ineighbor_allgatherv,
                 (const void*, int, MPI_Datatype, void*, const int*, const int*, MPI_Datatype,
                  MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Ineighbor_alltoall,
                 (const void*, int, MPI_Datatype, void*, int, MPI_Datatype, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Ineighbor_alltoallv,
                 (const void*, const int*, const int*, MPI_Datatype, void*, const int*, const int*,
                  MPI_Datatype, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Ineighbor_alltoallw,
                 (const void*, const int*, const MPI_Aint*, const MPI_Datatype*, void*, const int*,
                  const MPI_Aint*, const MPI_Datatype*, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Info_c2f, (MPI_Info))
SHMEMLAB_MPI_ROW(int, _Info_create_env, (int, char**, MPI_Info*))
SHMEMLAB_MPI_ROW(MPI_Info, _Info_f2c, (int))
SHMEMLAB_MPI_ROW(int, _Intercomm_create, (MPI_Comm, int, MPI_Comm, int, int, MPI_Comm*))
SHMEMLAB_MPI_ROW(int, _Intercomm_create_from_groups,
                 (MPI_Group, int, MPI_Group, int, const char*, MPI_Info, MPI_Errhandler, MPI_Comm*))
SHMEMLAB_MPI_ROW(int, _Intercomm_merge, (MPI_Comm, int, MPI_Comm*))
SHMEMLAB_MPI_ROW(int, _Isendrecv,
                 (const void*, int, MPI_Datatype, int, int, void*, int, MPI_Datatype, int, int,
                  MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Isendrecv_replace,
                 (void*, int, MPI_Datatype, int, int, int, int, MPI_Comm, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Keyval_create, (MPI_Copy_function*, MPI_Delete_function*, int*, void*))
SHMEMLAB_MPI_ROW(int, _Keyval_free, (int*))
SHMEMLAB_MPI_ROW(int, _Lookup_name, (const char*, MPI_Info, char*))
SHMEMLAB_MPI_ROW(int, _Message_c2f, (MPI_Message))
SHMEMLAB_MPI_ROW(MPI_Message, _Message_f2c, (int))
SHMEMLAB_MPI_ROW(int, _Mprobe, (int, int, MPI_Comm, MPI_Message*, MPI_Status*))
SHMEMLAB_MPI_ROW(int, _Mrecv, (void*, int, MPI_Datatype, MPI_Message*, MPI_Status*))
SHMEMLAB_MPI_ROW(int, _Neighbor_allgather,
                 (const void*, int, MPI_Datatype, void*, int, MPI_Datatype, MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Neighbor_allgather_init,
                 (const void*, int, MPI_Datatype, void*, int, MPI_Datatype, MPI_Comm, MPI_Info,
                  MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Neighbor_allgatherv,
                 (const void*, int, MPI_Datatype, void*, const int*, const int*, MPI_Datatype,
                  MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Neighbor_allgatherv_init,
                 (const void*, int, MPI_Datatype, void*, const int*, const int*, MPI_Datatype,
                  MPI_Comm, MPI_Info, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Neighbor_alltoall,
                 (const void*, int, MPI_Datatype, void*, int, MPI_Datatype, MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Neighbor_alltoall_init,
                 (const void*, int, MPI_Datatype, void*, int, MPI_Datatype, MPI_Comm, MPI_Info,
                  MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Neighbor_alltoallv,
                 (const void*, const int*, const int*, MPI_Datatype, void*, const int*, const int*,
                  MPI_Datatype, MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Neighbor_alltoallv_init,
                 (const void*, const int*, const int*, MPI_Datatype, void*, const int*, const int*,
                  MPI_Datatype, MPI_Comm, MPI_Info, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Neighbor_alltoallw,
                 (const void*, const int*, const MPI_Aint*, const MPI_Datatype*, void*, const int*,
                  const MPI_Aint*, const MPI_Datatype*, MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Neighbor_alltoallw_init,
                 (const void*, const int*, const MPI_Aint*, const MPI_Datatype*, void*, const int*,
                  const MPI_Aint*, const MPI_Datatype*, MPI_Comm, MPI_Info, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Op_c2f, (MPI_Op))
SHMEMLAB_MPI_ROW(MPI_Op, _Op_f2c, (int))
SHMEMLAB_MPI_ROW(int, _Open_port, (MPI_Info, char*))
SHMEMLAB_MPI_ROW(int, _Pack, (const void*, int, MPI_Datatype, void*, int, int*, MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Pack_external,
                 (const char*, const void*, int, MPI_Datatype, void*, MPI_Aint, MPI_Aint*))
SHMEMLAB_MPI_ROW(int, _Pack_external_size, (const char*, int, MPI_Datatype, MPI_Aint*))
SHMEMLAB_MPI_ROW(int, _Pack_size, (int, MPI_Datatype, MPI_Comm, int*))
SHMEMLAB_MPI_ROW(int, _Parrived, (MPI_Request, int, int*))
SHMEMLAB_MPI_ROW(int, _Pready, (int, MPI_Request))
SHMEMLAB_MPI_ROW(int, _Pready_list, (int, const int*, MPI_Request))
SHMEMLAB_MPI_ROW(int, _Pready_range, (int, int, MPI_Request))
SHMEMLAB_MPI_ROW(int, _Precv_init,
                 (void*, int, MPI_Count, MPI_Datatype, int, int, MPI_Comm, MPI_Info, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Psend_init,
                 (const void*, int, MPI_Count, MPI_Datatype, int, int, MPI_Comm, MPI_Info,
                  MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Publish_name, (const char*, MPI_Info, const char*))
SHMEMLAB_MPI_ROW(int, _Put,
                 (const void*, int, MPI_Datatype, int, MPI_Aint, int, MPI_Datatype, MPI_Win))
SHMEMLAB_MPI_ROW(int, _Raccumulate,
                 (const void*, int, MPI_Datatype, int, MPI_Aint, int, MPI_Datatype, MPI_Op, MPI_Win,
                  MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Reduce_init,
                 (const void*, void*, int, MPI_Datatype, MPI_Op, int, MPI_Comm, MPI_Info,
                  MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Reduce_scatter_block_init,
                 (const void*, void*, int, MPI_Datatype, MPI_Op, MPI_Comm, MPI_Info, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Reduce_scatter_init,
                 (const void*, void*, const int*, MPI_Datatype, MPI_Op, MPI_Comm, MPI_Info,
                  MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Register_datarep,
                 (const char*, MPI_Datarep_conversion_function*, MPI_Datarep_conversion_function*,
                  MPI_Datarep_extent_function*, void*))
SHMEMLAB_MPI_ROW(int, _Request_c2f, (MPI_Request))
SHMEMLAB_MPI_ROW(MPI_Request, _Request_f2c, (int))
SHMEMLAB_MPI_ROW(int, _Rget,
                 (void*, int, MPI_Datatype, int, MPI_Aint, int, MPI_Datatype, MPI_Win,
                  MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Rget_accumulate,
                 (const void*, int, MPI_Datatype, void*, int, MPI_Datatype, int, MPI_Aint, int,
                  MPI_Datatype, MPI_Op, MPI_Win, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Rput,
                 (const void*, int, MPI_Datatype, int, MPI_Aint, int, MPI_Datatype, MPI_Win,
                  MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Scan_init,
                 (const void*, void*, int, MPI_Datatype, MPI_Op, MPI_Comm, MPI_Info, MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Scatter_init,
                 (const void*, int, MPI_Datatype, void*, int, MPI_Datatype, int, MPI_Comm, MPI_Info,
                  MPI_Request*))
SHMEMLAB_MPI_ROW(int, _Scatterv_init,
                 (const void*, const int*, const int*, MPI_Datatype, void*, int, MPI_Datatype, int,
                  MPI_Comm, MPI_Info, MPI_Request*))
SHMEMLAB_MPI_ROW(MPI_Fint, _Session_c2f, (MPI_Session))
SHMEMLAB_MPI_ROW(int, _Session_call_errhandler, (MPI_Session, int))
SHMEMLAB_MPI_ROW(int, _Session_create_errhandler,
                 (MPI_Session_errhandler_function*, MPI_Errhandler*))
SHMEMLAB_MPI_ROW(MPI_Session, _Session_f2c, (MPI_Fint))
SHMEMLAB_MPI_ROW(int, _Session_finalize, (MPI_Session*))
SHMEMLAB_MPI_ROW(int, _Session_get_errhandler, (MPI_Session, MPI_Errhandler*))
SHMEMLAB_MPI_ROW(int, _Session_get_info, (MPI_Session, MPI_Info*))
SHMEMLAB_MPI_ROW(int, _Session_get_nth_pset, (MPI_Session, MPI_Info, int, int*, char*))
SHMEMLAB_MPI_ROW(int, _Session_get_num_psets, (MPI_Session, MPI_Info, int*))
SHMEMLAB_MPI_ROW(int, _Session_get_pset_info, (MPI_Session, const char*, MPI_Info*))
SHMEMLAB_MPI_ROW(int, _Session_init, (MPI_Info, MPI_Errhandler, MPI_Session*))
SHMEMLAB_MPI_ROW(int, _Session_set_errhandler, (MPI_Session, MPI_Errhandler))
SHMEMLAB_MPI_ROW(int, _Status_c2f, (const MPI_Status*, int*))
SHMEMLAB_MPI_ROW(int, _Status_c2f08, (const MPI_Status*, MPI_F08_status*))
SHMEMLAB_MPI_ROW(int, _Status_f082c, (const MPI_F08_status*, MPI_Status*))
SHMEMLAB_MPI_ROW(int, _Status_f082f, (const MPI_F08_status*, MPI_Fint*))
SHMEMLAB_MPI_ROW(int, _Status_f2c, (const int*, MPI_Status*))
SHMEMLAB_MPI_ROW(int, _Status_f2f08, (const MPI_Fint*, MPI_F08_status*))
SHMEMLAB_MPI_ROW(int, _Status_set_cancelled, (MPI_Status*, int))
SHMEMLAB_MPI_ROW(int, _Status_set_elements, (MPI_Status*, MPI_Datatype, int))
SHMEMLAB_MPI_ROW(int, _Status_set_elements_x, (MPI_Status*, MPI_Datatype, MPI_Count))
SHMEMLAB_MPI_ROW(int, _Topo_test, (MPI_Comm, int*))
SHMEMLAB_MPI_ROW(int, _Type_c2f, (MPI_Datatype))
SHMEMLAB_MPI_ROW(int, _Type_create_darray,
                 (int, int, int, const int*, const int*, const int*, const int*, int, MPI_Datatype,
                  MPI_Datatype*))
SHMEMLAB_MPI_ROW(int, _Type_create_f90_complex, (int, int, MPI_Datatype*))
SHMEMLAB_MPI_ROW(int, _Type_create_f90_integer, (int, MPI_Datatype*))
SHMEMLAB_MPI_ROW(int, _Type_create_f90_real, (int, int, MPI_Datatype*))
SHMEMLAB_MPI_ROW(int, _Type_create_hindexed_block,
                 (int, int, const MPI_Aint*, MPI_Datatype, MPI_Datatype*))
SHMEMLAB_MPI_ROW(int, _Type_create_keyval,
                 (MPI_Type_copy_attr_function*, MPI_Type_delete_attr_function*, int*, void*))
SHMEMLAB_MPI_ROW(int, _Type_create_subarray,
                 (int, const int*, const int*, const int*, int, MPI_Datatype, MPI_Datatype*))
SHMEMLAB_MPI_ROW(int, _Type_delete_attr, (MPI_Datatype, int))
SHMEMLAB_MPI_ROW(MPI_Datatype, _Type_f2c, (int))
SHMEMLAB_MPI_ROW(int, _Type_free_keyval, (int*))
SHMEMLAB_MPI_ROW(int, _Type_get_attr, (MPI_Datatype, int, void*, int*))
SHMEMLAB_MPI_ROW(int, _Type_get_contents,
                 (MPI_Datatype, int, int, int, int*, MPI_Aint*, MPI_Datatype*))
SHMEMLAB_MPI_ROW(int, _Type_get_envelope, (MPI_Datatype, int*, int*, int*, int*))
SHMEMLAB_MPI_ROW(int, _Type_get_extent_x, (MPI_Datatype, MPI_Count*, MPI_Count*))
SHMEMLAB_MPI_ROW(int, _Type_get_name, (MPI_Datatype, char*, int*))
SHMEMLAB_MPI_ROW(int, _Type_get_true_extent, (MPI_Datatype, MPI_Aint*, MPI_Aint*))
SHMEMLAB_MPI_ROW(int, _Type_get_true_extent_x, (MPI_Datatype, MPI_Count*, MPI_Count*))
SHMEMLAB_MPI_ROW(int, _Type_match_size, (int, int, MPI_Datatype*))
SHMEMLAB_MPI_ROW(int, _Type_set_attr, (MPI_Datatype, int, void*))
SHMEMLAB_MPI_ROW(int, _Type_set_name, (MPI_Datatype, const char*))
SHMEMLAB_MPI_ROW(int, _Type_size_x, (MPI_Datatype, MPI_Count*))
SHMEMLAB_MPI_ROW(int, _Unpack, (const void*, int, int*, void*, int, MPI_Datatype, MPI_Comm))
SHMEMLAB_MPI_ROW(int, _Unpack_external,
                 (const char*, const void*, MPI_Aint, MPI_Aint*, void*, int, MPI_Datatype))
SHMEMLAB_MPI_ROW(int, _Unpublish_name, (const char*, MPI_Info, const char*))
SHMEMLAB_MPI_ROW(int, _Win_allocate, (MPI_Aint, int, MPI_Info, MPI_Comm, void*, MPI_Win*))
SHMEMLAB_MPI_ROW(int, _Win_allocate_shared, (MPI_Aint, int, MPI_Info, MPI_Comm, void*, MPI_Win*))
SHMEMLAB_MPI_ROW(int, _Win_attach, (MPI_Win, void*, MPI_Aint))
SHMEMLAB_MPI_ROW(int, _Win_c2f, (MPI_Win))
SHMEMLAB_MPI_ROW(int, _Win_call_errhandler, (MPI_Win, int))
SHMEMLAB_MPI_ROW(int, _Win_complete, (MPI_Win))
SHMEMLAB_MPI_ROW(int, _Win_create, (void*, MPI_Aint, int, MPI_Info, MPI_Comm, MPI_Win*))
SHMEMLAB_MPI_ROW(int, _Win_create_dynamic, (MPI_Info, MPI_Comm, MPI_Win*))
SHMEMLAB_MPI_ROW(int, _Win_create_errhandler, (MPI_Win_errhandler_function*, MPI_Errhandler*))
SHMEMLAB_MPI_ROW(int, _Win_create_keyval,
                 (MPI_Win_copy_attr_function*, MPI_Win_delete_attr_function*, int*, void*))
SHMEMLAB_MPI_ROW(int, _Win_delete_attr, (MPI_Win, int))
SHMEMLAB_MPI_ROW(int, _Win_detach, (MPI_Win, const void*))
SHMEMLAB_MPI_ROW(MPI_Win, _Win_f2c, (int))
SHMEMLAB_MPI_ROW(int, _Win_fence, (int, MPI_Win))
SHMEMLAB_MPI_ROW(int, _Win_flush, (int, MPI_Win))
SHMEMLAB_MPI_ROW(int, _Win_flush_all, (MPI_Win))
SHMEMLAB_MPI_ROW(int, _Win_flush_local, (int, MPI_Win))
SHMEMLAB_MPI_ROW(int, _Win_flush_local_all, (MPI_Win))
SHMEMLAB_MPI_ROW(int, _Win_free, (MPI_Win*))
SHMEMLAB_MPI_ROW(int, _Win_free_keyval, (int*))
SHMEMLAB_MPI_ROW(int, _Win_get_attr, (MPI_Win, int, void*, int*))
SHMEMLAB_MPI_ROW(int, _Win_get_errhandler, (MPI_Win, MPI_Errhandler*))
SHMEMLAB_MPI_ROW(int, _Win_get_group, (MPI_Win, MPI_Group*))
SHMEMLAB_MPI_ROW(int, _Win_get_info, (MPI_Win, MPI_Info*))
SHMEMLAB_MPI_ROW(int, _Win_get_name, (MPI_Win, char*, int*))
SHMEMLAB_MPI_ROW(int, _Win_lock, (int, int, int, MPI_Win))
SHMEMLAB_MPI_ROW(int, _Win_lock_all, (int, MPI_Win))
SHMEMLAB_MPI_ROW(int, _Win_post, (MPI_Group, int, MPI_Win))
SHMEMLAB_MPI_ROW(int, _Win_set_attr, (MPI_Win, int, void*))
SHMEMLAB_MPI_ROW(int, _Win_set_errhandler, (MPI_Win, MPI_Errhandler))
SHMEMLAB_MPI_ROW(int, _Win_set_info, (MPI_Win, MPI_Info))
SHMEMLAB_MPI_ROW(int, _Win_set_name, (MPI_Win, const char*))
SHMEMLAB_MPI_ROW(int, _Win_shared_query, (MPI_Win, int, MPI_Aint*, int*, void*))
SHMEMLAB_MPI_ROW(int, _Win_start, (MPI_Group, int, MPI_Win))
SHMEMLAB_MPI_ROW(int, _Win_sync, (MPI_Win))
SHMEMLAB_MPI_ROW(int, _Win_test, (MPI_Win, int*))
SHMEMLAB_MPI_ROW(int, _Win_unlock, (int, MPI_Win))
SHMEMLAB_MPI_ROW(int, _Win_unlock_all, (MPI_Win))
SHMEMLAB_MPI_ROW(int, _Win_wait, (MPI_Win))
