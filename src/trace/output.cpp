#include "src/trace/output.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "src/settings/output_file.hpp"
#include "src/settings/settings.hpp"

namespace shmemlab::trace {
namespace {

[[noreturn]] void fail_to_write(const std::string& path, std::string_view cause) {
  throw UsageError(fmt::format("cannot write the trace '{}': {}", path, cause));
}

bool write_at(int file, const void* data, std::size_t bytes, std::uint64_t offset) {
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t written =
        pwrite(file, byte_at(data, done), bytes - done, static_cast<off_t>(offset + done));
    if (written < 0 && errno != EINTR) return false;
    done += written > 0 ? static_cast<std::size_t>(written) : 0;
  }
  return true;
}

/// The program's own files keep the numbers that they would have had.
Descriptor out_of_the_way(Descriptor file) {
  constexpr int high_descriptor = 900;
  Descriptor moved(file ? fcntl(file.get(), F_DUPFD_CLOEXEC, high_descriptor) : -1);
  return std::move(moved ? moved : file);
}

/// On a full disk, a store to a journal that has no blocks would be a crash. Returns an error
/// number.
int allocate_journals(int file, const FileHeader& header) {
  return posix_fallocate(file, FileHeader::journals_offset,
                         static_cast<off_t>(header.journal_bytes * header.streams));
}

}  // namespace

/// While it lives, no other process writes, and the header is up to date.
class Output::Turn {
 public:
  explicit Turn(Output& output) : output_(output) {
    if (shared()) {
      taken = lock(F_WRLCK) && pread(output.file_.get(), &output.header_, sizeof(FileHeader), 0) ==
                                   static_cast<ssize_t>(sizeof(FileHeader));
    }
  }
  ~Turn() {
    if (shared()) static_cast<void>(lock(F_UNLCK));
    errno = earlier_error_;
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

  bool taken = true;

 private:
  [[nodiscard]] bool shared() const { return output_.header_.identity != 0; }
  [[nodiscard]] bool lock(short kind) const {
    flock range{.l_type = kind, .l_whence = SEEK_SET, .l_start = 0, .l_len = sizeof(FileHeader)};
    while (fcntl(output_.file_.get(), F_SETLKW, &range) != 0) {
      if (errno != EINTR) return false;
    }
    return true;
  }

  Output& output_;
  int earlier_error_ = errno;
};

void Output::create(const std::string& path, std::uint32_t streams, std::size_t journal_bytes,
                    std::uint64_t identity) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  check_output({path, OutputKind::trace});
  // Another run may still have the old one mapped.
  fs::remove(fs::canonical(path, ignored), ignored);
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (file < 0) fail_to_write(path, std::strerror(errno));
  FileHeader header{.streams = streams,
                    .open_streams = streams,
                    .journal_bytes = journal_bytes,
                    .identity = identity};
  header.own_checksum = header.proper_checksum();
  int error = allocate_journals(file, header);
  if (error == 0 && !write_at(file, &header, sizeof header, 0)) error = errno;
  close(file);
  if (error != 0) fail_to_write(path, std::strerror(error));
}

Output::Output(const std::string& path, std::uint64_t identity)
    : path_(path),
      file_(out_of_the_way(Descriptor(open(path.c_str(), O_RDWR | O_CLOEXEC)))),
      header_{.identity = identity} {
  if (!file_ && errno != ENOENT) fail();
  if (!file_ || pread(file_.get(), &header_, sizeof header_, 0) <= 0 ||
      header_.identity != identity)
    fail_to_write(path, "all PEs must see the same file under that name, and this one does not");
  if (!Turn(*this).taken) fail_to_write(path, "its file system has no locks");
  packer_ = {ZSTD_createCCtx(), ZSTD_freeCCtx};
  packed_.resize(ZSTD_compressBound(header_.journal_bytes));
}

void Output::fail() const { fail_to_write(path_, std::strerror(errno)); }

