// What a process has to itself in the system and in the C and C++ libraries.
#include <dlfcn.h>
#include <fcntl.h>
#include <pwd.h>
#include <search.h>
#include <shmem.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cfenv>
#include <clocale>
#include <csetjmp>
#include <csignal>
#include <exception>
#include <memory_resource>
#include <new>
#include <sstream>
#include <string>
#include <thread>

#include "tests/programs/scenario.h"

namespace {

int me;
char** arguments;

void meet() { shmem_barrier_all(); }
bool is_odd() { return me % 2 == 1; }

void file_mask() {
  const mode_t first = umask(0);
  umask(is_odd() ? 077 : first);
  meet();
  EXPECT(umask(first) == (is_odd() ? 077 : first));
}

void time_zone() {
  setenv("TZ", is_odd() ? "EAST-3" : "WEST+2", 1);
  tzset();
  meet();
  const std::time_t midnight = 86400;
  std::tm fields{};
  EXPECT(localtime_r(&midnight, &fields)->tm_hour == (is_odd() ? 3 : 22));
}

struct Comma : std::numpunct<char> {
  [[nodiscard]] char do_decimal_point() const override { return ','; }
};

void locales() {
  if (is_odd()) std::locale::global(std::locale(std::locale(), new Comma));
  if (me == 2) EXPECT(std::setlocale(LC_ALL, "C.UTF-8") != nullptr);
  meet();
  EXPECT((std::ostringstream() << 1.5).str() == (is_odd() ? "1,5" : "1.5"));
  EXPECT((MB_CUR_MAX > 1) == (me == 2));
  locale_t own = newlocale(LC_ALL_MASK, "C.UTF-8", nullptr);
  if (me == 0) uselocale(own);
  meet();
  EXPECT((MB_CUR_MAX > 1) == !is_odd());
  uselocale(LC_GLOBAL_LOCALE);
  freelocale(own);
}

void hooks() {
  const std::terminate_handler usual = std::get_terminate();
  std::pmr::monotonic_buffer_resource pool;
  if (is_odd()) {
    std::set_terminate(std::abort);
    std::set_new_handler(std::abort);
    std::pmr::set_default_resource(&pool);
  }
  meet();
  EXPECT(std::get_terminate() == (is_odd() ? std::abort : usual));
  EXPECT(std::get_new_handler() == (is_odd() ? std::abort : nullptr));
  EXPECT((std::pmr::get_default_resource() == std::pmr::new_delete_resource()) == !is_odd());
  std::pmr::set_default_resource(nullptr);
}

void small_state() {
  std::feclearexcept(FE_ALL_EXCEPT);
  if (is_odd()) std::feraiseexcept(FE_OVERFLOW | FE_DIVBYZERO);
  std::string key = "key";
  hcreate(8);
  hsearch({key.data(), &me}, ENTER);
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  const rlimit lower{static_cast<rlim_t>(100 + me), files.rlim_max};
  EXPECT(setrlimit(RLIMIT_NOFILE, &lower) == 0);
  const passwd* user = getpwnam(is_odd() ? "nobody" : "root");
  meet();
  EXPECT((user->pw_uid != 0) == is_odd());
  EXPECT(std::fetestexcept(FE_OVERFLOW | FE_DIVBYZERO) ==
         (is_odd() ? FE_OVERFLOW | FE_DIVBYZERO : 0));
  EXPECT(hsearch({key.data(), nullptr}, FIND)->data == &me);
  EXPECT(getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur == lower.rlim_cur);
  hdestroy();
}

void attributes() {
  file_mask();
  time_zone();
  locales();
  hooks();
  small_state();
}

volatile std::sig_atomic_t handled;
sigjmp_buf before_signal;

sigset_t only(int signal) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, signal);
  return set;
}

