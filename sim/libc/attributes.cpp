#include "sim/libc/attributes.hpp"

#include <sys/resource.h>
#include <sys/stat.h>

#include <clocale>
#include <ctime>
#include <exception>
#include <locale>
#include <map>
#include <memory_resource>
#include <new>
#include <set>
#include <string>

#include "sim/system/errors.hpp"
#include "sim/system/interpose.hpp"
#include "sim/threads/thread.hpp"

// std::set_terminate, std::set_new_handler, std::pmr::set_default_resource and std::locale::global.
// The last returns its result through a hidden first argument.
SHMEMLAB_EXPORT std::terminate_handler _ZSt13set_terminatePFvvE(std::terminate_handler handler);
SHMEMLAB_EXPORT std::new_handler _ZSt15set_new_handlerPFvvE(std::new_handler handler);
SHMEMLAB_EXPORT std::pmr::memory_resource* _ZNSt3pmr20set_default_resourceEPNS_15memory_resourceE(
    std::pmr::memory_resource* resource);
SHMEMLAB_EXPORT std::locale* _ZNSt6locale6globalERKS_(std::locale* old, const std::locale* locale);

namespace shmemlab::sim::libc {
namespace {

struct Attributes {
  mode_t file_mask = 0;
  std::string c_locale;
  std::locale cpp_locale;
  std::terminate_handler on_terminate = nullptr;
  std::new_handler on_failed_new = nullptr;
  std::pmr::memory_resource* default_resource = nullptr;

  /// Those that are in place.
  static Attributes read() {
    const OutsideEmulation outside;
    const mode_t mask = umask(0);
    umask(mask);
    return {mask,
            std::setlocale(LC_ALL, nullptr),
            {},
            std::get_terminate(),
            std::get_new_handler(),
            std::pmr::get_default_resource()};
  }

  void put_in_place_of(const Attributes& present) const {
    const OutsideEmulation outside;
    if (file_mask != present.file_mask) umask(file_mask);
    // This also sets the C library's.
    if (cpp_locale != present.cpp_locale) std::locale::global(cpp_locale);
    if (cpp_locale != present.cpp_locale || c_locale != present.c_locale)
      std::setlocale(LC_ALL, c_locale.c_str());
    std::set_terminate(on_terminate);
    std::set_new_handler(on_failed_new);
    std::pmr::set_default_resource(default_resource);
  }
};

constinit const Attributes* job_attributes = nullptr;

struct OwnAttributes {
  Attributes values = *job_attributes;
  bool has_time_zone = false;
  std::map<int, rlimit> limits;
};

std::set<std::string>& locale_names() {
  static constinit std::set<std::string>* names = nullptr;
  if (names == nullptr) names = new std::set<std::string>;
  return *names;
}

OwnAttributes& own_attributes() {
  if (job_attributes == nullptr) job_attributes = new Attributes(Attributes::read());
  this_process().libc.swaps_attributes = true;
  return PerProcess<OwnAttributes>::current();
}

/// Calls `change`, and keeps what it leaves in place as the running PE's.
template <class Change>
auto change_attribute(const Change& change) {
  if (running_task == nullptr) return change();
  OwnAttributes& own = own_attributes();
  const auto result = [&] {
    const OutsideEmulation outside;
    return change();
  }();
  own.values = Attributes::read();
  return result;
}

int get_own_limit(int resource, rlimit& limit) {
  const OwnAttributes* own = PerProcess<OwnAttributes>::if_used(this_process());
  if (own == nullptr || !own->limits.contains(resource))
    return SHMEMLAB_SYSTEM(getrlimit)(resource, &limit);
  limit = own->limits.at(resource);
  return 0;
}

// A real limit would hold for all PEs together, so a PE's only reaches its children.
int set_own_limit(int resource, const rlimit& limit) {
  rlimit present{};
  if (get_own_limit(resource, present) != 0) return -1;
  if (limit.rlim_cur > limit.rlim_max) return fail_with(EINVAL);
  if (limit.rlim_max > present.rlim_max) return fail_with(EPERM);
  own_attributes().limits[resource] = limit;
  return 0;
}

}  // namespace

void switch_attributes(const Process* from, const Process& to) {
  const OwnAttributes* old = from != nullptr ? PerProcess<OwnAttributes>::if_used(*from) : nullptr;
  const OwnAttributes* own = PerProcess<OwnAttributes>::if_used(to);
  const int error = errno;
  (own != nullptr ? own->values : *job_attributes)
      .put_in_place_of(old != nullptr ? old->values : *job_attributes);
  if ((old != nullptr && old->has_time_zone) || (own != nullptr && own->has_time_zone)) tzset();
  errno = error;
}

void note_own_time_zone() { own_attributes().has_time_zone = true; }

void hand_limits_to_child() {
  if (const OwnAttributes* own = PerProcess<OwnAttributes>::if_used(this_process()))
    for (const auto& [resource, limit] : own->limits) SHMEMLAB_SYSTEM(setrlimit)(resource, &limit);
}

void enter_thread_locale(const Task& task) {
  const threads::Thread* thread = threads::registered_thread(task);
  SHMEMLAB_SYSTEM(uselocale)(thread != nullptr ? thread->locale : LC_GLOBAL_LOCALE);
}

}  // namespace shmemlab::sim::libc

