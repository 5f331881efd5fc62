#include "src/trace/input.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "src/settings/settings.hpp"

namespace shmemlab::trace {

Salvage chosen_salvage() { return Salvage{settings::salvage.value() != 0}; }

Input::Input(const std::string& path, Salvage salvage)
    : path_(path), salvage_(salvage), file_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  struct stat status{};
  if (!file_ || fstat(file_.get(), &status) != 0)
    refuse(fmt::format("cannot be read: {}", std::strerror(errno)));
  if (!S_ISREG(status.st_mode)) refuse("is not a regular file");
  file_bytes_ = static_cast<std::uint64_t>(status.st_size);
  unpacker_ = {ZSTD_createDCtx(), ZSTD_freeDCtx};
  check_header();
  streams_.resize(header_.streams);
  scan_chunks();
  if (notes_.description.pes == 0) {
    refuse(damage_.empty() ? "does not say what run it is of"
                           : damage_ + ", and nothing before that can be salvaged");
  }
  read_journals();
}

void Input::refuse(std::string_view why) const {
  throw UsageError(fmt::format("'{}' {}", path_, why));
}

void Input::note_damage(std::uint64_t offset, std::string_view what) const {
  const std::string damage = offset >= file_bytes_
                                 ? fmt::format("is cut short at byte {}: {}", file_bytes_, what)
                                 : fmt::format("is damaged at byte {}: {}", offset, what);
  if (salvage_ == Salvage::no) refuse(damage + "; --salvage reads the part before that");
  if (damage_.empty()) damage_ = damage;
}

bool Input::read_at(std::uint64_t offset, void* into, std::size_t bytes) const {
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t got =
        pread(file_.get(), byte_at(into, done), bytes - done, static_cast<off_t>(offset + done));
    if (got == 0) return false;
    if (got < 0 && errno != EINTR)
      refuse(fmt::format("cannot be read at byte {}: {}", offset + done, std::strerror(errno)));
    done += got > 0 ? static_cast<std::size_t>(got) : 0;
  }
  return true;
}

bool Input::read_run(std::uint64_t position, void* into, std::size_t bytes) const {
  bool complete = true;
  header_.for_each_part(position, bytes, [&](auto offset, auto from, auto length) {
    complete = complete && read_at(offset, byte_at(into, from), length);
  });
  return complete;
}

void Input::check_header() {
  constexpr std::size_t name_bytes = 8;
  header_.mark = {};
  const std::size_t present = at_most(file_bytes_, sizeof header_);
  read_at(0, &header_, present);
  if (present == 0) refuse("is empty: it is cut short at byte 0, or is not a trace");
  if (std::memcmp(header_.mark.data(), magic.data(), at_most(present, name_bytes)) != 0)
    refuse("is not a trace: it lacks the mark at byte 0");
  if (present < sizeof header_)
    refuse(fmt::format("is cut short at byte {}, inside its header", present));
  if (header_.mark != magic)
    refuse("is damaged at byte 8: its line endings have changed; copy it as a binary file");
  if (header_.version > format_version) {
    refuse(
        fmt::format("has format version {} (at byte 12), and this release reads up to {}; it "
                    "needs a newer shmemlab",
                    header_.version, format_version));
  }
  const bool plausible = header_.version != 0 && header_.streams - 1 < max_streams &&
                         header_.open_streams <= header_.streams &&
                         header_.journal_bytes >= sizeof(JournalHeader) &&
                         header_.journal_bytes <= max_journal_bytes &&
                         header_.length >= sizeof header_ && header_.length < INT64_MAX / 2;
  if (header_.own_checksum != header_.proper_checksum() || !plausible)
    refuse(fmt::format("is damaged in its header, at bytes 0 to {}", sizeof header_ - 1));
}

void Input::scan_chunks() {
  const auto cut = [&] {
    note_damage(file_bytes_, fmt::format("it should have {} bytes", header_.file_bytes()));
  };
  std::uint64_t count = 0;
  for (std::uint64_t position = sizeof header_; position != header_.length;) {
    const auto bad = [&](std::string_view what) {
      note_damage(header_.offset_of(position), fmt::format("chunk {} {}", count, what));
    };
    ++count;
    ChunkHeader chunk;
    if (!read_run(position, &chunk, sizeof chunk)) return cut();
    const std::uint64_t end = position + sizeof chunk + chunk.stored_bytes;
    if (end > header_.length || chunk.stored_bytes > max_chunk_bytes)
      return bad("has an impossible length");
    stored_.resize(chunk.stored_bytes);
    if (!read_run(position + sizeof chunk, stored_.data(), stored_.size())) return cut();
    if (chunk.own_checksum != chunk.proper_checksum(position, stored_))
      return bad("does not match its checksum");
    if (chunk.content == ChunkHeader::Content::note) {
      if (!notes_.add({reinterpret_cast<const char*>(stored_.data()), stored_.size()}))
        return bad("is a note that makes no sense");
    } else if (chunk.content != ChunkHeader::Content::records || chunk.stream >= streams_.size() ||
               chunk.packing != ChunkHeader::Packing::zstd ||
               chunk.plain_bytes > header_.journal_bytes) {
      return bad("is of no known kind");
    } else {
      streams_[chunk.stream].parts.push_back({position, chunk});
      streams_[chunk.stream].bytes += chunk.plain_bytes;
      record_bytes_ += chunk.plain_bytes;
    }
    position = end;
  }
  if (header_.open_streams == 0 && file_bytes_ > header_.file_bytes())
    note_damage(header_.file_bytes(), "the trace ends there, but the file goes on");
}

