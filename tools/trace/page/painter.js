// Draws one view of the calls. A view has a clock, a stretch `from` and `to` of it, its `rows`, the
// one at its `top`, a `rowHeight`, and a flag for each call if some are `marked`.

const MOST_BOXES = 12000; // More are blended into pixels.
const MOST_ARROWS = 1200;

class Painter {
  /** `box` is the part of the context that the lanes fill. */
  constructor(context, box, calls, view) {
    Object.assign(this, { context, box, calls, view });
    this.scale = box.width / (view.to - view.from);
    this.firstRow = Math.floor(view.top);
    const lastRow = Math.ceil(view.top + box.height / view.rowHeight);
    this.rows = view.rows.all.slice(this.firstRow, lastRow);
    this.ranges = this.rows.flatMap((row) =>
      row.lanes.map((lane) => [lane, ...calls.within(lane, view.clock, view.from, view.to)]),
    );
    this.count = this.ranges.reduce((sum, [, first, stop]) => sum + stop - first, 0);
  }

  x(reading) {
    return this.box.left + (reading - this.view.from) * this.scale;
  }

  y(row) {
    return this.box.top + (row - this.view.top) * this.view.rowHeight;
  }

  /** Each category's colour, and then each one faded. */
  colours() {
    const card = palette.rgb("card");
    const colours = run.categories.map((name) => palette.rgb(name));
    const faded = colours.map((rgb) =>
      rgb.map((part, at) => Math.round(0.3 * part + 0.7 * card[at])),
    );
    return [...colours, ...faded];
  }

  /** An index of colours(). */
  colourOf(call) {
    const { marked } = this.view;
    const { category } = run.sites[this.calls.site[call]];
    return !marked || marked[call] ? category : category + run.categories.length;
  }

  paintLanes({ arrows, selected }) {
    const { context, box } = this;
    context.save();
    context.beginPath();
    context.rect(box.left, box.top, box.width, box.height);
    context.clip();
    if (this.count > MOST_BOXES || this.view.rowHeight < 2) this.blendCalls();
    else this.paintBoxes();
    if (run.sampled) this.hatch(...run.sampled.map((edge) => this.x(edge[this.view.clock])));
    if (arrows) this.paintArrows();
    if (selected !== null) this.paintSelected(selected);
    context.restore();
  }

  /** The left edge and the width of a call, which is never too thin to see. */
  extentOf(lane, call) {
    const { clock } = this.view;
    const left = Math.max(this.x(this.calls.begin[clock][call]), this.box.left - 1);
    const right = Math.min(
      this.x(this.calls.endsOf(lane, clock)[call]),
      this.box.left + this.box.width + 1,
    );
    return [left, Math.max(right - left, 1.5)];
  }

  paintBoxes() {
    const { context, calls, view } = this;
    const colours = this.colours();
    const fills = colours.map((rgb) => `rgb(${rgb})`);
    const gap = view.rowHeight >= 6 ? Math.min(2, view.rowHeight / 10) : 0;
    const height = view.rowHeight - 2 * gap;
    const boxes = [];
    for (const [lane, first, stop] of this.ranges) {
      for (let call = first; call < stop; ++call)
        boxes.push([...this.extentOf(lane, call), this.y(lane.row) + gap, call]);
    }
    // Thin calls come last, so that others do not hide them.
    for (const [left, width, top, call] of boxes.sort((a, b) => b[1] - a[1])) {
      const colour = this.colourOf(call);
      context.fillStyle = fills[colour];
      context.fillRect(left, top, width > 4 ? width - 0.5 : width, height);
      if (width < 44 || height < 10) continue;
      const [red, green, blue] = colours[colour];
      context.fillStyle = 0.3 * red + 0.6 * green + 0.1 * blue > 140 ? "#1b2433" : "#fff";
      const name = run.sites[calls.site[call]].call.replace(/^(roc_?)?shmemx?_/, "");
      const label = calls.flags[call] & RETURNED ? name : `${name}, never returns`;
      const room = Math.floor((width - 8) / 6.4);
      context.fillText(
        label.length > room ? `${label.slice(0, room - 1)}…` : label,
        left + 4,
        top + height / 2 + 0.5,
        width - 8,
      );
    }
  }

