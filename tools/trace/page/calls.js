// The calls that timeline.cpp packed. Each property is a column, in which a lane's calls stand
// together in the order of their beginnings. Those of moments come once for each clock.

const RETURNED = 1;
const ARRIVES = 2;
const DELIVERED = 4;
const HAS_PEER = 8;

async function inflate(base64) {
  const letters = atob(base64);
  const packed = new Uint8Array(letters.length);
  for (let at = 0; at < letters.length; ++at) packed[at] = letters.charCodeAt(at);
  const stream = new DecompressionStream("deflate");
  const writer = stream.writable.getWriter();
  writer.write(packed).then(() => writer.close());
  const parts = [];
  const reader = stream.readable.getReader();
  for (let part; !(part = await reader.read()).done;) parts.push(part.value);
  const bytes = new Uint8Array(parts.reduce((sum, part) => sum + part.length, 0));
  parts.reduce((at, part) => (bytes.set(part, at), at + part.length), 0);
  return bytes;
}

/** The first index from `low` at which `isPast` holds, as it must for all later ones, or `high`. */
function firstWhere(low, high, isPast) {
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isPast(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

class Calls {
  constructor(bytes) {
    this.bytes = bytes;
    this.count = 0;
    for (const lane of run.lanes) {
      lane.start = this.count;
      lane.stop = this.count += lane.calls;
    }
    const column = (Type) => new Type(this.count);
    const moments = () => [column(Float64Array), column(Float64Array)];
    Object.assign(this, {
      number: column(Float64Array),
      site: column(Uint32Array),
      flags: column(Uint8Array),
      peer: column(Uint32Array),
      textAt: column(Uint32Array),
      textBytes: column(Uint32Array),
      begin: moments(),
      end: moments(),
      arrival: moments(),
    });
    this.beginAt([0, 0]);
    this.unpack();
  }

  /** Sets the stretch that can be shown. It starts late if a filter has dropped the first call. */
  beginAt(origin) {
    this.origin = origin;
    // Calls that never return go on past the end of the run, so that the last of them show too.
    this.horizon = run.length.map((length, clock) =>
      run.unfinished ? length + 0.12 * (length - origin[clock]) + 1 : length,
    );
  }

  unpack() {
    const { bytes, begin, end, arrival } = this;
    let at = 0;
    const next = () => {
      let value = 0;
      for (let weight = 1; ; weight *= 128) {
        const byte = bytes[at++];
        value += (byte & 127) * weight;
        if (!(byte & 128)) return value;
      }
    };
    const free = new Uint32Array(run.lanes.length);
    for (const lane of run.lanes) free[lane.id] = lane.start;
    for (let number = 0, time = 0, step = 0; at < bytes.length;) {
      const isFirst = number === 0;
      const call = free[next()]++;
      this.number[call] = number += next();
      begin[TIME][call] = time += next();
      begin[ORDER][call] = step += next();
      if (isFirst && number !== 1) this.beginAt([time, step]);
      this.site[call] = next();
      const flags = (this.flags[call] = next());
      end[TIME][call] = flags & RETURNED ? time + next() : this.horizon[TIME];
      end[ORDER][call] = flags & RETURNED ? step + next() : this.horizon[ORDER];
      if (flags & ARRIVES) {
        arrival[TIME][call] = time + next();
        arrival[ORDER][call] = step + next();
      }
      if (flags & HAS_PEER) this.peer[call] = next();
      this.textBytes[call] = next();
      this.textAt[call] = at;
      at += this.textBytes[call];
    }
  }

  /** An overflow lane's calls overlap, so only their beginnings are drawn. */
  endsOf(lane, clock) {
    return lane.overflow ? this.begin[clock] : this.end[clock];
  }

  /** The first of the lane's calls that touch the stretch, and the one after the last. */
  within(lane, clock, from, to) {
    const ends = this.endsOf(lane, clock);
    const first = firstWhere(lane.start, lane.stop, (call) => ends[call] >= from);
    return [first, firstWhere(first, lane.stop, (call) => this.begin[clock][call] > to)];
  }

  laneOf(call) {
    return run.lanes.find((lane) => call < lane.stop);
  }

  /** The call of an event, or null if the timeline lacks it. */
  ofEvent(number) {
    const call = this.number.indexOf(number);
    return call < 0 ? null : call;
  }

  /** Elements that tell all about a call. */
  describe(call, clock) {
    const start = this.textAt[call];
    const text = new TextDecoder().decode(this.bytes.subarray(start, start + this.textBytes[call]));
    const bar = text.indexOf("|");
    const begun = this.begin[clock][call];
    const flags = this.flags[call];
    const facts = [
      `Event ${this.number[call]}`,
      text.slice(0, bar) || `PE ${this.laneOf(call).pe}`,
      clock === TIME ? `begins at ${countText(begun)} ns` : `begins at step ${countText(begun)}`,
      flags & RETURNED
        ? `takes ${spanText(this.end[clock][call] - begun, clock)}`
        : "never returns",
    ];
    if (flags & DELIVERED)
      facts.push(`delivered after ${spanText(this.arrival[clock][call] - begun, clock)}`);
    return [
      element("b", siteText(run.sites[this.site[call]])),
      element("div", facts.join(" · ")),
      element("code", text.slice(bar + 1)),
    ];
  }
}
