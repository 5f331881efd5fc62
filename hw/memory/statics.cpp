#include "hw/memory/statics.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <span>
#include <string_view>

#include "hw/memory/imports.hpp"
#include "hw/process/node.hpp"
#include "src/settings/settings.hpp"
#include "src/support/bits.hpp"

namespace shmemlab::hw {
namespace {

std::vector<StaticData>& all_data() {
  static auto& all = *new std::vector<StaticData>;
  return all;
}

/// By words, past the sanitizers, which guard the gaps between variables. It leaves zeros alone, so
/// that untouched pages stay so.
[[gnu::no_sanitize_address]] void copy_nonzero(std::byte* to, const std::byte* from,
                                               std::size_t bytes) {
  auto* dest = reinterpret_cast<volatile std::uint64_t*>(to);
  const auto* source = reinterpret_cast<const std::uint64_t*>(from);
  for (std::size_t word = 0; word < bytes / sizeof *source; ++word) {
    if (source[word] != 0) dest[word] = source[word];
  }
}

ino_t inode_of(int descriptor) {
  struct stat status{};
  return fstat(descriptor, &status) == 0 ? status.st_ino : 0;
}

/// A forked child may close all its descriptors, and then open other files under their numbers.
bool has_lost_file(const StaticData& data) {
  return data.file && inode_of(data.file->descriptor()) != data.inode;
}

void share(std::uintptr_t begin, std::uintptr_t end) {
  StaticData data{reinterpret_cast<std::byte*>(begin), end - begin};
  data.file = std::make_shared<SharedFile>(data.bytes, 1, "global variables");
  data.inode = inode_of(data.file->descriptor());
  copy_nonzero(data.file->base(), data.base, data.bytes);
  if (mmap(data.base, data.bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
           data.file->descriptor(), 0) != MAP_FAILED) {
    all_data().push_back(data);
  }
}

void add_module(const LoadedObject& module) {
  const std::span<std::byte> relro = module.memory_of_type(PT_GNU_RELRO);
  const std::size_t page = page_size();
  for (const ElfW(Phdr) & header : module.headers()) {
    if (header.p_type != PT_LOAD) continue;
    std::byte* begin = module.memory(header).data();
    std::byte* end = begin + header.p_memsz;
    std::byte* variables = (header.p_flags & PF_W) != 0 ? begin : end;
    if (overlap(begin, header.p_memsz, relro.data(), 1))
      variables = std::min(end, relro.data() + relro.size());
    if (variables != begin)
      all_data().push_back({begin, static_cast<std::size_t>(variables - begin)});
    if (variables != end)
      share(align_down(address_of(variables), page), align_up(address_of(end), page));
  }
}

// A forked child must not share its parent's variables. They are copied before the fork, so that
// the child gets them as they were.
thread_local std::vector<void*> copies_for_child;

void copy_for_child() {
  for (const StaticData& data : all_data()) {
    if (!data.file) continue;
    void* copy =
        mmap(nullptr, data.bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    copies_for_child.push_back(copy);
    if (copy == MAP_FAILED) continue;
    const int file = data.file->descriptor();
    if (has_lost_file(data)) {
      copy_nonzero(byte_at(copy, 0), data.base, data.bytes);
      continue;
    }
    for (off_t end = 0, begin = 0; (begin = lseek(file, end, SEEK_DATA)) >= 0;) {
      end = lseek(file, begin, SEEK_HOLE);
      copy_nonzero(byte_at(copy, 0) + begin, data.file->base() + begin,
                   static_cast<std::size_t>(end - begin));
    }
  }
}

/// Not by mremap(): UCX, which MPI may load, replaces that with one that loses the new address.
bool move_pages(void* from, void* to, std::size_t bytes) {
  return syscall(SYS_mremap, from, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, to) != -1;
}

template <bool in_child>
void finish_fork() {
  auto copy = copies_for_child.begin();
  for (StaticData& data : all_data()) {
    if (!data.file) continue;
    if (!in_child) {
      munmap(*copy, data.bytes);
    } else if (!move_pages(*copy, data.base, data.bytes)) {
      constexpr std::string_view text =
          "shmemlab: error: no memory is left for a forked child's variables\n";
      [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, text.data(), text.size());
      _exit(usage_exit_status);
    }
    ++copy;
  }
  copies_for_child.clear();
  if (!in_child) return;
  const std::vector<StaticData> of_parent = std::exchange(all_data(), {});
  // Destroying these would close descriptors that are the program's by now.
  static auto& abandoned = *new std::vector<StaticData>;
  std::ranges::copy_if(of_parent, std::back_inserter(abandoned), has_lost_file);
  // Outside a job, the child may become a PE, and only now is it sure to have no other thread.
  if (Node::current != nullptr) return;
  for (const StaticData& data : of_parent) {
    data.file ? share(address_of(data.base), address_of(data.base) + data.bytes)
              : all_data().push_back(data);
  }
}

/// No thread can be using these modules yet, so no store is lost between the copy and the mapping.
[[gnu::constructor]] void share_static_data() {
  for (const LoadedObject& module : LoadedObject::all()) {
    if (links_library(module)) add_module(module);
  }
  pthread_atfork(copy_for_child, finish_fork<false>, finish_fork<true>);
}

}  // namespace

const std::vector<StaticData>& static_data() {
  static constinit const std::vector<StaticData> none;
  return std::ranges::any_of(all_data(), has_lost_file) ? none : all_data();
}

}  // namespace shmemlab::hw
