// Functions that keep their place, or their result, in a static variable.

#include "sim/libc/statics.hpp"

#include <arpa/inet.h>
#include <grp.h>
#include <netdb.h>
#include <pwd.h>
#include <search.h>

#include <cstring>
#include <ctime>
#include <string>
#include <vector>

#include "sim/engine/process.hpp"
#include "sim/system/interpose.hpp"

namespace shmemlab::sim::libc {
namespace {

struct Tokenizer {
  char* rest = nullptr;
};

struct TimeBuffers {
  std::tm fields{};
  std::string text;
};

template <class Entry>
struct FoundEntry {
  Entry entry{};
  std::vector<char> texts = std::vector<char>(1024);
};

struct AddressText {
  std::string text;
};

std::tm* own_copy(std::tm* shared) {
  if (running_task == nullptr || shared == nullptr) return shared;
  return &(PerProcess<TimeBuffers>::current().fields = *shared);
}

char* own_copy(char* shared) {
  if (running_task == nullptr || shared == nullptr) return shared;
  return PerProcess<TimeBuffers>::current().text.assign(shared).data();
}

/// `look_up` is a function such as getpwnam_r, with its key bound.
template <class Entry, class LookUp>
Entry* own_entry(const LookUp& look_up) {
  FoundEntry<Entry>& own = PerProcess<FoundEntry<Entry>>::current();
  Entry* found = nullptr;
  int error = 0;
  while ((error = look_up(&own.entry, own.texts.data(), own.texts.size(), &found)) == ERANGE)
    own.texts.resize(2 * own.texts.size());
  if (error != 0) errno = error;
  return found;
}

}  // namespace

char** strtok_place() { return &PerProcess<Tokenizer>::current().rest; }

}  // namespace shmemlab::sim::libc

using namespace shmemlab::sim;
using namespace shmemlab::sim::libc;

SHMEMLAB_EXPORT char* strtok(char* text, const char* separators) noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(strtok)(text, separators);
  return strtok_r(text, separators, strtok_place());
}

SHMEMLAB_EXPORT std::tm* localtime(const std::time_t* time) noexcept {
  return own_copy(SHMEMLAB_SYSTEM(localtime)(time));
}

SHMEMLAB_EXPORT std::tm* gmtime(const std::time_t* time) noexcept {
  return own_copy(SHMEMLAB_SYSTEM(gmtime)(time));
}

SHMEMLAB_EXPORT char* asctime(const std::tm* fields) noexcept {
  return own_copy(SHMEMLAB_SYSTEM(asctime)(fields));  // NOLINT(bugprone-unsafe-functions)
}

SHMEMLAB_EXPORT char* ctime(const std::time_t* time) noexcept {
  return own_copy(SHMEMLAB_SYSTEM(ctime)(time));
}

SHMEMLAB_EXPORT char* inet_ntoa(in_addr address) noexcept {
  char* shared = SHMEMLAB_SYSTEM(inet_ntoa)(address);
  return running_task == nullptr ? shared
                                 : PerProcess<AddressText>::current().text.assign(shared).data();
}

SHMEMLAB_EXPORT int hcreate(std::size_t entries) noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(hcreate)(entries);
  return hcreate_r(entries, &PerProcess<hsearch_data>::current());
}

SHMEMLAB_EXPORT ENTRY* hsearch(ENTRY item, ACTION action) noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(hsearch)(item, action);
  ENTRY* found = nullptr;
  hsearch_r(item, action, &found, &PerProcess<hsearch_data>::current());
  return found;
}

SHMEMLAB_EXPORT void hdestroy() noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(hdestroy)();
  hdestroy_r(&PerProcess<hsearch_data>::current());
}

#define OWN_ENTRY(Entry, name, Key, ...) \
  SHMEMLAB_EXPORT Entry* name(Key key) { \
    if (running_task == nullptr) return SHMEMLAB_SYSTEM(name)(key); \
    return own_entry<Entry>( \
        [&](auto... rest) { return name##_r(key, rest... __VA_OPT__(, ) __VA_ARGS__); }); \
  }
OWN_ENTRY(passwd, getpwnam, const char*)
OWN_ENTRY(passwd, getpwuid, uid_t)
OWN_ENTRY(group, getgrnam, const char*)
OWN_ENTRY(group, getgrgid, gid_t)
OWN_ENTRY(hostent, gethostbyname, const char*, &h_errno)
