/* Correct programs that use communicators, groups, datatypes, info objects and error handlers. */
#include <stddef.h>

#include "mpi_world.h"

static void lifetime(void) {
  int started = 1;
  int ended = 1;
  int level = 0;
  MPI_Initialized(&started);
  EXPECT(!started);
  MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &level);
  EXPECT(level == MPI_THREAD_SERIALIZED);
  MPI_Query_thread(&level);
  MPI_Is_thread_main(&started);
  MPI_Finalized(&ended);
  EXPECT(level == MPI_THREAD_SERIALIZED && started && !ended);
  MPI_Finalize();
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  EXPECT(started && ended);
}

static void environment(void) {
  char name[MPI_MAX_PROCESSOR_NAME];
  int length = 0;
  int version[2];
  MPI_Get_processor_name(name, &length);
  EXPECT(length > 0 && strlen(name) == (size_t)length);
  MPI_Get_version(&version[0], &version[1]);
  EXPECT(version[0] == MPI_VERSION && version[1] == MPI_SUBVERSION);
  const int* largest_tag = NULL;
  int found = 0;
  MPI_Comm_get_attr(WORLD, MPI_TAG_UB, &largest_tag, &found);
  EXPECT(found && *largest_tag >= 32767);
  const double start = MPI_Wtime();
  while (MPI_Wtime() < start + 0.01) continue;
  EXPECT(MPI_Wtick() > 0 && MPI_Wtime() > start + 0.01);
  char* memory = NULL;
  MPI_Alloc_mem(100, MPI_INFO_NULL, &memory);
  memset(memory, 1, 100);
  MPI_Free_mem(memory);
  int grid[4] = {0, 0, 0, 0};
  MPI_Dims_create(60, 3, grid);
  EXPECT(grid[0] == 5 && grid[1] == 4 && grid[2] == 3);
  grid[0] = grid[2] = 0;
  MPI_Dims_create(28, 4, grid);
  EXPECT(grid[0] == 7 && grid[1] == 4 && grid[2] == 1 && grid[3] == 1);
}

static void info_objects(void) {
  MPI_Info info;
  MPI_Info copy;
  char text[MPI_MAX_INFO_KEY];
  int found = 0;
  int number = 0;
  MPI_Info_create(&info);
  MPI_Info_set(info, "colour", "red");
  MPI_Info_set(info, "shape", "round");
  MPI_Info_set(info, "colour", "green");
  MPI_Info_dup(info, &copy);
  MPI_Info_delete(info, "colour");
  MPI_Info_get(info, "colour", 10, text, &found);
  MPI_Info_get_nkeys(info, &number);
  MPI_Info_get_nthkey(info, 0, text);
  EXPECT(!found && number == 1 && strcmp(text, "shape") == 0);
  MPI_Info_get_valuelen(copy, "colour", &number, &found);
  MPI_Info_get(copy, "colour", number, text, &found);
  EXPECT(found && number == 5 && strcmp(text, "green") == 0);
  MPI_Info_free(&info);
  MPI_Info_free(&copy);
  EXPECT(info == MPI_INFO_NULL);
}

static int comparison(MPI_Comm first, MPI_Comm second) {
  int result = -1;
  MPI_Comm_compare(first, second, &result);
  return result;
}

static void splits(void) {
  MPI_Comm copy;
  MPI_Comm reversed;
  MPI_Comm node;
  MPI_Comm part;
  MPI_Comm_dup(WORLD, &copy);
  MPI_Comm_split(copy, 3, -me, &reversed);
  MPI_Comm_free(&copy);
  MPI_Comm_split_type(reversed, MPI_COMM_TYPE_SHARED, me, MPI_INFO_NULL, &node);
  EXPECT(copy == MPI_COMM_NULL && rank_in(reversed) == pes - 1 - me);
  EXPECT(comparison(node, node) == MPI_IDENT && comparison(node, WORLD) == MPI_CONGRUENT);
  EXPECT(comparison(reversed, WORLD) == (pes > 1 ? MPI_SIMILAR : MPI_CONGRUENT));
  EXPECT(comparison(MPI_COMM_SELF, WORLD) == (pes > 1 ? MPI_UNEQUAL : MPI_CONGRUENT));
  MPI_Comm_split(reversed, me == 0 ? MPI_UNDEFINED : me % 2, 0, &part);
  EXPECT((part == MPI_COMM_NULL) == (me == 0));
  if (me == 0) return;
  int highest = me;
  MPI_Bcast(&highest, 1, MPI_INT, 0, part);
  EXPECT(highest >= pes - 2 && rank_in(part) == (highest - me) / 2);
  char name[MPI_MAX_OBJECT_NAME];
  int length = 0;
  MPI_Comm_set_name(part, "part");
  MPI_Comm_get_name(part, name, &length);
  EXPECT(strcmp(name, "part") == 0 && length == 4);
}

