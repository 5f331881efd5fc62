#include "tools/common/status_line.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <utility>

#include "src/findings/inbox.hpp"

namespace shmemlab::tools {
namespace {

bool status_is_drawn = false;
bool status_is_in_the_way = false;

}  // namespace

bool status_is_redrawn() {
  static const bool at_terminal = isatty(STDERR_FILENO) != 0;
  return at_terminal;
}

void erase_status() {
  if (std::exchange(status_is_drawn, false)) fmt::print(stderr, "\r\x1b[K");
}

void make_way_for_output() {
  struct stat output{};
  if (!status_is_redrawn() || (fstat(STDOUT_FILENO, &output) == 0 && S_ISREG(output.st_mode)))
    return;
  erase_status();
  status_is_in_the_way = true;
}

void say(std::string_view text) {
  erase_status();
  fmt::print(stderr, "shmemlab: {}\n", text);
}

void send_to_parent(const Finding& finding) { send_finding(std::getenv(inbox_variable), finding); }

void report(const Finding& finding) {
  send_to_parent(finding);
  erase_status();
  fmt::print(stderr, "{}", text_of(finding));
}

void show_status(std::string_view text) {
  if (status_is_in_the_way) return;
  erase_status();
  status_is_drawn = status_is_redrawn();
  fmt::print(stderr, "shmemlab: {}{}", text, status_is_drawn ? "" : "\n");
}

void Meter::show(double done) {
  due_ = Clock::now() + std::chrono::milliseconds(status_is_redrawn() ? 100 : 5000);
  show_status(fmt::format("{}: {}%", task_, static_cast<int>(100 * done)));
}

}  // namespace shmemlab::tools
