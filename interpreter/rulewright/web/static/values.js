// Draws a value off the board: as numbers, chips, cubes, cards or the backs of cards.

import { standsFor } from "./catalogue.js";
import { html, spaced } from "./dom.js";
import { paint } from "./paint.js";

const MAX_BACKS = 13;
const MAX_REPEATED = 5;

/** Draws a value. With `choosable`, its members are lit when they can be chosen. */
export function drawValue(value, catalogue, choosable = false) {
  if (value.hidden && value.count !== 0) return backs(value);
  if (!value.tokens.length) return html(value.text.length > 1 ? "span" : "span.nothing", {}, value.text);
  const tokens = value.tokens.flatMap((token) =>
    token.copies <= MAX_REPEATED ? Array(token.copies).fill({ ...token, copies: 1 }) : token,
  );
  return html(value.count === null ? "span.value" : "span.value.several", {},
    tokens.map((token) => drawToken(token, catalogue, choosable)));
}

export function cube(token) {
  return html("span.cube", { ...paint(token.colour), title: token.name, role: "img", "aria-label": token.name },
    token.kind && token.name.slice(1));
}

export function drawEntries(entries, catalogue) {
  return html("dl", {}, entries.map(({ name, value }) =>
    html("div", {}, html("dt", {}, name), html("dd", {}, drawValue(value, catalogue)))));
}

function drawToken(token, catalogue, choosable) {
  const times = token.copies > 1 && html("small", {}, `×${token.copies}`);
  if (catalogue.isCube(token)) return [cube(token), times];
  if (!token.kind) return [html(/^-?\d+$/.test(token.label) ? "b.number" : "b", {}, token.label), times];
  const properties = {
    ...paint(token.colour),
    ...(choosable && standsFor(token)),
    title: catalogue.describe(token),
  };
  if (!catalogue.cardKinds.has(token.kind)) return html("span.chip", properties, spaced(token.label), times);
  const entries = choosable ? catalogue.entries(token) : [];
  const pip = token.symbol.match(/[^ -~]/u)?.[0];
  return html(entries.length || token.label.length > 4 ? "span.card.worded" : "span.card", properties,
    html("b", {}, spaced(token.label), times),
    entries.length ? drawEntries(entries, catalogue) : pip && html("i", { "aria-hidden": "true" }, pip));
}

function backs({ count, text }) {
  const shown = Array.from({ length: Math.min(count ?? 1, MAX_BACKS) }, () => html("span.back", {}));
  return html("span.backs", { role: "img", "aria-label": count === null ? "hidden" : text },
    shown, count > 1 && html("small", {}, String(count)));
}
