// The timeline's rows. A row shows one lane, or several on top of each other.

/** From coarse to fine, the member of a lane that names its row among those of its PE. */
const ROW_NAMES = ["role", "owner", "name"];

class Rows {
  /** Gives each lane its `row`. */
  constructor(detail) {
    this.all = [];
    this.firstOfPe = new Map();
    for (const lane of run.lanes) {
      const name = lane[ROW_NAMES[detail]];
      const last = this.all.at(-1);
      if (last?.pe !== lane.pe) this.firstOfPe.set(lane.pe, this.all.length);
      if (last?.pe !== lane.pe || last.name !== name)
        this.all.push({ pe: lane.pe, name, lanes: [] });
      this.all.at(-1).lanes.push(lane);
      lane.row = this.all.length - 1;
    }
    this.count = this.all.length;
    this.needNames = this.count > this.firstOfPe.size;
  }

  /** The PE's first row and the one after its last, or null if it has none. */
  ofPe(pe) {
    const first = this.firstOfPe.get(pe);
    if (first === undefined) return null;
    let stop = first;
    while (this.all[stop]?.pe === pe) ++stop;
    return [first, stop];
  }
}
