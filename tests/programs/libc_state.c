/* What a process owns in the C library, and its clocks. */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <poll.h>
#include <sched.h>
#include <shmem.h>
#include <signal.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/times.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "tests/programs/scenario.h"

static int me;
static int in_child;
static char** arguments;

static void let_others_run(void) {
  if (!in_child) shmem_barrier_all();
}

static void expect_child_status(pid_t child, int expected) {
  int status = 0;
  EXPECT(waitpid(child, &status, 0) == child);
  EXPECT(WIFEXITED(status) && WEXITSTATUS(status) == expected);
}

/* A forked child gets the system's own functions, so it says what a process would see. */
static void expect_as_in_a_process(void (*story)(FILE*)) {
  static char expected[8192], actual[8192];
  int ends[2];
  EXPECT(pipe(ends) == 0);
  const pid_t child = fork();
  in_child = child == 0;
  FILE* out = in_child ? fdopen(ends[1], "w") : fmemopen(actual, sizeof actual, "w");
  let_others_run();
  story(out);
  fclose(out);
  if (in_child) _exit(0);
  expect_child_status(child, 0);
  EXPECT(read(ends[0], expected, sizeof expected) > 0);
  if (strcmp(expected, actual) != 0) errx(1, "expected\n%s\nbut got\n%s", expected, actual);
}

static void draw(FILE* out) {
  unsigned short state[3] = {1, 2, 3};
  for (int i = 0; i < 3; ++i) {
    fprintf(out, "%d ", rand());
    fprintf(out, "%ld %a ", random(), drand48());
    let_others_run();
    fprintf(out, "%ld ", lrand48());
    fprintf(out, "%ld %a\n", mrand48(), erand48(state));
  }
}

static void generators_story(FILE* out) {
  static int table[16];
  unsigned short parameters[7] = {1, 2, 3, 4, 5, (unsigned short)me, 7};
  draw(out);
  srand((unsigned)me + 5);
  srand48(me);
  draw(out);
  char* first_table = initstate(9, (char*)table, sizeof table);
  lcong48(parameters);
  draw(out);
  EXPECT(setstate(first_table) == (char*)table);
  fprintf(out, "%d\n", seed48(parameters)[1]);
  draw(out);
}
static void generators(void) { expect_as_in_a_process(generators_story); }

static void options_story(FILE* out) {
  char* words[] = {"app", "in",  me % 2 ? "-abx" : "-bac", "more", "--size", "4", "--fast",
                   "-n7", "last"};
  const int count = sizeof words / sizeof *words;
  int fast = 0;
  const struct option options[] = {{"size", 1, NULL, 's'}, {"fast", 0, &fast, 1}, {0}};
  opterr = 0;
  for (int pass = 0; pass < 3; ++pass) {
    optind = 1;
    for (int letter = 0; letter != -1;) {
      letter = pass == 0   ? getopt_long(count, words, "abcn:", options, NULL)
               : pass == 1 ? getopt_long_only(count, words, "abcn:", options, NULL)
                           : getopt(4, words, "abn:");
      let_others_run();
      fprintf(out, "%d %d %d %d %s\n", letter, optind, optopt, fast, optarg ? optarg : "-");
      fast = 0;
      if (pass == 2) break;
    }
    for (int i = 0; i < count; ++i) fprintf(out, "%s ", words[i]);
  }
}
static void options(void) { expect_as_in_a_process(options_story); }

static void statics_story(FILE* out) {
  char text[32];
  snprintf(text, sizeof text, "a%d,b%d,c%d", me, me, me);
  for (const char* word = strtok(text, ","); word != NULL; word = strtok(NULL, ",")) {
    let_others_run();
    fputs(word, out);
  }
  const time_t moment = 86400L * me;
  const struct tm* fields = gmtime(&moment);
  const char* date = asctime(fields);
  let_others_run();
  fprintf(out, "%d %s", fields->tm_mday, date);
}
static void statics(void) { expect_as_in_a_process(statics_story); }