/* Whether the group's members are the PEs whose digits these are. It frees the group. */
static int holds(MPI_Group group, const char* digits) {
  MPI_Group world;
  MPI_Comm_group(WORLD, &world);
  char members[max_pes + 1] = "";
  int size = 0;
  MPI_Group_size(group, &size);
  for (int rank = 0; rank < size; ++rank) {
    int pe = 0;
    MPI_Group_translate_ranks(group, 1, &rank, world, &pe);
    members[rank] = (char)('0' + pe);
  }
  int own = 0;
  MPI_Group_rank(group, &own);
  const char* place = strchr(digits, '0' + me);
  MPI_Group_free(&group);
  return strcmp(members, digits) == 0 && own == (place ? place - digits : MPI_UNDEFINED);
}

/* For 7 PEs. */
static void groups(void) {
  MPI_Group world;
  MPI_Group some;
  MPI_Group odd;
  MPI_Group made;
  MPI_Comm_group(WORLD, &world);
  MPI_Group_incl(world, 4, (int[]){4, 0, 5, 3}, &some);
  MPI_Group_range_incl(world, 1, (int[][3]){{5, 0, -2}}, &odd);
  EXPECT(MPI_Group_union(some, odd, &made) == MPI_SUCCESS && holds(made, "40531"));
  EXPECT(MPI_Group_intersection(some, odd, &made) == MPI_SUCCESS && holds(made, "53"));
  EXPECT(MPI_Group_difference(some, odd, &made) == MPI_SUCCESS && holds(made, "40"));
  EXPECT(MPI_Group_difference(odd, world, &made) == MPI_SUCCESS && holds(made, ""));
  EXPECT(MPI_Group_excl(some, 1, (int[]){1}, &made) == MPI_SUCCESS && holds(made, "453"));
  MPI_Group_range_excl(world, 2, (int[][3]){{0, 1, 1}, {6, 4, -2}}, &made);
  EXPECT(holds(made, "235"));
  MPI_Group_range_incl(some, 1, (int[][3]){{3, 1, -1}}, &made);
  EXPECT(holds(made, "350"));
  int result = -1;
  MPI_Group_incl(world, 3, (int[]){5, 3, 1}, &made);
  MPI_Group_compare(made, odd, &result);
  EXPECT(result == MPI_IDENT);

  MPI_Comm comm;
  MPI_Comm_create(WORLD, some, &comm);
  EXPECT((comm == MPI_COMM_NULL) == (strchr("4053", '0' + me) == NULL));
  if (comm != MPI_COMM_NULL) EXPECT(MPI_Comm_group(comm, &made) == 0 && holds(made, "4053"));
  for (int round = 0; round < 3 && me % 2 == 1; ++round) {
    MPI_Comm_create_group(WORLD, odd, 0, &comm);
    int first = me;
    MPI_Bcast(&first, 1, MPI_INT, 0, comm);
    EXPECT(first == 5 && size_of(comm) == 3);
  }
}

static int has_shape(MPI_Datatype type, int size, MPI_Aint lower, MPI_Aint extent) {
  int its_size = 0;
  MPI_Aint bounds[2];
  MPI_Type_size(type, &its_size);
  MPI_Type_get_extent(type, &bounds[0], &bounds[1]);
  return its_size == size && bounds[0] == lower && bounds[1] == extent;
}

/* Whether `count` elements from the letter "i" of the alphabet are these letters. */
static int selects(MPI_Datatype* type, int count, const char* letters) {
  static const char alphabet[] = "abcdefghijklmnopqrstuvwxyz";
  char got[sizeof alphabet] = "";
  MPI_Type_commit(type);
  MPI_Sendrecv(&alphabet[8], count, *type, 0, 0, got, 26, MPI_CHAR, 0, 0, MPI_COMM_SELF,
               MPI_STATUS_IGNORE);
  return strcmp(got, letters) == 0;
}

static void layouts(void) {
  MPI_Datatype inner;
  MPI_Datatype type;
  MPI_Type_contiguous(3, MPI_CHAR, &type);
  EXPECT(has_shape(type, 3, 0, 3) && selects(&type, 2, "ijklmn"));
  MPI_Type_vector(2, 2, -3, MPI_CHAR, &type);
  EXPECT(has_shape(type, 4, -3, 5) && selects(&type, 2, "ijfgnokl"));
  MPI_Type_indexed(3, (int[]){1, 0, 2}, (int[]){2, 9, 0}, MPI_CHAR, &type);
  EXPECT(has_shape(type, 3, 0, 3) && selects(&type, 2, "kijnlm"));
  MPI_Type_create_hindexed(1, (int[]){2}, (MPI_Aint[]){3}, MPI_CHAR, &type);
  EXPECT(has_shape(type, 2, 3, 2) && selects(&type, 2, "lmno"));
  MPI_Type_create_indexed_block(2, 1, (int[]){0, 2}, MPI_CHAR, &inner);
  MPI_Type_create_hvector(2, 2, 10, inner, &type);
  MPI_Type_free(&inner);
  MPI_Type_dup(type, &inner);
  EXPECT(has_shape(inner, 8, 0, 16) && selects(&inner, 1, "iklnsuvx"));
  MPI_Type_create_resized(MPI_CHAR, -1, 4, &inner);
  MPI_Type_contiguous(3, inner, &type);
  EXPECT(has_shape(type, 3, -1, 12) && selects(&type, 1, "imq"));
  MPI_Type_contiguous(0, MPI_INT, &type);
  EXPECT(has_shape(type, 0, 0, 0) && selects(&type, 5, ""));
}

