// Draws what stands on a spot of a board, round the origin: stones, pieces, tiles, numbers and markers.

import { standsFor } from "./catalogue.js";
import { spaced, svg } from "./dom.js";
import { paint, tint } from "./paint.js";

const MAX_LINES = 4;

/** The size of type at which a text fits a width. */
const fitted = (text, width, largest) => Math.min(largest, width / (0.58 * [...text].length));

/** Draws things in a square of side `size`: markers along its foot, and all else in a grid above them. */
export function drawWithin(spot, size, catalogue) {
  const markers = spot.things.filter((thing) => thing.role === "marker");
  const others = spot.things.filter((thing) => thing.role !== "marker");
  if (!spot.ground && others.length === 1 && isTile(others[0], catalogue) && size > 60) {
    return [drawTile(others[0], size, catalogue), drawMarkers(markers, size)];
  }
  const top = -size / 2 + (spot.ground && size > 60 ? size * 0.19 : size * 0.06);
  const height = size / 2 - top - (markers.length ? size * 0.21 : size * 0.06);
  const side = (columns) => Math.min((size * 0.92) / columns, height / Math.ceil(others.length / columns));
  const columns = others.map((_, at) => at + 1).reduce((best, each) => (side(each) > side(best) ? each : best), 1);
  const rows = Math.ceil(others.length / columns);
  const step = Math.min(side(columns), others[0]?.role === "piece" ? size * 0.46 : size);
  const drawn = others.map((thing, at) => {
    const row = Math.floor(at / columns);
    const inRow = Math.min(columns, others.length - row * columns);
    const centre = [((at % columns) - (inRow - 1) / 2) * step, top + height / 2 + (row - (rows - 1) / 2) * step];
    return drawThing(thing, centre, step * 0.45, catalogue);
  });
  return [drawMarkers(markers, size), drawn];
}

/** Draws things along a border: as bars, end to end, if their colours tell them apart. */
export function drawAlong(border, catalogue) {
  const { things, outline: [[x, y]] } = border;
  const angle = (Math.atan2(y, x) * 180) / Math.PI;
  const length = Math.hypot(x, y) * 1.5;
  if (things.every(({ text, token }) => text === token.symbol && (token.colour || catalogue.isCube(token)))) {
    const width = length / things.length;
    return things.map((thing, at) =>
      svg("g.thing.bar", { ...choosable(thing, catalogue), transform: `rotate(${angle})` },
        svg("rect.body", { x: at * width - length / 2, y: -6.5, width, height: 13, rx: 4 })));
  }
  const step = Math.min(24, length / things.length);
  return things.map((thing, at) => {
    const along = ((at - (things.length - 1) / 2) * step) / Math.hypot(x, y);
    return drawThing(thing, [x * along, y * along], Math.max(7, step * 0.46), catalogue);
  });
}

const isTile = ({ role, token, text }, catalogue) =>
  role === "content" && token.kind && !catalogue.isCube(token) && text.length > 2;

function choosable({ token }, catalogue) {
  return { ...paint(token.colour), ...(!catalogue.isCube(token) && standsFor(token)) };
}

function drawThing(thing, centre, radius, catalogue) {
  const { token } = thing;
  const properties = { ...choosable(thing, catalogue), transform: `translate(${centre})` };
  if (/^-?\d+$/.test(thing.text) && !token.kind) {
    return svg("g.thing.amount", properties, svg("circle", { r: radius }),
      svg("text", { "font-size": fitted(thing.text, radius * 1.6, radius * 1.1) }, thing.text));
  }
  const [text, ...carried] = thing.role === "piece" ? thing.text.split("+") : [thing.text];
  const isStone = catalogue.isCube(token) && text === token.symbol;
  const load = carried.join(" ");
  return svg(isStone ? "g.thing.stone" : "g.thing", properties,
    svg("title", {}, catalogue.describe(token) + (load && ` with ${load}`)),
    svg("circle.shadow", { r: radius, cy: radius * 0.12 }),
    svg("circle.body", { r: radius }),
    svg("text", { "font-size": fitted(text, radius * 1.65, radius * (isStone ? 0.9 : 1.1)) }, text),
    load && svg("g.load", { transform: `translate(${radius * 0.75},${-radius * 0.85})` },
      svg("circle", { r: radius * 0.55 }), svg("text", { "font-size": fitted(load, radius, radius * 0.8) }, load)),
    !isStone && [svg("circle.halo", { r: radius + 1 }), svg("circle.glow", { r: radius + 1 })]);
}

function drawTile(thing, size, catalogue) {
  const { sheet, row } = catalogue.rowOf(thing.token) ?? {};
  const lines = catalogue.entries(thing.token).slice(0, MAX_LINES)
    .map(({ name, value }) => (value.tokens.length > 1 ? `${name} ×${value.tokens.length}` : `${name} ${value.text}`));
  const half = size / 2 + 0.5;
  const box = { x: -half, y: -half, width: 2 * half, height: 2 * half, rx: 2 };
  const first = -lines.length * size * 0.072;
  return svg("g.thing.tile", { ...paint(row && tint(sheet, row)), ...choosable(thing, catalogue) },
    svg("rect.body", box),
    svg("text.name", { y: first - 2, "font-size": fitted(thing.text, size * 0.9, size * 0.21) }, spaced(thing.text)),
    lines.map((line, at) =>
      svg("text", { y: first + (at + 1.2) * size * 0.15, "font-size": fitted(line, size, size * 0.135) }, line)),
    svg("rect.glow", box));
}

function drawMarkers(markers, size) {
  const width = Math.min(size * 0.6, (size * 0.92) / markers.length);
  return markers.map(({ token, text }, at) => {
    const label = spaced(token.colour ? text.split(":").pop() : text);
    const centre = [(at - (markers.length - 1) / 2) * width, size * 0.38];
    return svg("g.thing.marker", { ...paint(token.colour), transform: `translate(${centre})` },
      svg("title", {}, `${spaced(token.label)}: ${label}`),
      svg("rect.body", { x: -width / 2 + 1, y: -size * 0.08, width: width - 2, height: size * 0.16, rx: 3 }),
      svg("text", { "font-size": fitted(label, width - 4, size * 0.125) }, label));
  });
}
