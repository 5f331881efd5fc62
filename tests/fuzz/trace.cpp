// A libFuzzer target for the trace reader and the commands that use it. Its inputs are trace files,
// so `shmemlab trace` repeats a failure. Most mutations keep the checksums right, as a faulty
// writer would, since otherwise none would get past them.

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include <algorithm>
#include <cstring>
#include <random>

#include "src/settings/settings.hpp"
#include "src/trace/input.hpp"
#include "tools/common/sink.hpp"
#include "tools/trace/commands.hpp"
#include "tools/trace/export/export.hpp"
#include "tools/trace/path/report.hpp"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

namespace shmemlab::trace {
namespace {

using Bytes = std::vector<std::uint8_t>;

struct Chunk {
  ChunkHeader header;
  Bytes plain;
};

struct Parts {
  FileHeader header;
  std::vector<Chunk> chunks;
};

Parts taken_apart(std::span<const std::uint8_t> file) {
  Parts parts;
  const auto take = [&](auto& header) {
    if (file.size() < sizeof header) return false;
    std::memcpy(&header, file.data(), sizeof header);
    file = file.subspan(sizeof header);
    return true;
  };
  take(parts.header);
  for (ChunkHeader header; take(header) && header.stored_bytes <= file.size();) {
    Bytes plain(max_journal_bytes);
    const std::size_t bytes =
        ZSTD_decompress(plain.data(), plain.size(), file.data(), header.stored_bytes);
    const bool is_packed = ZSTD_isError(bytes) == 0;
    const std::uint8_t* first = is_packed ? plain.data() : file.data();
    parts.chunks.push_back({header, {first, first + (is_packed ? bytes : header.stored_bytes)}});
    file = file.subspan(header.stored_bytes);
  }
  return parts;
}

Bytes put_together(Parts parts) {
  Bytes file(sizeof(FileHeader));
  for (auto& [header, plain] : parts.chunks) {
    Bytes stored = plain;
    if (header.packing == ChunkHeader::Packing::zstd) {
      stored.resize(ZSTD_compressBound(plain.size()));
      stored.resize(ZSTD_compress(stored.data(), stored.size(), plain.data(), plain.size(), 1));
    }
    header.stored_bytes = static_cast<std::uint32_t>(stored.size());
    header.own_checksum = header.proper_checksum(file.size(), std::as_bytes(std::span(stored)));
    const auto* first = reinterpret_cast<const std::uint8_t*>(&header);
    file.insert(file.end(), first, first + sizeof header);
    file.insert(file.end(), stored.begin(), stored.end());
  }
  parts.header.length = file.size();
  parts.header.own_checksum = parts.header.proper_checksum();
  std::memcpy(file.data(), &parts.header, sizeof parts.header);
  return file;
}

void mutate_in_place(auto& header) {
  LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(&header), sizeof header, sizeof header);
}

void mutate(Parts& parts, std::minstd_rand& random) {
  std::vector<Chunk>& chunks = parts.chunks;
  const std::size_t choice = random() % 16;
  if (choice == 0 || chunks.empty()) return mutate_in_place(parts.header);
  // Most of what a reader does is for records.
  auto chunk = chunks.begin() + static_cast<std::ptrdiff_t>(random() % chunks.size());
  if (choice >= 8)
    chunk = std::ranges::max_element(chunks, {}, [](Chunk& each) { return each.plain.size(); });
  if (choice == 1) return mutate_in_place(chunk->header);
  if (choice == 2) return void(chunks.erase(chunk));
  if (choice == 3) {
    chunks.push_back(*chunk);
    chunks.back().header.stream = parts.header.streams++;
    return;
  }
  Bytes& plain = chunk->plain;
  const std::size_t size = plain.size();
  plain.resize(size + 64);
  plain.resize(LLVMFuzzerMutate(plain.data(), size, plain.size()));
  chunk->header.plain_bytes = static_cast<std::uint32_t>(plain.size());
}

/// Each must work, or refuse the file by name.
void run_commands(const std::string& path, std::uint64_t dice) try {
  const auto roll = [&](unsigned sides) { return (dice = scramble(dice + 1)) % sides; };
  inspect::Options options{.file = path,
                           .other_file = path,
                           .salvage = roll(4) != 0,
                           .json = roll(2) == 0,
                           .output = "/dev/null",
                           .format = "perfetto"};
  if (roll(2) == 0) options.clock = "time";
  if (roll(8) == 0) options.filter = {.peers = {"0"}, .places = {"*"}, .objects = {"*"}};
  inspect::dump(options);
  constexpr std::array others{inspect::stats, inspect::diff, inspect::export_trace,
                              inspect::report};
  if (others.at(roll(others.size()))(options) != 0) std::abort();
  if (roll(2) == 0) inspect::critical_path(options);
#ifdef SHMEMLAB_HAS_OTF2
  // It makes files for each PE.
  if (roll(16) != 0 || Input(path, Salvage::yes).description().pes > 16) return;
  const tools::StagingFolder folder(std::filesystem::temp_directory_path() / "otf2");
  options.format = "otf2";
  options.output = folder.folder();
  inspect::export_trace(options);
#endif
} catch (const UsageError& error) {
  if (std::strstr(error.what(), path.c_str()) == nullptr) throw;
}

}  // namespace
}  // namespace shmemlab::trace

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t most, unsigned seed) {
  using namespace shmemlab::trace;
  std::minstd_rand random(seed);
  if (random() % 16 == 0) return LLVMFuzzerMutate(data, size, most);
  Parts parts = taken_apart({data, size});
  mutate(parts, random);
  const Bytes file = put_together(std::move(parts));
  if (file.size() > most) return size;
  std::memcpy(data, file.data(), file.size());
  return file.size();
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const int file = memfd_create("trace", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, data, size, 0) != static_cast<ssize_t>(size))
    std::abort();
  shmemlab::trace::run_commands(fmt::format("/proc/self/fd/{}", file),
                                shmemlab::trace::checksum(data, size));
  return 0;
}