// The journals of a closed file are zero, or gone.
void Input::read_journals() {
  const bool closed = header_.open_streams == 0;
  if (!damage_.empty() || (closed && header_.length <= FileHeader::journals_offset)) return;
  std::vector<std::byte> journal(header_.journal_bytes);
  for (std::uint32_t number = 0; number < header_.streams; ++number) {
    const std::uint64_t offset = header_.journal_offset(number);
    if (!read_at(offset, journal.data(), journal.size())) {
      if (!closed && has_moved_on()) return;
      return note_damage(file_bytes_, "the last calls of a run that was killed are missing");
    }
    if (closed) {
      const auto wrong =
          std::ranges::find_if(journal, [](std::byte b) { return b != std::byte{}; });
      if (wrong == journal.end()) continue;
      return note_damage(offset + static_cast<std::size_t>(wrong - journal.begin()),
                         "it should be zero");
    }
    if (!adopt_journal(streams_[number], journal) && !has_moved_on())
      note_damage(offset, "the last calls of a run that was killed do not match their checksum");
  }
}

bool Input::adopt_journal(Stream& stream, std::span<const std::byte> journal) {
  JournalHeader head;
  std::memcpy(&head, journal.data(), sizeof head);
  if (head.seal == 0) return true;
  if (head.position != stream.bytes) {
    // It is stale if a chunk holds its records.
    std::uint64_t start = 0;
    return std::ranges::any_of(stream.parts, [&](const Part& part) {
      return std::exchange(start, start + part.chunk.plain_bytes) == head.position;
    });
  }
  const std::size_t length = head.seal % (std::size_t{1} << JournalHeader::length_bits);
  const auto records = journal.subspan(sizeof head);
  if (length > records.size() ||
      head.seal != JournalHeader::seal_of(sum_of({records.data(), length}), length))
    return false;
  stream.journal.assign(records.data(), records.data() + length);
  record_bytes_ += length;
  return true;
}

bool Input::has_moved_on() const {
  FileHeader now;
  return read_at(0, &now, sizeof now) && now.own_checksum != header_.own_checksum;
}

bool Input::read_part(std::size_t stream, std::size_t part, std::vector<std::byte>& bytes) const {
  const Stream& source = streams_[stream];
  if (part >= source.parts.size()) {
    bytes = source.journal;
    return part == source.parts.size();
  }
  const auto& [position, chunk] = source.parts[part];
  stored_.resize(chunk.stored_bytes);
  bytes.resize(chunk.plain_bytes);
  if (read_run(position + sizeof chunk, stored_.data(), stored_.size()) &&
      ZSTD_decompressDCtx(unpacker_.get(), bytes.data(), bytes.size(), stored_.data(),
                          stored_.size()) == bytes.size())
    return true;
  reject_part(stream, part, "a chunk cannot be unpacked");
  return false;
}

void Input::reject_part(std::size_t stream, std::size_t part, std::string_view what) const {
  const std::vector<Part>& parts = streams_[stream].parts;
  const bool in_journal = part >= parts.size() && (header_.open_streams != 0 || parts.empty());
  note_damage(in_journal ? header_.journal_offset(static_cast<std::uint32_t>(stream))
                         : header_.offset_of(parts[at_most(part, parts.size() - 1)].position),
              what);
}

std::vector<Finding> Input::warnings() const {
  std::vector<Finding> warnings;
  const auto add = [&](std::string_view what) {
    warnings.push_back({Finding::Kind::warning, fmt::format("'{}' {}\n", path_, what)});
  };
  if (!damage_.empty()) {
    add(damage_ + "; only the part before that is read");
  } else if (!whole() && !notes_.status) {
    add("ends where its run was killed, or the run is still going");
  }
  if (notes_.lost_calls != 0) {
    add(fmt::format("lacks {} calls of kernels, which did not fit in the GPU's buffer ({})",
                    notes_.lost_calls, settings::trace_buffer.name));
  }
  return warnings;
}

}  // namespace shmemlab::trace