static int number_in(const char* name) { return getenv(name) ? atoi(getenv(name)) : -1; }

static void environment(void) {
  const char* rank = getenv("OMPI_COMM_WORLD_LOCAL_RANK");
  EXPECT(strcmp(strtok(getenv("GIVEN"), ":"), "a") == 0 && strtok(NULL, ":") != NULL);
  EXPECT(strcmp(strtok(arguments[2], ","), "x") == 0 && strtok(NULL, ",") != NULL);
  EXPECT(getenv("SHMEMLAB_PES") == NULL && getenv("SHMEMLAB_SEED") == NULL);
  if (me == 1) EXPECT(setenv("MINE", "1", 0) == 0 && setenv("MINE", "9", 0) == 0);
  if (me == 2) EXPECT(putenv("MINE=2") == 0 && unsetenv("GIVEN") == 0);
  if (me == 3) EXPECT(clearenv() == 0 && setenv("MINE", "3", 1) == 0);
  let_others_run();
  EXPECT(atoi(rank) == me && number_in("PMI_RANK") == (me == 3 ? -1 : me));
  EXPECT(number_in("OMPI_COMM_WORLD_SIZE") == (me == 3 ? -1 : shmem_n_pes()));
  EXPECT(number_in("MINE") == (me == 0 ? -1 : me));
  EXPECT((getenv("GIVEN") != NULL) == (me < 2));
  EXPECT(setenv("A=B", "", 1) == -1 && errno == EINVAL);
  EXPECT(WEXITSTATUS(system("exit ${MINE:-0}")) == me);
}

static void say_handler(void) { printf("%d atexit\n", me); }
static void say_quick(void) { printf("%d quick\n", me); }
static void say_status(int status, void* word) { printf("%d %s %d\n", me, (char*)word, status); }

static void exits(void) {
  atexit(say_handler);
  on_exit(say_status, "on_exit");
  at_quick_exit(say_quick);
  shmem_finalize();
  sleep((unsigned)me);
  if (me == 0) errx(0, "inner");
  if (me == 1) _exit(0);
  if (me == 2) quick_exit(0);
  if (me == 3) _Exit(0);
  exit(7);
}

static void children(void) {
  printf("%d before ", me);
  let_others_run();
  const pid_t child = fork();
  if (child == 0) exit(me);
  expect_child_status(child, me);
  const pid_t borrower = vfork(); /* NOLINT */
  if (borrower == 0) _exit(3);
  expect_child_status(borrower, 3);
  int rank = -1;
  FILE* pipe = popen("echo $PMI_RANK", "r");
  let_others_run();
  EXPECT(fscanf(pipe, "%d", &rank) == 1 && rank == me && pclose(pipe) == 0);
  puts("after");
}

static void entropy(void) {
  unsigned long words[7] = {0};
  const int device = open("/dev/urandom", O_RDONLY);
  FILE* stream = fopen("/dev/random", "rb");
  EXPECT(getrandom(words, 8, 0) == 8 && getentropy(words + 1, 8) == 0);
  EXPECT(read(device, words + 2, 8) == 8 && fread(words + 3, 8, 1, stream) == 1);
  arc4random_buf(words + 4, 8);
  EXPECT(syscall(SYS_getrandom, words + 6, 8, 0) == 8);
  const int copy = dup(device);
  EXPECT(read(copy, words + 5, 8) == 8);
  EXPECT(dup2(open("/dev/null", O_RDONLY), copy) == copy && read(copy, words, 8) == 0);
  EXPECT(arc4random_uniform(3) < 3 && close(device) == 0 && fclose(stream) == 0);
  for (int i = 0; i < 7; ++i) printf("%lx\n", words[i]);
}

/* Shows the schedule, with or without reading entropy. */
static void schedule(void) {
  for (int round = 0; round < 5; ++round) {
    if (arguments[2] != NULL) arc4random();
    printf("%d\n", me);
    let_others_run();
  }
}

static volatile sig_atomic_t signals;
static void count_signal(int number) { signals += number != 0; }

