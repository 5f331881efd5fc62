#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <random>
#include <sstream>

#include "src/settings/settings.hpp"
#include "src/trace/reader.hpp"
#include "src/trace/validity.hpp"
#include "tests/support/programs.hpp"

namespace shmemlab::trace {
namespace {

constexpr int pes = 6;
constexpr std::size_t small_journal = 512;

/// All that a trace says of a call.
struct Written {
  Actor actor;
  std::string call;
  std::array<std::uint64_t, request_words> request{};
  std::vector<std::uint64_t> list;
  std::int64_t begun = 0;

  std::optional<std::int64_t> ended;
  std::optional<std::int64_t> delivered;
  std::uint64_t result = 0;
  std::uint64_t digest = 0;
  std::vector<std::uint64_t> results;

  [[nodiscard]] auto beginning() const { return std::tie(actor, call, request, list, begun); }
  friend bool operator==(const Written&, const Written&) = default;
};
using Calls = std::vector<Written>;

/// Writes random calls, which overlap and end in any order, and remembers them.
class RandomRun {
 public:
  RandomRun(std::uint64_t seed, std::uint32_t streams, std::size_t journal_bytes = small_journal)
      : random_(seed), output_(created(path, streams, journal_bytes)) {
    output_.add_note(note_of(Description{"1.0", "sim", pes, 7, {"./a b", ""}, {"A=1"}}));
    for (std::uint32_t stream = 0; stream < streams; ++stream) {
      encoders_.emplace_back(output_, stream);
      for (std::size_t site = 0; site < site_count; ++site)
        encoders_.back().add_site(site_at(site));
    }
  }

  RandomRun& go_on(std::size_t records) {
    for (; records != 0; --records) open_.empty() || below(5) < 2 ? begin() : conclude();
    return *this;
  }
  RandomRun& begin_calls(std::size_t count) {
    for (; count != 0; --count) begin();
    return *this;
  }
  /// Leaves a call open while `others` begin and end.
  void outlast(std::size_t others) {
    begin();
    const std::vector<Open> slow = std::exchange(open_, {});
    for (; others != 0; --others) {
      begin();
      while (!open_.empty()) conclude();
    }
    open_ = slow;
  }
  RandomRun& close() {
    for (Encoder& encoder : encoders_) encoder.close();
    return *this;
  }

  const std::string path = test::scratch_folder("format") / "run.trace";
  Calls calls;

 private:
  static constexpr std::size_t site_count = 4;
  struct Open {
    std::size_t index;
    std::size_t stream;
    std::uint64_t number;
    bool awaits_delivery;
  };

  static std::string created(const std::string& path, std::uint32_t streams,
                             std::size_t journal_bytes) {
    Output::create(path, streams, journal_bytes);
    return path;
  }
  static Site site_at(std::size_t index) {
    return {fmt::format("call{}", index), std::string(index * 40, '\xff'), "main"};
  }
  std::uint64_t below(std::uint64_t bound) { return random_() % bound; }
  /// Of any length.
  std::uint64_t word() { return below(4) == 0 ? 0 : random_() >> below(64); }
  std::vector<std::uint64_t> words(std::size_t count) {
    std::vector<std::uint64_t> list(count);
    for (std::uint64_t& each : list) each = word();
    return list;
  }
  // Records of several streams that have one time may come in either order.
  std::int64_t tick() {
    return time_ += static_cast<std::int64_t>((word() >> 24U) + (encoders_.size() > 1 ? 1 : 0));
  }

  void begin() {
    constexpr std::array kinds{Kind::put, Kind::get, Kind::atomic, Kind::quiet, Kind::broadcast};
    Request request{.kind = kinds.at(below(kinds.size())),
                    .type = Scalar::int64,
                    .digest = word(),
                    .peer = static_cast<std::int64_t>(below(pes)),
                    .dest = Spot{word()},
                    .operand = word(),
                    .bytes = word_bytes,
                    .dest_stride = word(),
                    .element_bytes = word_bytes};
    request.set(Flags::nbi, request.kind == Kind::get);
    std::vector<std::uint64_t> list = words(request.kind == Kind::quiet ? below(4) : 0);
    if (request.kind == Kind::put && below(8) == 0) {
      request.set(Flags::keeps_payload);
      request.blocks = 2 + below(small_journal / 4);  // It may span chunks.
      list = words(request.blocks);
    }
    const Actor actor{static_cast<int>(below(pes)), static_cast<Actor::Role>(below(3)),
                      static_cast<std::uint32_t>(word()), word()};
    const auto site = static_cast<std::uint32_t>(below(site_count));
    const std::size_t stream = below(encoders_.size());
    calls.push_back({actor, site_at(site).call, std::bit_cast<decltype(Written::request)>(request),
                     list, tick()});
    open_.push_back({calls.size() - 1, stream,
                     encoders_[stream].begin(time_, actor, site, request, list),
                     request.kind <= Kind::atomic && below(2) == 0});
  }

