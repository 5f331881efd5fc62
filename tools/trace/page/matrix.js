// The traffic matrix. `run.traffic` has four numbers for each pair of groups of PEs that talk: the
// sender, the receiver, the calls and the bytes. A cell that covers several pairs has the colour of
// the busiest.

const MOST_CELLS = 128; // Along each side.
const FEWEST_CELLS = 16;
const MATRIX_MARGIN = { left: 52, top: 36, bottom: 34 };

class Matrix {
  constructor(search) {
    this.search = search;
    this.canvas = byId("matrix");
    this.groups = Math.ceil(run.pes / run.group);
    this.canvas.style.maxWidth = `${clamp(60 * (this.groups + 1), 300, 560)}px`;
    this.window = { from: 0, to: 0, side: this.groups };
    this.cursor = null; // The pair of groups that the user has picked.
    offerChoice("measures", 0, (index) => {
      this.measure = index === 0 ? "bytes" : "calls";
      this.draw();
    });
    this.listenToPointer();
    this.listenToControls();
  }

  listenToPointer() {
    const { canvas } = this;
    canvas.addEventListener("pointermove", (event) =>
      showTip(event, this.describe(this.cellAt(event))),
    );
    canvas.addEventListener("pointerleave", hideTip);
    canvas.addEventListener("click", (event) => {
      const cell = this.cellAt(event);
      if (!cell) return;
      this.cursor = this.busiestOf(cell) ?? cell;
      this.zoom(4);
    });
  }

  listenToControls() {
    const [closer, further, whole] = [2, 1 / 2, 0].map((factor) => () => this.zoom(factor));
    byId("matrix-zoom").hidden = this.groups <= FEWEST_CELLS;
    byId("matrix-in").addEventListener("click", closer);
    byId("matrix-out").addEventListener("click", further);
    byId("whole-matrix").addEventListener("click", whole);
    offerKeys(this.canvas, {
      ArrowLeft: () => this.moveCursor(0, -1),
      ArrowRight: () => this.moveCursor(0, 1),
      ArrowUp: () => this.moveCursor(-1, 0),
      ArrowDown: () => this.moveCursor(1, 0),
      Enter: () => byId("cell").querySelector("button")?.click(),
      "+": closer,
      "=": closer,
      "-": further,
      0: whole,
    });
  }

  /** The cell with the busiest pair in view, or else the first. */
  get hottest() {
    const index = this.peaks.reduce(
      (best, peak, each) => (peak > this.peaks[best] ? each : best),
      0,
    );
    const cell = this.cellIn(Math.floor(index / this.cells), index % this.cells);
    return this.busiestOf(cell) ?? cell;
  }

  /** The first key picks the busiest pair. */
  moveCursor(down, right) {
    const moved = (group, by) => clamp(group + by * this.grain, 0, this.groups - 1);
    const { cursor } = this;
    this.cursor = cursor
      ? { from: moved(cursor.from, down), to: moved(cursor.to, right) }
      : this.hottest;
    if (this.cellOf(this.cursor)) this.draw();
    else this.zoom(1);
  }

  /** Centres the picked pair, or else the busiest. */
  zoom(factor) {
    const { groups } = this;
    const side = clamp(
      Math.ceil(this.window.side / factor),
      Math.min(FEWEST_CELLS, groups),
      groups,
    );
    const { from, to } = this.cursor ?? this.hottest;
    const start = (middle) => clamp(middle - (side >> 1), 0, groups - side);
    if (side !== this.window.side || !this.cellOf({ from, to }))
      this.window = { from: start(from), to: start(to), side };
    this.draw();
  }

  sumCells() {
    this.grain = 2 ** Math.max(0, Math.ceil(Math.log2(this.window.side / MOST_CELLS)));
    this.cells = Math.ceil(this.window.side / this.grain);
    for (const name of ["calls", "bytes", "peaks", "busiest"])
      this[name] = new Float64Array(this.cells ** 2);
    for (let at = 0; at < run.traffic.length; at += 4) {
      const index = this.cellOf({ from: run.traffic[at], to: run.traffic[at + 1] })?.index;
      if (index === undefined) continue;
      const value = run.traffic[at + (this.measure === "calls" ? 2 : 3)];
      if (!this.calls[index] || value > this.peaks[index])
        [this.peaks[index], this.busiest[index]] = [value, at];
      this.calls[index] += run.traffic[at + 2];
      this.bytes[index] += run.traffic[at + 3];
    }
  }

  static colourOf(share) {
    const [low, high] = (share < 0.5 ? ["cold", "warm"] : ["warm", "hot"]).map((name) =>
      palette.rgb(name),
    );
    const part = share < 0.5 ? 2 * share : 2 * share - 1;
    return `rgb(${low.map((value, at) => Math.round(value + part * (high[at] - value)))})`;
  }