void signals() {
  const sigset_t first = only(SIGUSR1);
  std::signal(
      SIGUSR1,
      is_odd() ? +[](int) { handled = handled + 10; } : +[](int) { handled = handled + 1; });
  if (is_odd()) sigprocmask(SIG_BLOCK, &first, nullptr);
  meet();
  std::raise(SIGUSR1);
  EXPECT(handled == (is_odd() ? 0 : 1));
  meet();
  sigprocmask(SIG_UNBLOCK, &first, nullptr);
  EXPECT(handled == (is_odd() ? 10 : 1));

  static pid_t ids[2];
  ids[0] = getpid();
  sigprocmask(SIG_BLOCK, &first, nullptr);
  shmem_int_p(&ids[1], ids[0], (me + 1) % shmem_n_pes());
  meet();
  EXPECT(kill(ids[1], SIGUSR1) == 0);
  int taken = 0;
  std::thread([&] { sigwait(&first, &taken); }).join();
  EXPECT(taken == SIGUSR1);

  std::signal(SIGUSR2, [](int) { siglongjmp(before_signal, 1); });
  for (volatile int round = 0; round < 2; round = round + 1)
    if (sigsetjmp(before_signal, 1) == 0) EXPECT(std::raise(SIGUSR2) == 12345);
}

void unhandled() {
  if (me == 0) std::signal(SIGUSR1, SIG_IGN);
  meet();
  std::raise(SIGUSR1);
  meet();
}

void children() {
  pthread_key_t key{};
  pthread_key_create(&key, nullptr);
  pthread_setspecific(key, &me);
  const pthread_t self = pthread_self();
  if (fork() == 0) {
    const bool is_same_thread = pthread_getspecific(key) == &me && pthread_kill(self, 0) == 0 &&
                                pthread_equal(self, pthread_self()) != 0;
    _exit(is_same_thread ? 10 + me : 1);
  }
  meet();
  int status = 0;
  EXPECT(wait(&status) > 0 && WEXITSTATUS(status) == 10 + me);
  EXPECT(wait(&status) < 0 && errno == ECHILD);

  // The first pause is for the child's own signal, and the second for its end.
  const sigset_t none{};
  sigset_t both = only(SIGUSR1);
  sigaddset(&both, SIGCHLD);
  sigprocmask(SIG_BLOCK, &both, nullptr);
  std::signal(SIGUSR1, [](int) { handled = handled + 1; });
  std::signal(SIGCHLD, [](int) { handled = handled + 10; });
  meet();
  const pid_t parent = getpid();
  if (me == 1 && fork() == 0) _exit(getppid() == parent ? kill(parent, SIGUSR1) : 1);
  while (me == 1 && handled != 11) sigsuspend(&none);
  meet();
  sigprocmask(SIG_UNBLOCK, &both, nullptr);
  EXPECT(handled == (me == 1 ? 11 : 0));
}

void numbers() {
  const std::string name = std::string(arguments[2]) + "/" + std::to_string(me);
  const int file = open(name.c_str(), O_RDWR | O_CREAT, 0600);
  EXPECT(dup2(file, 40) == 40);
  meet();
  EXPECT(write(40, &me, sizeof me) == sizeof me);
  if (me == 0) closefrom(3);
  meet();
  int written = -1;
  EXPECT(me == 0 || (pread(file, &written, sizeof written, 0) == sizeof written && written == me));
  EXPECT((lseek(40, 0, SEEK_END) < 0) == (me == 0));
}

void replace() { execl("/bin/true", "true", nullptr); }  // @exec

/// The argument is a library that opens another by its own run path.
void libraries() {
  if (me != 0) {
    void* opener = dlopen(arguments[2], RTLD_NOW);
    EXPECT(opener != nullptr);
    const auto count = reinterpret_cast<int (*)()>(dlsym(opener, "count_through_plugin"));
    EXPECT(count() == 111);
    meet();
    EXPECT(count() == 122);
    std::thread([&] { EXPECT(count() == 131); }).join();
  } else {
    meet();
    EXPECT(std::getenv("PLUGIN_WAS_CONSTRUCTED") == nullptr);
  }
}

}  // namespace

int main(int argc, char** argv) {
  arguments = argv;
  shmem_init();
  me = shmem_my_pe();
  std::atexit(shmem_finalize);
  SCENARIO(attributes);
  SCENARIO(signals);
  SCENARIO(unhandled);
  SCENARIO(children);
  SCENARIO(numbers);
  SCENARIO(replace);
  SCENARIO(libraries);
  return no_scenario(argc, argv);
}
