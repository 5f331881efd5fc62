/* Waits for pipes, FIFOs, sockets, locks and children. The second argument is a folder. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <shmem.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/programs/scenario.h"

enum { more_than_fits = 3 << 20 };

static int me;
static char data[more_than_fits];

static void take_turns(int (*lock)(int file, int take)) {
  static long inside;
  const int file = open("lock", O_RDWR | O_CREAT, 0600);
  for (int round = 0; round < 3; ++round) {
    EXPECT(lock(file, 1) == 0);
    EXPECT(shmem_long_atomic_fetch_inc(&inside, 0) == 0);
    usleep(1000);
    shmem_long_atomic_fetch_add(&inside, -1, 0);
    EXPECT(lock(file, 0) == 0);
  }
  close(file);
  shmem_barrier_all();
}

static int with_flock(int file, int take) { return flock(file, take ? LOCK_EX : LOCK_UN); }
static int with_lockf(int file, int take) { return lockf(file, take ? F_LOCK : F_ULOCK, 0); }

static void locks(void) {
  take_turns(with_flock);
  take_turns(with_lockf);

  const int file = open("lock", O_RDWR);
  struct flock own = {.l_type = F_WRLCK, .l_start = me, .l_len = 1};
  struct flock others = {.l_type = F_WRLCK, .l_start = (me + 1) % shmem_n_pes(), .l_len = 1};
  EXPECT(fcntl(file, F_SETLK, &own) == 0);
  shmem_barrier_all();
  EXPECT(fcntl(file, F_SETLK, &others) < 0 && errno == EAGAIN);
  shmem_barrier_all();
  close(open("lock", O_RDONLY)); /* As in a process, this drops the PE's locks. */
  shmem_barrier_all();
  EXPECT(fcntl(file, F_SETLK, &others) == 0);
}

static void lock_cycle(void) {
  const int files[] = {open("a", O_RDWR | O_CREAT, 0600), open("b", O_RDWR | O_CREAT, 0600)};
  flock(files[me], LOCK_EX);
  shmem_barrier_all();
  flock(files[1 - me], LOCK_EX); /* @cycle */
}

static void make_fifo(void) {
  if (me == 0) EXPECT(mkfifo("fifo", 0600) == 0 || errno == EEXIST);
  shmem_barrier_all();
}

static void fifo(void) {
  make_fifo();
  FILE* stream = fopen("fifo", me == 0 ? "r" : "w");
  if (me == 0) {
    EXPECT(fread(data, 1, sizeof data, stream) == sizeof data && fgetc(stream) == EOF);
  } else {
    EXPECT(fwrite(data, 1, sizeof data, stream) == sizeof data);
  }
  EXPECT(fclose(stream) == 0);
}

static void lonely_fifo(void) {
  make_fifo();
  char letter = 0;
  if (me == 0) EXPECT(read(open("fifo", O_RDONLY), &letter, 1) == 1); /* @lonely */
  shmem_barrier_all();
}

static void sockets(void) {
  static struct sockaddr_in address;
  socklen_t bytes = sizeof address;
  const int own = socket(AF_INET, SOCK_STREAM, 0);
  if (me == 0) {
    address = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    EXPECT(bind(own, (struct sockaddr*)&address, bytes) == 0 && listen(own, 8) == 0);
    getsockname(own, (struct sockaddr*)&address, &bytes);
  }
  shmem_barrier_all();
  if (me != 0) {
    shmem_getmem(&address, &address, sizeof address, 0);
    EXPECT(connect(own, (struct sockaddr*)&address, bytes) == 0);
    EXPECT(send(own, data, sizeof data, 0) == sizeof data);
    EXPECT(recv(own, data, 1, 0) == 0);
  }
  for (int peer = 1; me == 0 && peer < shmem_n_pes(); ++peer) {
    const int connection = accept(own, NULL, NULL);
    EXPECT(recv(connection, data, sizeof data, MSG_WAITALL) == sizeof data);
    close(connection);
  }
}

static void* write_later(void* ends) {
  sleep(100);
  EXPECT(write(((int*)ends)[1], "x", 1) == 1);
  return NULL;
}

static void readiness(void) {
  int ends[2];
  pthread_t writer;
  EXPECT(pipe(ends) == 0 && pthread_create(&writer, NULL, write_later, ends) == 0);
  struct pollfd wanted = {ends[0], POLLIN, 0};
  EXPECT(poll(&wanted, 1, 50000) == 0);
  const int instance = epoll_create1(0);
  struct epoll_event event = {.events = EPOLLIN};
  EXPECT(epoll_ctl(instance, EPOLL_CTL_ADD, ends[0], &event) == 0);
  EXPECT(epoll_wait(instance, &event, 1, -1) == 1);
  pthread_join(writer, NULL);
}

static void own_pipe(void) {
  int ends[2];
  EXPECT(pipe(ends) == 0 && read(ends[0], data, 1) == 1); /* @pipe */
}

/* PE 0's child can end only after PE 1 has gone on. */
static void slow_child(void) {
  make_fifo();
  if (me == 0) {
    FILE* child = popen("cat fifo", "r");
    EXPECT(fgetc(child) == 'x' && pclose(child) == 0);
  } else {
    usleep(20000);
    EXPECT(system("printf x > fifo") == 0);
  }
}

/* Each PE has the file at another address. */
static void shared_memory(void) {
  struct {
    pthread_barrier_t barrier;
    sem_t from_child;
  }* shared = NULL;
  const int file = open("shared", O_RDWR | O_CREAT, 0600);
  EXPECT(ftruncate(file, sizeof *shared) == 0);
  shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  pthread_barrierattr_t attributes;
  pthread_barrierattr_init(&attributes);
  pthread_barrierattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  if (me == 0) pthread_barrier_init(&shared->barrier, &attributes, shmem_n_pes());
  if (me == 0) sem_init(&shared->from_child, 1, 0);
  shmem_barrier_all();
  pthread_barrier_wait(&shared->barrier);
  if (fork() == 0) _exit(usleep(20000) + sem_post(&shared->from_child));
  EXPECT(sem_wait(&shared->from_child) == 0);
}

static void scarce_lock(void) {
  const int file = open("lock", O_RDWR | O_CREAT, 0600);
  shmem_barrier_all();
  flock(file, LOCK_SH);
}

int main(int argc, char** argv) {
  shmem_init();
  me = shmem_my_pe();
  EXPECT(argc == 3 && chdir(argv[2]) == 0);
  atexit(shmem_finalize);
  SCENARIO(locks);
  SCENARIO(lock_cycle);
  SCENARIO(fifo);
  SCENARIO(lonely_fifo);
  SCENARIO(sockets);
  SCENARIO(readiness);
  SCENARIO(own_pipe);
  SCENARIO(slow_child);
  SCENARIO(shared_memory);
  SCENARIO(scarce_lock);
  return no_scenario(argc, argv);
}
