// The timeline's pointer, wheel, keys and buttons.

const FINGER_REACH = 10; // In pixels.

function listenToPointer(timeline) {
  const { canvas, calls, view } = timeline;
  let drag = null;
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button === 0) drag = { ...pointOf(event, canvas), travelled: 0 };
  });
  addEventListener("pointermove", (event) => {
    const point = pointOf(event, canvas);
    if (drag) {
      const [right, down] = [drag.x - point.x, drag.y - point.y];
      drag = { ...point, travelled: drag.travelled + Math.hypot(right, down) };
      timeline.move(right, down);
    } else if (event.target === canvas) {
      const call = timeline.callAt(point);
      showTip(event, call === null ? [] : calls.describe(call, view.clock));
    }
  });
  addEventListener("pointerup", (event) => {
    const reach = event.pointerType === "touch" ? FINGER_REACH : 2;
    if (drag && drag.travelled < 2 * reach) timeline.select(timeline.callAt(drag, reach));
    drag = null;
  });
  addEventListener("pointercancel", () => (drag = null));
  canvas.addEventListener("pointerleave", hideTip);

  const overview = byId("overview");
  const centre = (event) => {
    if (event.buttons !== 1 || drag) return;
    const { left, width } = timeline.box;
    const middle = timeline.start + ((pointOf(event, overview).x - left) / width) * timeline.length;
    timeline.showStretch(middle, middle, view.to - view.from);
  };
  overview.addEventListener("pointerdown", centre);
  overview.addEventListener("pointermove", centre);
}

/** A plain wheel always scrolls the page. */
function listenToWheel(timeline) {
  const turn = (event) => {
    const { x, y } = pointOf(event, timeline.canvas);
    const { box } = timeline;
    const factor = (delta) => Math.exp(-clamp(delta * (event.deltaMode ? 30 : 1), -120, 120) / 300);
    if (event.shiftKey)
      timeline.zoomRows(factor(event.deltaY || event.deltaX), (y - box.top) / box.height);
    else if (event.ctrlKey || event.metaKey)
      timeline.zoom(factor(event.deltaY), clamp((x - box.left) / box.width, 0, 1));
    else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) timeline.move(event.deltaX, 0);
    else return;
    event.preventDefault();
  };
  timeline.canvas.addEventListener("wheel", turn, { passive: false });
}

function listenToControls(timeline) {
  const controls = [
    ["zoom-in", ["+", "=", "w"], () => timeline.zoom(2, selectedShare())],
    ["zoom-out", ["-", "s"], () => timeline.zoom(1 / 2, selectedShare())],
    ["taller", ["]"], () => timeline.zoomRows(2)],
    ["shorter", ["["], () => timeline.zoomRows(1 / 2)],
    ["fit", ["0", "Home"], () => timeline.fit()],
    [null, ["ArrowLeft"], () => timeline.pick(-1, 0)],
    [null, ["ArrowRight"], () => timeline.pick(1, 0)],
    [null, ["ArrowUp"], () => timeline.pick(0, -1)],
    [null, ["ArrowDown"], () => timeline.pick(0, 1)],
    [null, ["Shift+ArrowLeft", "a"], () => timeline.move(-100, 0)],
    [null, ["Shift+ArrowRight", "d"], () => timeline.move(100, 0)],
    [null, ["Shift+ArrowUp"], () => timeline.move(0, -60)],
    [null, ["Shift+ArrowDown"], () => timeline.move(0, 60)],
    [null, ["Enter"], () => timeline.selected !== null && timeline.goTo(timeline.selected)],
  ];
  /** Where in the view the selected call is, so that zooming keeps it there. */
  function selectedShare() {
    const { from, to, clock } = timeline.view;
    const share = (timeline.calls.begin[clock][timeline.selected] - from) / (to - from);
    return share >= 0 && share <= 1 ? share : 0.5;
  }
  for (const [id, , action] of controls) byId(id)?.addEventListener("click", action);
  const keys = controls.flatMap(([, names, action]) => names.map((name) => [name, action]));
  offerKeys(timeline.canvas, Object.fromEntries(keys));
  byId("arrows").addEventListener("change", () => timeline.change({}));

  const counts = ROW_NAMES.map((_, detail) => new Rows(detail).count);
  const finestThatFits = counts.findLastIndex((count) => count * LEGIBLE_ROW <= roomForRows());
  byId("details").hidden = counts[0] === counts.at(-1);
  offerChoice("details", counts.indexOf(counts[Math.max(finestThatFits, 0)]), (detail) => {
    timeline.refresh({ rows: new Rows(detail), top: 0, rowHeight: 0 });
    timeline.showPe(timeline.pe);
    if (timeline.selected !== null) timeline.stepTo(timeline.selected);
  });
}
