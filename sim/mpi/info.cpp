#include "sim/mpi/info.hpp"

#include <map>

#include "sim/mpi/objects.hpp"

namespace shmemlab::sim::mpi {
namespace {

using Info = std::map<std::string, std::string>;

constexpr Objects<MPI_Info, Info> infos{"info object", "MPI_INFO_NULL", MPI_ERR_INFO};

Info& info_of(const Invocation& call, MPI_Info handle) {
  struct Environment : Info {};
  return handle == MPI_INFO_ENV ? PerProcess<Environment>::of(call.process)
                                : *infos.find(call, handle);
}

std::string key_of(const Invocation& call, const char* key) {
  const std::string_view text = text_of(call, key, "key");
  if (text.empty() || text.size() >= MPI_MAX_INFO_KEY) {
    fail(call, {Rule::bad_argument, MPI_ERR_INFO_KEY}, "the key has {} characters, not 1 to {}",
         text.size(), MPI_MAX_INFO_KEY - 1);
  }
  return std::string(text);
}

void set(const Invocation& call, Info& info, const char* key, const char* value) {
  const std::string_view text = text_of(call, value, "value");
  if (text.size() >= MPI_MAX_INFO_VAL) {
    fail(call, {Rule::bad_argument, MPI_ERR_INFO_VALUE},
         "the value has {} characters, and the most is {}", text.size(), MPI_MAX_INFO_VAL - 1);
  }
  info[key_of(call, key)] = text;
}

void erase(const Invocation& call, Info& info, const char* key) {
  if (info.erase(key_of(call, key)) == 0) {
    fail(call, {Rule::bad_argument, MPI_ERR_INFO_NOKEY}, "there is no key \"{}\"", key);
  }
}

/// Null if the key is not set.
const std::string* look_up(const Invocation& call, MPI_Info handle, const char* key, int* flag) {
  const Info& info = info_of(call, handle);
  const auto entry = info.find(key_of(call, key));
  give_flag(call, flag, entry != info.end());
  return entry != info.end() ? &entry->second : nullptr;
}

void give_value(const Invocation& call, const std::string* value, int length, char* to) {
  if (value != nullptr) give_text(call, *value, to, checked_count(call, length, "valuelen") + 1);
}

void give_string(const Invocation& call, const std::string* value, int& capacity, char* to) {
  if (value == nullptr) return;
  if (checked_count(call, capacity, "buflen") != 0) give_value(call, value, capacity - 1, to);
  capacity = static_cast<int>(value->size()) + 1;
}

void give_length(const std::string* value, int& length) {
  if (value != nullptr) length = static_cast<int>(value->size());
}

void give_key(const Invocation& call, const Info& info, int position, char* key) {
  if (position < 0 || position >= std::ssize(info)) {
    fail(call, bad_argument, "{} is not the number of one of {} keys", position, info.size());
  }
  give_text(call, std::next(info.begin(), position)->first, key, MPI_MAX_INFO_KEY);
}

void free_info(Invocation& call, MPI_Info& handle) {
  info_of(call, handle);
  infos.free(call, handle);
}

}  // namespace

void check_hints(const Invocation& call, MPI_Info info) {
  if (info != MPI_INFO_NULL) info_of(call, info);
}

SHMEMLAB_MPI_ALWAYS(_Info_create, (MPI_Info * info),
                    output(call, info, "info") = infos.add(std::make_shared<Info>()))
SHMEMLAB_MPI_ALWAYS(_Info_dup, (MPI_Info info, MPI_Info* copy),
                    output(call, copy,
                           "newinfo") = infos.add(std::make_shared<Info>(info_of(call, info))))
SHMEMLAB_MPI_ALWAYS(_Info_free, (MPI_Info * info), free_info(call, output(call, info, "info")))
SHMEMLAB_MPI_ALWAYS(_Info_set, (MPI_Info info, const char* key, const char* value),
                    set(call, info_of(call, info), key, value))
SHMEMLAB_MPI_ALWAYS(_Info_delete, (MPI_Info info, const char* key),
                    erase(call, info_of(call, info), key))
SHMEMLAB_MPI_ALWAYS(_Info_get, (MPI_Info info, const char* key, int length, char* value, int* flag),
                    give_value(call, look_up(call, info, key, flag), length, value))
SHMEMLAB_MPI_ALWAYS(_Info_get_string,
                    (MPI_Info info, const char* key, int* capacity, char* value, int* flag),
                    give_string(call, look_up(call, info, key, flag),
                                output(call, capacity, "buflen"), value))
SHMEMLAB_MPI_ALWAYS(_Info_get_valuelen, (MPI_Info info, const char* key, int* length, int* flag),
                    give_length(look_up(call, info, key, flag), output(call, length, "valuelen")))
SHMEMLAB_MPI_ALWAYS(_Info_get_nkeys, (MPI_Info info, int* count),
                    output(call, count, "nkeys") = static_cast<int>(info_of(call, info).size()))
SHMEMLAB_MPI_ALWAYS(_Info_get_nthkey, (MPI_Info info, int position, char* key),
                    give_key(call, info_of(call, info), position, key))

}  // namespace shmemlab::sim::mpi