  /**
   * Gives each pixel the mean colour of its calls, by the share of it that they cover. A line of
   * pixels is kept as differences, so that a long call costs no more than a short one.
   */
  blendCalls() {
    const { calls, view, box } = this;
    const width = Math.max(1, Math.round(box.width * devicePixelRatio));
    const height = Math.round(box.height * devicePixelRatio);
    const image = new ImageData(width, height);
    const colours = Float64Array.from(this.colours().flat());
    const line = new Float64Array(4 * (width + 2));
    const scale = width / (view.to - view.from);
    const addEdge = (x, colour, sign) => {
      const pixel = Math.floor(x);
      const after = sign * (x - pixel);
      for (let part = 0, at = 4 * pixel; part < 4; ++part, ++at) {
        const value = part < 3 ? colours[colour + part] : 1;
        line[at] += (sign - after) * value;
        line[at + 4] += after * value;
      }
    };
    const pixelOf = (row) => Math.round((this.y(row) - box.top) * devicePixelRatio);
    const begins = calls.begin[view.clock];
    let rows = 0;
    let done = pixelOf(this.firstRow);
    this.ranges.forEach(([lane, first, stop], index) => {
      const ends = calls.endsOf(lane, view.clock);
      // A call of no length must count for something, but not outweigh the others.
      const least = clamp((0.05 * width) / (stop - first), 2e-4, 0.05);
      for (let call = first; call < stop; ++call) {
        const left = clamp((begins[call] - view.from) * scale, 0, width - 0.5);
        const right = clamp((ends[call] - view.from) * scale, left + least, width);
        const colour = 3 * this.colourOf(call);
        addEdge(left, colour, 1);
        addEdge(right, colour, -1);
      }
      if (this.ranges[index + 1]?.[0].row === lane.row) return;
      ++rows;
      const next = pixelOf(lane.row + 1);
      if (next === done) return;
      const gap = view.rowHeight >= 6 ? Math.round(devicePixelRatio) : 0;
      resolveLine(image, line, rows, Math.max(done + gap, 0), Math.min(next - gap, height));
      line.fill(0);
      [rows, done] = [0, next];
    });
    const sheet = Object.assign(document.createElement("canvas"), { width, height });
    sheet.getContext("2d").putImageData(image, 0, 0);
    this.context.drawImage(sheet, box.left, box.top, box.width, box.height);
  }

  hatch(left, right) {
    const { context, box } = this;
    context.save();
    context.beginPath();
    context.rect(left, box.top, right - left, box.height);
    context.clip();
    context.beginPath();
    for (let x = box.left - box.height; x < box.left + box.width; x += 14) {
      context.moveTo(x, box.top + box.height);
      context.lineTo(x + box.height, box.top);
    }
    context.strokeStyle = palette.css("faint");
    context.globalAlpha = 0.3;
    context.stroke();
    context.restore();
  }

  /** Arrows may come from rows that are out of sight, and from calls before the stretch. */
  paintArrows() {
    const { calls, view, context } = this;
    const lookBack = 32;
    if (this.count > MOST_BOXES) return;
    const isShown = (row) => row >= this.firstRow && row < this.firstRow + this.rows.length;
    const arrows = [];
    for (const lane of run.lanes) {
      const [first, stop] = calls.within(lane, view.clock, view.from, view.to);
      for (let call = Math.max(lane.start, first - lookBack); call < stop; ++call) {
        if (!(calls.flags[call] & ARRIVES) || calls.arrival[view.clock][call] < view.from) continue;
        if (view.marked && !view.marked[call]) continue;
        if (isShown(lane.row) || isShown(view.rows.firstOfPe.get(calls.peer[call])))
          arrows.push([lane.row, call]);
        if (arrows.length > MOST_ARROWS) return;
      }
    }
    context.globalAlpha = clamp(7 / Math.sqrt(arrows.length), 0.18, 0.7);
    for (const [row, call] of arrows) this.paintArrow(row, call);
    context.globalAlpha = 1;
  }

