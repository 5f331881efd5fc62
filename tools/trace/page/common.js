// What the parts of the page share.

const byId = (id) => document.getElementById(id);
const run = JSON.parse(byId("run").textContent);
const TIME = 0; // The clocks, as indices.
const ORDER = 1;

const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const countText = (count) => Math.round(count).toLocaleString("en-US");
const countOf = (count, noun) => `${countText(count)} ${noun}${count === 1 ? "" : "s"}`;

function scaledText(value, step, units) {
  let unit = 0;
  for (; value >= step && unit + 1 < units.length; ++unit) value /= step;
  return `${value >= 1000 ? Math.round(value) : +value.toPrecision(3)} ${units[unit]}`;
}
const timeUnits = ["ns", "µs", "ms", "s"];
const durationText = (nanoseconds) => scaledText(nanoseconds, 1000, timeUnits);
const sizeText = (bytes) => scaledText(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]);

const spanText = (length, clock) =>
  clock === TIME ? durationText(length) : countOf(length, "step");
const siteText = ({ call, place }) => (place ? `${call} at ${place}` : call);
const rangeText = ([first, last]) => (first === last ? `${first}` : `${first}-${last}`);
const pesText = (range) => `${range[0] === range[1] ? "PE" : "PEs"} ${rangeText(range)}`;

/** The first and the last PE of `count` of the traffic's groups. */
const pesOfGroups = (group, count = 1) => [
  group * run.group,
  Math.min((group + count) * run.group, run.pes) - 1,
];

/** The least of 1, 2, 5, 10, 20 and so on that is `least` or more. */
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= least);
}

/** Children that are strings stay text. */
function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

const styled = (className, made) => Object.assign(made, { className });

function button(text, action) {
  const made = element("button", text);
  made.addEventListener("click", action);
  return made;
}

/** `actions` has a function for each key, under a name such as "Enter" or "Shift+ArrowUp". */
function offerKeys(target, actions) {
  target.addEventListener("keydown", (event) => {
    const name = event.shiftKey && event.key.length > 1 ? `Shift+${event.key}` : event.key;
    if (!Object.hasOwn(actions, name) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    actions[name](event);
  });
}

/** The style sheet's colours, which follow the system's theme. */
const palette = {
  known: new Map(),
  css(name) {
    if (!this.known.has(name))
      this.known.set(name, getComputedStyle(document.body).getPropertyValue(`--${name}`).trim());
    return this.known.get(name);
  },
  rgb(name) {
    return [1, 3, 5].map((at) => parseInt(this.css(name).slice(at, at + 2), 16));
  },
};

/** Clears the canvas, and returns a context that draws in the page's pixels. */
function freshContext(canvas, height) {
  canvas.style.height = `${height}px`;
  canvas.width = Math.max(1, Math.round(canvas.clientWidth * devicePixelRatio));
  canvas.height = Math.round(height * devicePixelRatio);
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "11px system-ui, sans-serif";
  context.textBaseline = "middle";
  return context;
}

function pointOf(event, canvas) {
  const box = canvas.getBoundingClientRect();
  return { x: event.clientX - box.left, y: event.clientY - box.top };
}

function hideTip() {
  byId("tip").hidden = true;
}

/** Shows the elements beside the pointer. A finger would hide them, so it gets the panels alone. */
function showTip(event, parts) {
  const tip = byId("tip");
  tip.hidden = parts.length === 0 || event.pointerType === "touch";
  tip.replaceChildren(...parts);
  tip.style.left = "0";
  const below = event.clientY + 18;
  tip.style.left = `${clamp(event.clientX + 12, 0, innerWidth - tip.offsetWidth - 24)}px`;
  const fits = below + tip.offsetHeight < innerHeight;
  tip.style.top = `${fits ? below : below - tip.offsetHeight - 30}px`;
}

/** Makes a row of buttons a choice, and calls `choose` with the index now and at each click. */
function offerChoice(id, chosen, choose) {
  const buttons = [...byId(id).children];
  const press = (index) => {
    buttons.forEach((button, each) => button.setAttribute("aria-pressed", each === index));
    choose(index);
  };
  buttons.forEach((button, index) => button.addEventListener("click", () => press(index)));
  press(chosen);
}
