// A trace file that is being written, perhaps by several processes.
#pragma once

#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <memory>
#include "src/support/posix.hpp"
#include "src/trace/layout.hpp"

struct ZSTD_CCtx_s;

namespace shmemlab::trace {

/// Its functions throw UsageError, and leave `errno` alone. Any thread may call them.
class Output {
 public:
  /// Replaces any trace of this name. A trace that one process writes needs no identity.
  static void create(const std::string& path, std::uint32_t streams, std::size_t journal_bytes,
                     std::uint64_t identity = 0);

  explicit Output(const std::string& path, std::uint64_t identity = 0);

  void add_note(std::string_view note);
  /// For a signal handler: it allocates nothing, and gives up if the file is in use.
  void try_add_note(std::string_view note) noexcept;
  void add_records(std::uint32_t stream, std::span<const std::byte> records);

  /// It starts with a JournalHeader, and is zero at first.
  std::span<std::byte> open_stream(std::uint32_t stream);
  /// The journal must be empty. The last stream to be closed completes the file.
  void close_stream(std::span<std::byte> journal);
  /// As open_stream(), for one that has been closed.
  std::span<std::byte> reopen_stream(std::uint32_t stream);

 private:
  class Turn;

  /// Each returns false and sets `errno` if it fails.
  bool append(ChunkHeader chunk, std::span<const std::byte> stored);
  bool append_note(std::string_view note);
  bool write_header();
  [[noreturn]] void fail() const;

  std::string path_;
  Descriptor file_;
  FileHeader header_;
  std::mutex mutex_;
  std::shared_ptr<ZSTD_CCtx_s> packer_;
  std::vector<std::byte> packed_;
};

}  // namespace shmemlab::trace