  paintArrow(row, call, colour = "ink") {
    const { context, calls, view } = this;
    const target = view.rows.firstOfPe.get(calls.peer[call]);
    if (target === undefined) return;
    const [x0, y0] = [this.x(calls.begin[view.clock][call]), this.y(row + 0.5)];
    const [x1, y1] = [this.x(calls.arrival[view.clock][call]), this.y(target + 0.5)];
    const angle = Math.atan2(y1 - y0, x1 - x0);
    context.strokeStyle = context.fillStyle = palette.css(colour);
    context.beginPath();
    context.moveTo(x0, y0);
    context.lineTo(x1, y1);
    context.stroke();
    context.beginPath();
    context.moveTo(x1, y1);
    for (const side of [-0.4, 0.4])
      context.lineTo(x1 - 6 * Math.cos(angle + side), y1 - 6 * Math.sin(angle + side));
    context.fill();
  }

  paintSelected(call) {
    const { context, calls } = this;
    const lane = calls.laneOf(call);
    const { row } = lane;
    const [left, width] = this.extentOf(lane, call);
    context.lineWidth = 2;
    context.strokeStyle = palette.css("ink");
    context.strokeRect(left - 1, this.y(row), width + 2, this.view.rowHeight);
    if (calls.flags[call] & ARRIVES) this.paintArrow(row, call);
  }

  /** Each pin of a race is a line across its rows, with its number, and a frame around its call. */
  paintPins(pins) {
    const { context, box, view } = this;
    const radius = 8;
    const places = pins.map((pin) => {
      const [top, bottom] = pin.rows(view.rows).map((row) => this.y(row));
      return { pin, x: this.x(pin.reading(view.clock)), top, bottom, y: (top + bottom) / 2 };
    });
    context.save();
    context.beginPath();
    context.rect(box.left, box.top, box.width, box.height);
    context.clip();
    context.strokeStyle = palette.css("bad");
    context.lineWidth = 2;
    for (const { pin, x, top, bottom } of places) {
      if (pin.call === null) {
        context.strokeRect(x, top, 0.5, bottom - top);
        continue;
      }
      const [left, width] = this.extentOf(this.calls.laneOf(pin.call), pin.call);
      context.strokeRect(left - 1, top, width + 2, bottom - top);
      if (this.calls.flags[pin.call] & ARRIVES)
        this.paintArrow(this.calls.laneOf(pin.call).row, pin.call, "bad");
    }
    context.font = "600 11px system-ui, sans-serif";
    context.textAlign = "center";
    let last = null;
    for (const { pin, x, y } of places) {
      if (x < box.left - 1 || x > box.left + box.width) continue;
      const badge = {
        x: x - radius - 3 < box.left + radius ? x + radius + 3 : x - radius - 3,
        y: clamp(y, box.top + radius, box.top + box.height - radius),
      };
      if (last && Math.hypot(badge.x - last.x, badge.y - last.y) < 2 * radius)
        badge.x = Math.max(x + radius + 3, last.x + 2 * radius + 1);
      context.fillStyle = palette.css("bad");
      context.beginPath();
      context.arc(badge.x, badge.y, radius, 0, 2 * Math.PI);
      context.fill();
      context.fillStyle = palette.css("card");
      context.fillText(pin.number, badge.x, badge.y + 0.5);
      last = badge;
    }
    context.restore();
  }