using namespace shmemlab::sim;
using namespace shmemlab::sim::libc;

SHMEMLAB_EXPORT mode_t umask(mode_t mask) noexcept {
  return change_attribute([&] { return SHMEMLAB_SYSTEM(umask)(mask); });
}

// The system frees the name when another PE changes its locale.
SHMEMLAB_EXPORT char* setlocale(int category, const char* name) noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(setlocale)(category, name);
  const auto call = [&] { return SHMEMLAB_SYSTEM(setlocale)(category, name); };
  const char* result = name != nullptr ? change_attribute(call) : call();
  return result != nullptr ? const_cast<char*>(locale_names().emplace(result).first->c_str())
                           : nullptr;
}

SHMEMLAB_EXPORT locale_t uselocale(locale_t locale) noexcept {
  if (running_task != nullptr && locale != nullptr) {
    threads::this_thread().locale = locale;
    has_thread_locales = true;
  }
  return SHMEMLAB_SYSTEM(uselocale)(locale);
}

std::terminate_handler _ZSt13set_terminatePFvvE(std::terminate_handler handler) {
  return change_attribute([&] { return SHMEMLAB_SYSTEM(_ZSt13set_terminatePFvvE)(handler); });
}

std::new_handler _ZSt15set_new_handlerPFvvE(std::new_handler handler) {
  return change_attribute([&] { return SHMEMLAB_SYSTEM(_ZSt15set_new_handlerPFvvE)(handler); });
}

std::pmr::memory_resource* _ZNSt3pmr20set_default_resourceEPNS_15memory_resourceE(
    std::pmr::memory_resource* resource) {
  return change_attribute([&] {
    return SHMEMLAB_SYSTEM(_ZNSt3pmr20set_default_resourceEPNS_15memory_resourceE)(resource);
  });
}

std::locale* _ZNSt6locale6globalERKS_(std::locale* old, const std::locale* locale) {
  return change_attribute([&] { return SHMEMLAB_SYSTEM(_ZNSt6locale6globalERKS_)(old, locale); });
}

// AddressSanitizer calls these two before it has set up its shadow memory.
SHMEMLAB_EXPORT [[gnu::no_sanitize_address]] int getrlimit(int resource, rlimit* limit) noexcept {
  return running_task == nullptr ? SHMEMLAB_SYSTEM(getrlimit)(resource, limit)
                                 : get_own_limit(resource, *limit);
}

SHMEMLAB_EXPORT [[gnu::no_sanitize_address]] int setrlimit(int resource,
                                                           const rlimit* limit) noexcept {
  return running_task == nullptr ? SHMEMLAB_SYSTEM(setrlimit)(resource, limit)
                                 : set_own_limit(resource, *limit);
}

SHMEMLAB_EXPORT int getrlimit64(int resource, rlimit64* limit) noexcept {
  return getrlimit(resource, reinterpret_cast<rlimit*>(limit));
}

SHMEMLAB_EXPORT int setrlimit64(int resource, const rlimit64* limit) noexcept {
  return setrlimit(resource, reinterpret_cast<const rlimit*>(limit));
}
