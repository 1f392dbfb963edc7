// Draws a board as SVG: its cells, borders and corners, and the names along its edges.

import { standsFor } from "./catalogue.js";
import { html, spaced, svg } from "./dom.js";
import { paint } from "./paint.js";
import { drawAlong, drawWithin } from "./things.js";

// From the lattice to a picture in which neighbouring cells are 100 apart.
const SCALE = 50;
// A cell that comes to a point at the top has less room within it, and least where its ground is named.
const FLAT_TOP = { room: 100, nameAt: -39, longestLabel: 13 };
const POINTED_TOP = { room: 88, nameAt: -31, longestLabel: 0 };
const MARGIN = 26;
const MAX_PIXELS_A_CELL = 130;

/** Draws a board. `recent` holds the names that the last move touched. */
export function drawBoard(board, catalogue, recent) {
  const project = ([x, y]) => [x * SCALE, -y * SCALE * board.y_scale];
  const place = (spot) => {
    const centre = project(spot.centre);
    return { ...spot, centre, outline: spot.outline.map(project).map(([x, y]) => [x - centre[0], y - centre[1]]) };
  };
  const [cells, borders, corners] = [board.cells, board.borders, board.corners].map((spots) => spots.map(place));
  const points = board.cells.flatMap((cell) => cell.outline.map(project));
  const [[left, right], [top, bottom]] = [0, 1].map((axis) => range(points.map((point) => point[axis])));
  const margin = MARGIN + (right - left) / 60;
  const frame = corners.length ? 22 : 8;
  const [width, height] = [right - left + margin + Math.max(frame, margin / 2), bottom - top + margin + frame];
  const rowStep = project(board.row_step);
  const fit = cells[0]?.outline.some(([x]) => x === 0) ? POINTED_TOP : FLAT_TOP;
  const inset = borders.length ? 0.84 : 0.95;
  const groundsDiffer = cells.some((cell) => cell.ground?.name !== cells[0].ground?.name);
  const hasLand = cells.some((cell) => cell.ground?.colour);

  const group = (name, spot, ...children) =>
    svg(`g.spot.${name}${recent.has(spot.name) ? ".recent" : ""}`,
      { ...standsFor(spot, spot.ground), transform: `translate(${spot.centre})` },
      svg("title", {}, describe(spot, catalogue)), children);

  const drawCell = (cell) => {
    const outline = polygon(cell.outline, inset);
    const isOdd = rowStep[0] === 0 && ((cell.centre[0] + cell.centre[1]) / 100) % 2 !== 0;
    const ground = cell.ground ? "land" : hasLand ? "bare" : isOdd ? "odd" : "even";
    const edge = polygon(cell.outline, inset - 0.04);
    return group(cell.things.length ? "cell" : "cell.vacant", cell,
      svg(`polygon.ground.${ground}`, { points: outline, ...paint(cell.ground?.colour) }),
      cell.ground && groundsDiffer && drawGround(cell, fit, inset),
      drawWithin(cell, inset * fit.room, catalogue),
      svg("polygon.halo", { points: edge }), svg("polygon.glow", { points: edge }),
      !cell.things.length && svg("circle.dot", { r: 9 }));
  };
  const drawBorder = (border) => {
    const ends = polygon(border.outline, 0.66);
    const [x, y] = border.outline[0];
    const reach = polygon([[x, y], [-y * 0.45, x * 0.45], [-x, -y], [y * 0.45, -x * 0.45]], 1);
    return group("border", border, svg("polygon.reach", { points: reach }), drawAlong(border, catalogue),
      svg("polyline.glow", { points: ends }));
  };
  const drawCorner = (corner) =>
    group("corner", corner, svg("circle.reach", { r: 18 }), drawWithin(corner, 42, catalogue),
      svg("circle.glow", { r: corner.things.length ? 18 : 9 }));

  const name = board.owner ? `${board.owner}'s ${board.kind}` : board.kind;
  return html("figure.board", { "--aspect": width / height, "--widest": `${(width * MAX_PIXELS_A_CELL) / 100}px` },
    svg("svg", { viewBox: [left - margin, top - frame, width, height].join(" "), role: "group", "aria-label": name },
      svg("g.bed", {}, cells.map((cell) => svg(borders.length ? "polygon.channel" : "polygon",
        { points: polygon(cell.outline, 1), transform: `translate(${cell.centre})` }))),
      drawNames(cells, rowStep, margin),
      cells.map(drawCell), borders.map(drawBorder), corners.map(drawCorner)),
    drawCaption(board, name, fit, catalogue));
}

const range = (numbers) => [Math.min(...numbers), Math.max(...numbers)];
const polygon = (outline, scale) => outline.map(([x, y]) => `${x * scale},${y * scale}`).join(" ");

function describe(spot, catalogue) {
  const things = spot.things.map(({ token, field }) =>
    `${spaced(field.split(".").pop())} ${catalogue.describe(token)}`);
  return [spot.name, spot.ground && catalogue.describe(spot.ground), ...things].filter(Boolean).join("; ");
}

function drawGround({ ground }, fit, inset) {
  const text = spaced(ground.label.length > fit.longestLabel ? ground.symbol : ground.label).slice(0, 13);
  const y = fit.nameAt * inset;
  return svg("text.ground-name", { y, "font-size": 12 * inset, ...paint(ground.colour) }, text);
}

/** Draws the letters of cells such as `c4` below the board and their numbers to its left, following any lean. */
function drawNames(cells, [lean, rise], margin) {
  const named = cells.map((cell) => [cell.centre, cell.name.match(/^([a-z]+)(\d+)$/)]);
  if (!named.every(([, parts]) => parts)) return null;
  const [[left], [, bottom]] = [0, 1].map((axis) => range(cells.map((cell) => cell.centre[axis])));
  const gap = 50 + margin * 0.62;
  const rowsOut = (1.1 * gap) / 100;
  const names = new Map();
  for (const [[x, y], [, letter, number]] of named) {
    const [below, beside] = lean
      ? [[x - lean * rowsOut, y - rise * rowsOut], [x - gap, y]]
      : [[x, bottom + gap], [left - gap, y]];
    if (!(names.get(letter)?.[1] > below[1])) names.set(letter, below);
    if (!(names.get(number)?.[0] < beside[0])) names.set(number, beside);
  }
  return svg("g.names", { "font-size": margin * 0.45, "aria-hidden": "true" },
    [...names].map(([name, [x, y]]) => svg("text", { x, y }, name)));
}

function drawCaption(board, name, fit, catalogue) {
  const texts = [...board.cells, ...board.borders, ...board.corners].flatMap((spot) => [
    fit.longestLabel ? "" : spot.ground?.symbol,
    ...spot.things.map((thing) => (thing.role === "marker" ? "" : thing.text)),
  ]);
  const legend = board.legend.filter((token) =>
    !catalogue.isCube(token) && texts.some((text) => text?.includes(token.symbol)));
  return (board.owner || legend.length > 0) && html("figcaption", {},
    board.owner && html("b", {}, name),
    legend.map((token) =>
      html("span", {}, html("span.chip", paint(token.colour), token.symbol), " ", spaced(token.name))));
}