  /** Stripes that tell the PEs apart, and as many names as there is room for. */
  paintRows(chosenPe) {
    const { context, box, view } = this;
    const { firstOfPe, count, needNames } = view.rows;
    const every = roundStep((13 * firstOfPe.size) / (view.rowHeight * count));
    context.save();
    context.beginPath();
    context.rect(0, box.top, box.left + box.width, box.height);
    context.clip();
    if (view.rowHeight >= 3) {
      context.fillStyle = palette.css("stripe");
      this.rows.forEach(({ pe }, index) => {
        if (pe % 2 === 0)
          context.fillRect(
            0,
            this.y(this.firstRow + index),
            box.left + box.width,
            view.rowHeight + 0.5,
          );
      });
    }
    const [top, bottom] = view.rows.ofPe(chosenPe)?.map((row) => this.y(row)) ?? [0, 0];
    context.fillStyle = palette.css("chosen");
    context.fillRect(0, top, box.left + box.width, bottom - top);
    let free = -Infinity;
    this.rows.forEach(({ pe, name }, index) => {
      const row = this.firstRow + index;
      const middle = this.y(row) + clamp(view.rowHeight / 2, 5, Infinity);
      if (middle + 4 > box.top + box.height) return;
      const isFirst = firstOfPe.get(pe) === row;
      if (isFirst && pe % every === 0 && middle >= free) {
        context.font = "600 11px system-ui, sans-serif";
        context.textAlign = "left";
        context.fillStyle = palette.css("ink");
        context.fillText(`PE ${pe}`, 4, middle);
        free = middle + 11;
      }
      // A narrow window has no room for both names in a PE's first row.
      if (!needNames || view.rowHeight < 9 || (isFirst && box.left < 100)) return;
      context.font = `${view.rowHeight < 12 ? 9 : 10}px system-ui, sans-serif`;
      context.textAlign = "right";
      context.fillStyle = palette.css("faint");
      context.fillText(name, box.left - 6, middle, box.left - (isFirst ? 52 : 10));
    });
    context.restore();
  }

  paintAxis() {
    const { context, box, view } = this;
    const unit = view.clock === TIME ? clamp(Math.floor(Math.log10(view.to) / 3), 0, 3) : 0;
    const digits = Math.log10(Math.max(10, (view.to * this.scale) / 100));
    const step = roundStep((70 + 8 * digits) / this.scale);
    const decimals = Math.max(0, 3 * unit - Math.floor(Math.log10(step)));
    for (let tick = Math.ceil(Math.max(view.from, 0) / step); tick * step <= view.to; ++tick) {
      const x = Math.round(this.x(tick * step));
      context.fillStyle = palette.css("line");
      context.fillRect(x, 2, 1, box.top + box.height);
      context.fillStyle = palette.css("faint");
      const time = `${((tick * step) / 1000 ** unit).toFixed(decimals)} ${timeUnits[unit]}`;
      context.fillText(view.clock === TIME ? time : countText(tick * step), x + 4, box.top / 2);
    }
    context.fillStyle = palette.css("faint");
    context.fillText(view.clock === TIME ? "Time" : "Step", 4, box.top / 2);
  }
}

/** Sums up a line of differences over `rows`, and fills the image's lines from `top` with it. */
function resolveLine(image, line, rows, top, bottom) {
  if (top >= bottom) return;
  const { data, width } = image;
  const start = 4 * width * top;
  for (let at = 0, red = 0, green = 0, blue = 0, cover = 0; at < 4 * width; at += 4) {
    red += line[at];
    green += line[at + 1];
    blue += line[at + 2];
    cover += line[at + 3];
    if (cover < 1e-4) continue;
    data[start + at] = red / cover;
    data[start + at + 1] = green / cover;
    data[start + at + 2] = blue / cover;
    data[start + at + 3] = 255 * (0.35 + (0.65 * cover) / rows); // A lone short call must show.
  }
  for (let row = top + 1; row < bottom; ++row)
    data.copyWithin(4 * width * row, start, start + 4 * width);
}