static void structures(void) {
  struct Particle {
    double place[2];
    char kind;
  } particles[2] = {{{me, me}, 'a'}, {{me, me + 0.5}, (char)me}};
  MPI_Aint places[] = {offsetof(struct Particle, place), offsetof(struct Particle, kind)};
  MPI_Datatype members[] = {MPI_DOUBLE, MPI_CHAR};
  MPI_Datatype type;
  MPI_Type_create_struct(2, (int[]){2, 1}, places, members, &type);
  MPI_Type_commit(&type);
  EXPECT(has_shape(type, 17, 0, sizeof(struct Particle)));
  MPI_Bcast(particles, 2, type, pes - 1, WORLD);
  EXPECT(particles[1].place[1] == pes - 0.5 && particles[1].kind == pes - 1);

  static double far = 0;
  char near = (char)me;
  far = me;
  MPI_Get_address(&far, &places[0]);
  MPI_Get_address(&near, &places[1]);
  MPI_Type_create_struct(2, (int[]){1, 1}, places, members, &type);
  MPI_Type_commit(&type);
  MPI_Bcast(MPI_BOTTOM, 1, type, pes - 1, WORLD);
  EXPECT(far == pes - 1 && near == pes - 1);

  int matrix[2][max_pes] = {{0}};
  MPI_Datatype column;
  MPI_Type_vector(2, 1, max_pes, MPI_INT, &type);
  MPI_Type_create_resized(type, 0, sizeof(int), &column);
  MPI_Type_commit(&column);
  MPI_Allgather(((int[]){me, -me}), 2, MPI_INT, matrix, 1, column, WORLD);
  for (int pe = 0; pe < pes; ++pe) EXPECT(matrix[0][pe] == pe && matrix[1][pe] == -pe);
}

static int handled;

static void handler(MPI_Comm* comm, int* code, ...) {
  handled = size_of(*comm) == pes ? *code : -1;
}

static void error_handlers(void) {
  MPI_Comm comm;
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_dup(WORLD, &comm);
  int data[2] = {1, 2};
  EXPECT(MPI_Send(data, 1, MPI_INT, pes, 0, comm) == MPI_ERR_RANK);
  EXPECT(MPI_Bcast(data, -1, MPI_INT, 0, comm) == MPI_ERR_COUNT);
  EXPECT(MPI_Barrier(MPI_COMM_NULL) == MPI_ERR_COMM);
  char text[MPI_MAX_ERROR_STRING];
  int length = 0;
  MPI_Error_string(MPI_ERR_TRUNCATE, text, &length);
  EXPECT(strstr(text, "MPI_ERR_TRUNCATE") != NULL && strlen(text) == (size_t)length);

  int got[2] = {0, 0};
  MPI_Request request;
  MPI_Status status;
  MPI_Irecv(got, 1, MPI_INT, previous_pe(), 0, comm, &request);
  MPI_Send(data, 2, MPI_INT, next_pe(), 0, comm);
  EXPECT(MPI_Waitall(1, &request, &status) == MPI_ERR_IN_STATUS);
  EXPECT(status.MPI_ERROR == MPI_ERR_TRUNCATE && got[0] == 1 && got[1] == 0);

  MPI_Errhandler own;
  MPI_Comm_create_errhandler(handler, &own);
  MPI_Comm_set_errhandler(comm, own);
  MPI_Errhandler_free(&own);
  EXPECT(MPI_Send(data, 1, MPI_INT, 0, -5, comm) == MPI_ERR_TAG && handled == MPI_ERR_TAG);
  EXPECT(MPI_Comm_call_errhandler(comm, MPI_ERR_OTHER) == MPI_SUCCESS && handled == MPI_ERR_OTHER);
  MPI_Comm_get_errhandler(WORLD, &own);
  EXPECT(own == MPI_ERRORS_RETURN);
}

int main(int argc, char** argv) {
  SCENARIO(lifetime);
  MPI_SCENARIO(environment);
  MPI_SCENARIO(info_objects);
  MPI_SCENARIO(splits);
  MPI_SCENARIO(groups);
  MPI_SCENARIO(layouts);
  MPI_SCENARIO(structures);
  MPI_SCENARIO(error_handlers);
  return no_scenario(argc, argv);
}