  void conclude() {
    Open& open = open_[below(open_.size())];
    Written& call = calls[open.index];
    const Outcome outcome{word(), word()};
    if (!call.delivered)
      std::tie(call.result, call.digest) = std::pair(outcome.result, outcome.digest);
    if (open.awaits_delivery && (call.ended || below(2) == 0)) {
      open.awaits_delivery = false;
      encoders_[open.stream].deliver(call.delivered.emplace(tick()), open.number, outcome);
    } else {
      call.results = words(below(3));
      encoders_[open.stream].end(call.ended.emplace(tick()), open.number, outcome, call.results,
                                 open.awaits_delivery);
    }
    if (!call.ended || open.awaits_delivery) return;
    open = open_.back();
    open_.pop_back();
  }

  std::mt19937_64 random_;
  Output output_;
  std::deque<Encoder> encoders_;
  std::vector<Open> open_;
  std::int64_t time_ = 0;
};

struct Reading {
  Calls calls;
  std::string refusal;
  std::string warnings;
};

Reading read_trace(const std::string& path, Salvage salvage = Salvage::no) try {
  const auto time_of = [](const std::optional<Moment>& moment) {
    return moment ? std::optional(moment->time) : std::nullopt;
  };
  const Input input(path, salvage);
  Reader reader(input);
  Calls calls;
  while (const Event* event = reader.next()) {
    calls.push_back({event->actor, reader.catalog().sites[event->site].call,
                     std::bit_cast<decltype(Written::request)>(event->request), event->list,
                     event->begun.time, time_of(event->ended), time_of(event->delivered),
                     event->outcome.result, event->outcome.digest, event->results});
  }
  std::string warnings;
  for (const Finding& warning : input.warnings()) warnings += warning.message;
  return {.calls = calls, .warnings = warnings};
} catch (const UsageError& error) {
  return {.refusal = error.what()};
}

std::string bytes_in(const std::string& path) {
  return (std::ostringstream() << std::ifstream(path, std::ios::binary).rdbuf()).str();
}

const std::string& file_of(const std::string& bytes) {
  static const std::string path = test::scratch_folder("format") / "changed.trace";
  std::filesystem::remove(path);  // File systems flush a file that is emptied and written again.
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

std::string flipped(std::string bytes, std::size_t offset) {
  bytes[offset] = static_cast<char>(bytes[offset] ^ (1 << (scramble(offset) % 8)));
  return bytes;
}

/// Checks that the file is refused with its name and a place no later than the damage, and that
/// salvage gives only what was written. Returns the number of calls that it gives.
std::size_t check_damaged(const std::string& bytes, std::size_t offset, const Calls& written) {
  const std::string& path = file_of(bytes);
  const std::string refusal = read_trace(path).refusal;
  INFO("at ", offset, ": ", refusal);
  REQUIRE(refusal.starts_with("'" + path + "' "));
  const std::size_t place = refusal.find_first_of("0123456789", refusal.find(" byte", path.size()));
  REQUIRE(place != std::string::npos);
  CHECK(std::stoul(refusal.substr(place)) <= offset);

  const Reading salvaged = read_trace(path, Salvage::yes);
  CHECK(salvaged.refusal.empty() != salvaged.warnings.empty());
  REQUIRE(salvaged.calls.size() <= written.size());
  CHECK(std::ranges::equal(salvaged.calls, std::span(written).first(salvaged.calls.size()), {},
                           &Written::beginning, &Written::beginning));
  return salvaged.calls.size();
}

TEST_CASE("a trace gives back what was written, from any number of streams") {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    RandomRun run(seed, 1 + (seed % 5), seed % 2 == 0 ? small_journal : max_journal_bytes);
    const Reading reading = read_trace(run.go_on(seed * seed / 4).close().path);
    INFO("seed ", seed, ": ", reading.refusal, reading.warnings);
    CHECK(reading.calls == run.calls);
    CHECK((reading.refusal + reading.warnings).empty());
  }
}

TEST_CASE("a call that outlasts the reader's window still comes with its end") {
  RandomRun run(1, 2, max_journal_bytes);
  run.go_on(20).outlast(10 * kib);
  const Reading reading = read_trace(run.go_on(200).close().path);
  CHECK(reading.calls == run.calls);
}

TEST_CASE("calls that outlast the reader's window in their thousands come with their ends") {
  for (const std::uint32_t streams : {1, 3}) {
    RandomRun run(streams, streams, max_journal_bytes);
    run.begin_calls(10 * kib).go_on(12 * kib).begin_calls(10 * kib).go_on(12 * kib);
    CHECK(read_trace(run.close().path).calls == run.calls);
  }
}

TEST_CASE("the trace of a run that is killed at any moment holds all of its calls") {
  for (const std::uint32_t streams : {1, 3}) {
    RandomRun run(streams, streams);
    for (int records = 0; records < 150; ++records) {
      const Reading reading = read_trace(run.go_on(1).path);
      REQUIRE_MESSAGE(reading.calls == run.calls, records, " records: ", reading.refusal);
      test::check_contains(reading.warnings, {"was killed"});
    }
  }
}

TEST_CASE("damage to any byte is found, and salvage gives the calls before it") {
  RandomRun run(2, 1);
  const std::string bytes = bytes_in(run.go_on(60).close().path);
  std::size_t saved = 0;
  for (std::size_t offset = 0; offset < bytes.size(); ++offset) {
    const std::size_t calls = check_damaged(flipped(bytes, offset), offset, run.calls);
    CHECK(calls >= std::exchange(saved, calls));
  }
  CHECK(saved > run.calls.size() / 2);
  CHECK(check_damaged(bytes + '\0', bytes.size(), run.calls) == run.calls.size());
}

TEST_CASE("a cut at any byte is found, and salvage gives the calls before it") {
  RandomRun run(3, 1);
  const std::string bytes = bytes_in(run.go_on(60).close().path);
  std::size_t saved = 0;
  for (std::size_t length = 0; length < bytes.size(); ++length) {
    const std::size_t calls = check_damaged(bytes.substr(0, length), length, run.calls);
    CHECK(calls >= std::exchange(saved, calls));
  }
  CHECK(saved > run.calls.size() / 2);
}

TEST_CASE("damage in and around the journals of a long trace is found") {
  RandomRun run(4, 1);
  const std::string bytes = bytes_in(run.go_on(9000).close().path);
  constexpr std::size_t start = FileHeader::journals_offset;
  constexpr std::size_t end = start + small_journal;
  REQUIRE(bytes.size() > end);
  CHECK(read_trace(run.path).calls == run.calls);
  for (const std::size_t offset : {start - 1, start, start + 8, start + 99, end - 1, end}) {
    check_damaged(flipped(bytes, offset), offset, run.calls);
    check_damaged(bytes.substr(0, offset), offset, run.calls);
  }
}

TEST_CASE("damage to the last calls of a run that was killed is found") {
  RandomRun run(5, 1);
  const std::string bytes = bytes_in(run.go_on(40).path);
  JournalHeader head;
  std::memcpy(&head, &bytes[FileHeader::journals_offset], sizeof head);
  const std::size_t length = head.seal % (std::size_t{1} << JournalHeader::length_bits);
  REQUIRE(head.position * length != 0);
  for (std::size_t index = 0; index < sizeof head + length; ++index) {
    const std::size_t offset = FileHeader::journals_offset + index;
    check_damaged(flipped(bytes, offset), offset, run.calls);
  }
}

TEST_CASE("chunks that change places are found") {
  RandomRun run(6, 1);
  std::string bytes = bytes_in(run.go_on(80).close().path);
  std::vector<std::size_t> starts{sizeof(FileHeader)};
  for (ChunkHeader chunk; starts.size() < 5;) {
    std::memcpy(&chunk, &bytes.at(starts.back()), sizeof chunk);
    starts.push_back(starts.back() + sizeof chunk + chunk.stored_bytes);
  }
  std::rotate(&bytes[starts[2]], &bytes[starts[3]], &bytes[starts[4]]);
  check_damaged(bytes, starts[2], run.calls);
}

TEST_CASE("a newer version is refused by its number, even for salvage") {
  RandomRun run(7, 1);
  std::string bytes = bytes_in(run.go_on(10).close().path);
  FileHeader header;
  std::memcpy(&header, bytes.data(), sizeof header);
  ++header.version;
  header.own_checksum = header.proper_checksum();
  std::memcpy(bytes.data(), &header, sizeof header);
  for (const Salvage salvage : {Salvage::no, Salvage::yes}) {
    test::check_contains(read_trace(file_of(bytes), salvage).refusal,
                         {"changed.trace", fmt::format("format version {}", format_version + 1),
                          fmt::format("reads up to {}", format_version)});
  }
}

TEST_CASE("a trace that was copied as text says so") {
  RandomRun run(8, 1);
  const std::string bytes = bytes_in(run.go_on(10).close().path);
  std::string with_returns;
  for (const char letter : bytes) with_returns += letter == '\n' ? "\r\n" : std::string{letter};
  std::string without = bytes;
  std::erase(without, '\r');
  for (const std::string& copy : {with_returns, without})
    test::check_contains(read_trace(file_of(copy)).refusal, {"line endings"});
}

TEST_CASE("a wait that is marked as abridged must have no list") {
  Request wait{.kind = Kind::wait, .type = Scalar::int64, .bytes = 8, .blocks = 1000};
  wait.set(Flags::abridged);
  CHECK(is_valid(wait, {}, 2));
  const std::array<std::uint64_t, 2> too_short{};
  CHECK_FALSE(is_valid(wait, too_short, 2));
}

TEST_CASE("a kind of note from a later release is passed over") {
  RandomRun run(9, 1);
  run.go_on(10).close();
  using namespace std::string_view_literals;
  Output(run.path).add_note("weather\0fine\0"sv);
  CHECK(read_trace(run.path).calls == run.calls);
  CHECK(Input(run.path).description().command == test::Words{"./a b", ""});
}

}  // namespace
}  // namespace shmemlab::trace