static void identity(void) {
  static int pid;
  char path[64];
  cpu_set_t processors;
  pid = getpid();
  let_others_run();
  EXPECT(pid > 1 << 22 && shmem_int_g(&pid, (me + 1) % shmem_n_pes()) != pid);
  signal(SIGUSR1, count_signal);
  EXPECT(kill(pid, SIGUSR1) == 0 && signals == 1);
  EXPECT(sched_getaffinity(pid, sizeof processors, &processors) == 0);
  snprintf(path, sizeof path, "/proc/%d/status", pid);
  EXPECT(fopen(path, "r") != NULL);
}

static double seconds_on(clockid_t clock) {
  struct timespec now;
  EXPECT(clock_gettime(clock, &now) == 0);
  return (double)now.tv_sec + ((double)now.tv_nsec * 1e-9);
}

#define EXPECT_TAKES(seconds, call) \
  do { \
    const double start = seconds_on(CLOCK_MONOTONIC); \
    EXPECT(call); \
    const double taken = seconds_on(CLOCK_MONOTONIC) - start; \
    EXPECT(taken >= (seconds) - 1e-4 && taken < (seconds) + 0.01); \
  } while (0)

static void clocks(void) {
  struct timespec moment;
  struct timeval now;
  struct rusage usage;
  struct tms used;
  EXPECT(time(NULL) == 1735689600);
  EXPECT_TAKES(3600, sleep(3600) == 0);
  EXPECT(gettimeofday(&now, NULL) == 0 && now.tv_sec == 1735689600 + 3600);
  EXPECT(getrusage(RUSAGE_SELF, &usage) == 0 && usage.ru_utime.tv_sec == 3600);
  EXPECT(times(&used) > 0 && used.tms_utime / sysconf(_SC_CLK_TCK) == 3600);
  EXPECT(clock() / CLOCKS_PER_SEC == 3600 && timespec_get(&moment, TIME_UTC) == TIME_UTC);
  moment.tv_sec += 50;
  EXPECT_TAKES(50, clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &moment, NULL) == 0);
  EXPECT_TAKES(0.5, usleep(500000) == 0);
  EXPECT_TAKES(200.25, nanosleep(&(struct timespec){200, 250000000}, NULL) == 0);
  EXPECT_TAKES(300, select(0, NULL, NULL, NULL, &(struct timeval){300, 0}) == 0);
  EXPECT_TAKES(400, poll(NULL, 0, 400000) == 0);
  EXPECT(nanosleep(&(struct timespec){0, 1000000000}, NULL) == -1 && errno == EINVAL);
  for (const time_t start = time(NULL); time(NULL) < start + 100;) sched_yield();
  printf("%.9f\n", seconds_on(CLOCK_MONOTONIC));
}

static void alarms(void) {
  signal(SIGALRM, count_signal);
  EXPECT(alarm(1000) == 0 && alarm(10 + (unsigned)me) == 1000);
  EXPECT_TAKES(10 + me, sleep(100) == 90 - (unsigned)me);
  EXPECT(signals == 1 && setitimer(ITIMER_REAL, &(struct itimerval){{2, 0}, {1, 0}}, NULL) == 0);
  EXPECT_TAKES(1, pause() == -1 && errno == EINTR);
  while (signals < 5) continue;
  /* A watchdog that is still set must not keep the PE alive, or end it. */
  signal(SIGALRM, SIG_DFL);
  alarm(60);
}

static void watchdog(void) {
  if (me == 1) alarm(5);
  sleep(10);
}

int main(int argc, char** argv) {
  arguments = argv;
  shmem_init();
  me = shmem_my_pe();
  SCENARIO(exits);
  atexit(shmem_finalize);
  SCENARIO(generators);
  SCENARIO(options);
  SCENARIO(statics);
  SCENARIO(environment);
  SCENARIO(children);
  SCENARIO(entropy);
  SCENARIO(schedule);
  SCENARIO(identity);
  SCENARIO(clocks);
  SCENARIO(alarms);
  SCENARIO(watchdog);
  return no_scenario(argc, argv);
}