bool Output::write_header() {
  header_.own_checksum = header_.proper_checksum();
  return write_at(file_.get(), &header_, sizeof header_, 0);
}

// The header moves on last, so a writer that is killed halfway has added nothing.
bool Output::append(ChunkHeader chunk, std::span<const std::byte> stored) {
  chunk.stored_bytes = static_cast<std::uint32_t>(stored.size());
  chunk.own_checksum = chunk.proper_checksum(header_.length, stored);
  bool written = true;
  std::uint64_t position = header_.length;
  for (const auto run : {std::as_bytes(std::span<const ChunkHeader>(&chunk, 1)), stored}) {
    header_.for_each_part(position, run.size(), [&](auto offset, auto from, auto bytes) {
      written = written && write_at(file_.get(), run.data() + from, bytes, offset);
    });
    position += run.size();
  }
  if (written) header_.length = position;
  return written && write_header();
}

bool Output::append_note(std::string_view note) {
  return append({.content = ChunkHeader::Content::note,
                 .plain_bytes = static_cast<std::uint32_t>(note.size())},
                std::as_bytes(std::span(note)));
}

void Output::add_note(std::string_view note) {
  if (note.size() > max_chunk_bytes)
    fail_to_write(path_, "the command line and the settings take more than 1 MiB");
  const std::lock_guard lock(mutex_);
  const Turn turn(*this);
  if (!turn.taken || !append_note(note)) fail();
}

void Output::try_add_note(std::string_view note) noexcept {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock.owns_lock()) return;
  if (const Turn turn(*this); turn.taken) append_note(note);
}

void Output::add_records(std::uint32_t stream, std::span<const std::byte> records) {
  // The negative levels skip the entropy coding, which would cost more than the records do.
  constexpr int fastest_level = -3;
  const std::lock_guard lock(mutex_);
  const std::size_t bytes = ZSTD_compressCCtx(packer_.get(), packed_.data(), packed_.size(),
                                              records.data(), records.size(), fastest_level);
  if (ZSTD_isError(bytes) != 0) fail_to_write(path_, ZSTD_getErrorName(bytes));
  const Turn turn(*this);
  if (!turn.taken || !append({.packing = ChunkHeader::Packing::zstd,
                              .stream = stream,
                              .plain_bytes = static_cast<std::uint32_t>(records.size())},
                             std::span(packed_).first(bytes)))
    fail();
}

std::span<std::byte> Output::open_stream(std::uint32_t stream) {
  const std::uint64_t offset = header_.journal_offset(stream);
  const std::size_t before = offset % page_size();
  void* pages = mmap(nullptr, before + header_.journal_bytes, PROT_READ | PROT_WRITE, MAP_SHARED,
                     file_.get(), static_cast<off_t>(offset - before));
  if (pages == MAP_FAILED) fail();
  return {byte_at(pages, before), header_.journal_bytes};
}

std::span<std::byte> Output::reopen_stream(std::uint32_t stream) {
  const std::lock_guard lock(mutex_);
  const Turn turn(*this);
  if (!turn.taken) fail();
  if (header_.open_streams++ == 0) {
    if (const int error = allocate_journals(file_.get(), header_); error != 0)
      fail_to_write(path_, std::strerror(error));
  }
  if (!write_header()) fail();
  return open_stream(stream);
}

void Output::close_stream(std::span<std::byte> journal) {
  std::memset(journal.data(), 0, journal.size());
  const std::size_t before = address_of(journal.data()) % page_size();
  // Another machine's client of the file system may be the one that shortens the file.
  if (header_.identity != 0) msync(journal.data() - before, before + journal.size(), MS_SYNC);
  munmap(journal.data() - before, before + journal.size());
  const std::lock_guard lock(mutex_);
  const Turn turn(*this);
  if (!turn.taken) fail();
  if (--header_.open_streams == 0 &&
      ftruncate(file_.get(), static_cast<off_t>(header_.file_bytes())) != 0)
    fail();
  if (!write_header()) fail();
}

}  // namespace shmemlab::trace