  draw() {
    hideTip();
    this.sumCells();
    const { left, top, bottom } = MATRIX_MARGIN;
    const side = Math.max(1, this.canvas.clientWidth - left - 8);
    const context = freshContext(this.canvas, top + side + bottom);
    const size = (this.cellSize = side / this.cells);
    const values = this.peaks;
    const used = values.filter((_, cell) => this.calls[cell] > 0).sort();
    const [least, most] = [used[0], used[used.length - 1]];
    const shareOf = (value) =>
      least === most
        ? 0.5
        : Math.log((value + 1) / (least + 1)) / Math.log((most + 1) / (least + 1));
    const gap = size > 8 ? 1.5 : 0;
    context.fillStyle = palette.css("stripe");
    if (!gap) context.fillRect(left, top, side, side);
    values.forEach((value, cell) => {
      if (!gap && !this.calls[cell]) return;
      context.fillStyle = this.calls[cell]
        ? Matrix.colourOf(shareOf(value))
        : palette.css("stripe");
      context.fillRect(
        left + (cell % this.cells) * size,
        top + Math.floor(cell / this.cells) * size,
        gap ? size - gap : size + 0.4,
        gap ? size - gap : size + 0.4,
      );
    });
    this.paintLabels(context, side);
    if (used.length) this.paintScale(context, side, least, most);
    this.showCursor(context);

    const pes = this.grain * run.group;
    byId("matrix-note").textContent = [
      run.traffic.length
        ? "Puts, gets and atomics, in the direction of their data. Collectives are not counted."
        : "There are no puts, gets or atomics.",
      pes > 1 ? `A cell covers ${pes} × ${pes} PEs.` : "",
      this.grain > 1 ? "It has the colour of its busiest pair." : "",
      "Pick a cell with a click or the arrow keys; Enter shows its calls.",
      this.groups > FEWEST_CELLS ? "The keys +, - and 0 zoom." : "",
    ].join(" ");
  }

  showCursor(context) {
    const cell = this.cursor && this.cellOf(this.cursor);
    const parts = this.describe(cell);
    if (cell && this.calls[cell.index]) {
      const show = () => this.search.showPair(...this.pesOf(cell));
      parts.push(button("Show on the timeline", show));
    }
    byId("cell").replaceChildren(...parts);
    if (!cell) return;
    const side = Math.max(this.cellSize, 12);
    const edge = (margin, index) => margin + (index + 0.5) * this.cellSize - side / 2;
    context.strokeStyle = palette.css("bad");
    context.lineWidth = 2;
    context.strokeRect(
      edge(MATRIX_MARGIN.left, cell.column),
      edge(MATRIX_MARGIN.top, cell.row),
      side,
      side,
    );
  }

  paintLabels(context, side) {
    const { left, top } = MATRIX_MARGIN;
    const room = 8 + 7 * String(run.pes - 1).length;
    const every = 2 ** Math.max(0, Math.ceil(Math.log2(room / this.cellSize)));
    context.fillStyle = palette.css("faint");
    for (let cell = 0; cell < this.cells; cell += every) {
      const middle = (cell + 0.5) * this.cellSize;
      context.textAlign = "center";
      context.fillText((this.window.to + cell * this.grain) * run.group, left + middle, top - 9);
      context.textAlign = "right";
      context.fillText(
        (this.window.from + cell * this.grain) * run.group,
        left - 6,
        top + middle,
        left - 20,
      );
    }
    context.textAlign = "center";
    context.fillText("to PE", left + side / 2, 8);
    context.save();
    context.rotate(-Math.PI / 2);
    context.fillText("from PE", -top - side / 2, 7);
    context.restore();
  }

  paintScale(context, side, least, most) {
    const { left, top } = MATRIX_MARGIN;
    const textOf = this.measure === "bytes" ? sizeText : countText;
    const ramp = context.createLinearGradient(left, 0, left + side, 0);
    for (const share of [0, 0.5, 1])
      ramp.addColorStop(share, Matrix.colourOf(least === most ? 0.5 : share));
    context.fillText(
      least === most ? `${textOf(most)} in each` : "logarithmic",
      left + side / 2,
      top + side + 26,
    );
    if (least !== most) {
      context.textAlign = "left";
      context.fillText(textOf(least), left, top + side + 26);
      context.textAlign = "right";
      context.fillText(textOf(most), left + side, top + side + 26);
    }
    context.fillStyle = ramp;
    context.fillRect(left, top + side + 10, side, 6);
  }

  /** Null outside the matrix, as for the next two. */
  cellIn(row, column) {
    if (Math.min(row, column) < 0 || Math.max(row, column) >= this.cells) return null;
    const [from, to] = [this.window.from + row * this.grain, this.window.to + column * this.grain];
    return { row, column, from, to, index: row * this.cells + column };
  }

  cellOf({ from, to }) {
    const { window, grain } = this;
    return this.cellIn(
      Math.floor((from - window.from) / grain),
      Math.floor((to - window.to) / grain),
    );
  }

  cellAt(event) {
    const { x, y } = pointOf(event, this.canvas);
    const { left, top } = MATRIX_MARGIN;
    return this.cellIn(
      Math.floor((y - top) / this.cellSize),
      Math.floor((x - left) / this.cellSize),
    );
  }

  pesOf({ from, to }, grain = this.grain) {
    return [pesOfGroups(from, grain), pesOfGroups(to, grain)];
  }

  /** Null if the cell has no traffic. */
  busiestOf({ index }) {
    if (!this.calls[index]) return null;
    const [from, to, calls, bytes] = run.traffic.slice(
      this.busiest[index],
      this.busiest[index] + 4,
    );
    return { from, to, calls, bytes };
  }

  describe(cell) {
    if (!cell) return [];
    const nameOf = (pair, grain) => this.pesOf(pair, grain).map(pesText).join(" → ");
    const amountOf = (bytes, calls) => `${sizeText(bytes)} in ${countOf(calls, "call")}`;
    const parts = [
      element("b", nameOf(cell, this.grain)),
      element("div", amountOf(this.bytes[cell.index], this.calls[cell.index])),
    ];
    const pair = this.grain > 1 && this.busiestOf(cell);
    if (pair)
      parts.push(
        element("div", `Busiest: ${nameOf(pair, 1)}, ${amountOf(pair.bytes, pair.calls)}`),
      );
    return parts;
  }
}
