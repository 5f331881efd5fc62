#include "tools/trace/timeline.hpp"

#include <zlib.h>

#include <algorithm>
#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <numeric>

#include "tools/trace/classify.hpp"
#include "tools/trace/text.hpp"

namespace shmemlab::trace::inspect {
namespace {

/// Deflates, since browsers can undo that by themselves, and writes base64.
class Packer {
 public:
  explicit Packer(tools::Sink& sink) : sink_(sink) {
    if (deflateInit(&stream_, Z_BEST_SPEED) != Z_OK) throw std::bad_alloc();
  }
  ~Packer() { deflateEnd(&stream_); }
  Packer(const Packer&) = delete;
  Packer& operator=(const Packer&) = delete;

  void add(std::uint64_t number) {
    for (; number >= 0x80U; number >>= 7U) plain_ += static_cast<char>(number | 0x80U);
    plain_ += static_cast<char>(number);
  }
  void add(std::string_view text) {
    add(text.size());
    plain_ += text;
    if (plain_.size() >= 64 * kib) pack(Z_NO_FLUSH);
  }
  void finish() {
    pack(Z_FINISH);
    const std::size_t padding = (3 - packed_.size()) % 3;
    write_base64(packed_.size());
    sink_.text.append(padding, '=');
  }

 private:
  /// Moves the first bytes of `packed_` to the sink.
  void write_base64(std::size_t bytes) {
    using namespace boost::archive::iterators;
    using Digits = base64_from_binary<transform_width<const char*, 6, 8>>;
    std::copy(Digits(packed_.data()), Digits(packed_.data() + bytes),
              std::back_inserter(sink_.text));
    packed_.erase(0, bytes);
  }
  void pack(int flush) {
    std::array<Bytef, 16 * kib> block{};
    stream_.next_in = reinterpret_cast<Bytef*>(plain_.data());
    stream_.avail_in = static_cast<uInt>(plain_.size());
    do {
      stream_.next_out = block.data();
      stream_.avail_out = block.size();
      deflate(&stream_, flush);
      packed_.append(block.data(), stream_.next_out);
    } while (stream_.avail_out == 0);
    plain_.clear();
    write_base64(packed_.size() / 3 * 3);
    sink_.drain();
  }

  tools::Sink& sink_;
  z_stream stream_{};
  std::string plain_;
  std::string packed_;  ///< Base64 takes three bytes at a time.
};

/// Keeps the calls in which a PE is at evenly spaced steps, so that the picture stays true.
class Sampler {
 public:
  Sampler(const Summary& summary, std::uint64_t samples) : next_steps_(summary.pes.size()) {
    const auto callers = static_cast<std::uint64_t>(
        std::ranges::count_if(summary.pes, [](const PeTally& pe) { return pe.calls != 0; }));
    spacing_ = (summary.length().order / std::max(samples / std::max(callers, 1UL), 1UL)) + 1;
  }

  bool keeps(const Event& event) {
    if (!event.ended) return true;
    std::uint64_t& next = next_steps_[static_cast<std::size_t>(event.actor.pe)];
    if (event.ended->order < next) return false;
    next = ((event.ended->order / spacing_) + 1) * spacing_;
    return true;
  }

 private:
  std::uint64_t spacing_;
  std::vector<std::uint64_t> next_steps_;
};

std::string details_of(const Catalog& catalog, const Event& event) {
  std::string details = event.actor == Actor{event.actor.pe} ? "" : name_of(event.actor);
  details += '|';
  for (const auto fields_of : {arguments_of, results_of}) {
    for (const Field& field : fields_of(catalog, event))
      details.append(" ").append(field.name).append("=").append(field.text);
  }
  return printable(details);
}

void pack_call(Packer& packer, const Event& event, const std::optional<Moment>& arrival) {
  const auto add_span = [&](Moment last) {
    const Span span = span_between(event.begun, last);
    packer.add(span.time);
    packer.add(span.steps);
  };
  packer.add(event.site);
  packer.add((event.ended ? 1U : 0U) | (arrival ? 2U : 0U) |
             (arrival && event.delivered ? 4U : 0U) | (event.is_one_sided() ? 8U : 0U));
  if (event.ended) add_span(*event.ended);
  if (arrival) add_span(*arrival);
  if (event.is_one_sided()) packer.add(static_cast<std::uint64_t>(event.request.peer));
}

}  // namespace

Timeline::Timeline(const Summary& summary, tools::Sink& sink) {
  constexpr std::uint64_t third = most_timeline_calls / 3;
  Sampler sampler(summary, third);
  Packer packer(sink);
  Pass pass(summary.trace, "drawing");
  Edge last;
  for (std::uint64_t index = 0; const Event* event = pass.next(); ++index) {
    const Edge here{event->number, event->begun};
    if (summary.calls > most_timeline_calls && index >= third && index + third < summary.calls) {
      sampled = {sampled ? sampled->front() : here, here};
      // The page leads to each site's longest call, and to those of races.
      if (!sampler.keeps(*event) && summary.sites[event->site].longest_event != event->number &&
          !summary.races.refers_to(event->number))
        continue;
    }
    const std::uint32_t track = tracks.place(*event);
    calls_by_track.resize(tracks.all.size());
    ++calls_by_track[track];
    const Span since_last = span_between(last.begun, here.begun);
    for (const std::uint64_t number :
         {std::uint64_t{track}, here.event - last.event, since_last.time, since_last.steps})
      packer.add(number);
    pack_call(packer, *event, arrival_of(*event, summary.trace.description()));
    packer.add(details_of(pass.catalog(), *event));
    last = here;
  }
  packer.finish();
}

void Timeline::describe(Json& json) const {
  constexpr std::array<std::string_view, 3> roles{"host", "streams", "blocks"};
  std::vector<std::uint32_t> order(tracks.all.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::uint32_t track) { return tracks.all[track]; });
  json["lanes"].array([&] {
    for (const std::uint32_t number : order) {
      const Track& track = tracks.all[number];
      json.object([&] {
        json["id"].add(number);
        json["pe"].add(track.pe);
        json["role"].add(roles.at(static_cast<std::size_t>(track.role)));
        json["owner"].add(Track{track.pe, track.role, track.owner}.name());
        json["name"].add(track.name());
        json["calls"].add(calls_by_track[number]);
        if (track.is_overflow()) json["overflow"].add(true);
      });
    }
  });
  if (!sampled) return;
  json["sampled"].array([&] {
    for (const Edge& edge : *sampled)
      json.add(std::vector{reading_of(Clock::time, edge.begun), edge.begun.order});
  });
}

}  // namespace shmemlab::trace::inspect
