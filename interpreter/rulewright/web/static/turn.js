// Draws the turn's panel: who is asked, the phase with its docs, and each action with what may be chosen for it.

import { keyOf } from "./catalogue.js";
import { html, listed, spaced, svg } from "./dom.js";
import { isAtHand, leading } from "./lighting.js";
import { cellsOf } from "./placing.js";
import { cube, paint, turnedTile } from "./table.js";

const MAX_LISTED = 6;

export function status(view) {
  const { asked, players } = view.scene;
  if (!asked) {
    const winners = players.filter((player) => player.won).map((player) => player.token.name);
    if (winners.length === 0) return "Game over: nobody wins";
    return `Game over: ${listed(winners)} ${winners.length > 1 ? "share the win" : "wins"}`;
  }
  if (view.may.move) return view.plays.length > 1 ? `${asked} to move` : "Your turn";
  return ["here", "away"].includes(view.seats[asked].sitter) ? `Waiting for ${asked}` : `${asked} is thinking…`;
}

/** The totals of whoever has the screen, which stay in sight however the table is scrolled. */
export function drawTotals({ totals, plays, viewer, scene, awaited }) {
  const own = plays.length === 1 ? plays[0] : viewer ?? (plays.includes(scene.asked) ? scene.asked : null);
  return (awaited ? [] : totals[own] ?? []).map(([label, text]) => html("span", {}, `${label} `, html("b", {}, text)));
}

export function drawPhase({ phases }) {
  const documented = phases.filter((phase) => phase.doc);
  const innermost = documented.at(-1);
  const path = phases.filter((phase) => phase.name !== "main").map((phase) => spaced(phase.name)).join(" › ");
  return [
    path && html("p.path", {}, path),
    innermost && html("details", {},
      html("summary", {}, html("span", {}, innermost.doc)),
      documented.slice(0, -1).reverse().map(({ name, doc }) => html("p", {}, html("b", {}, `${spaced(name)}: `), doc))),
  ];
}

/** The players in their places, with the keys that ranked them and where each score came from. */
export function drawResult({ doc, keys, named, standings }) {
  const [first, second] = standings;
  const deciding = named || !second ? -1 : first.values.findIndex((value, at) => value !== second.values[at]);
  const row = ({ player, place, won, values, sources }) => [
    html(won ? "tr.won" : "tr", {}, html("th", {}, `${place}. `, cube(player), ` ${player.name}`),
      values.map((value, at) => html(at === deciding ? "td.deciding" : "td", {}, value))),
    sources.length > 0 && html("tr.sources", {}, html("td", { colspan: values.length + 1 },
      sources.map(([name, amount]) => html("span", {}, `${name} `, html("b", {}, String(amount)))))),
  ];
  return html("div.result", {},
    doc && html("p", {}, doc),
    html("table", {}, keys.length > 0 && html("tr.keys", {}, html("td", {}), keys.map((key) => html("td", {}, key))),
      standings.map(row)));
}

export function drawAdvice({ advice, bot, stronger }, play) {
  return html("div.advice", {}, html("p", {}, `The ${bot} bot would play`), advice.map(({ move, effort }) =>
    html("button", { onclick: () => play(move) }, spaced(move),
      effort !== null && html("small", {}, ` ${Math.round(effort * 100)}% of its search`))),
  html("small", {}, stronger));
}

const button = (name, properties, next, ...children) =>
  leading(html(`button.option${name}`, properties, children), next);

/** A word as the table writes it: a playing card by its corner. */
function labelOf(token) {
  const card = document.querySelector(`.playing[data-stands-for~="${CSS.escape(keyOf(token.kind, token.name))}"]`);
  return card?.querySelector(".index").textContent ?? spaced(token.label);
}

/** A move so far, without the numbers that the table leaves off its pieces and copies. */
function begun({ offers: [offer], words, picked }, catalogue) {
  const shorter = (word, at) => {
    const { label } = catalogue.token(offer.parameters[Math.min(at, words.length)].kind, word);
    return word.startsWith(label) ? label : word;
  };
  return spaced([offer.action, ...[...words, ...picked].map(shorter)].join(" "));
}

export function drawChoice(choice, catalogue, play) {
  const back = choice.before && button(".quiet.go-back", {}, () => choice.before, "‹ Back");
  if (choice.forks.length) return [back, drawForks(choice, catalogue)];
  if (choice.cost) {
    return html("div.offer.confirming", {},
      html("p", {}, html("b", {}, begun(choice, catalogue)), ` costs ${choice.cost}`),
      html("div.row", {}, html("button.final", { onclick: () => play(choice.move) }, "Confirm"), back));
  }
  const closed = choice.closed.map(({ action }) =>
    html("span", { "data-closed": action, tabindex: 0 }, spaced(action)));
  return [
    back,
    choice.offers.map((offer) => drawOffer(choice, offer, catalogue)),
    !choice.before && choice.offers.length > 0 && closed.length > 0 && html("p.closed", {}, "Not now:", closed),
  ];
}

/** Asks which of several moves a click was meant to start, beside what was clicked. */
function drawForks({ forks, place }, catalogue) {
  const isLow = place.top > innerHeight / 2;
  const where = { "--x": `${place.left}px`, "--y": `${isLow ? innerHeight - place.top + 6 : place.bottom + 6}px` };
  return html(isLow ? "div.forks.above" : "div.forks", { ...where, role: "group", "aria-label": "Which move?" },
    html("p", {}, `${forks.map(({ offers }) => spaced(offers[0].action)).join(" or ")}?`),
    forks.map((fork) => button(fork.move ? ".final" : "", { "data-action": fork.offers[0].action }, () => fork,
      begun(fork, catalogue) + (fork.move ? "" : " …"),
      fork.offers[0].doc && html("small", {}, fork.offers[0].doc))));
}

function needed(sizes) {
  const isRange = sizes.length > 2 && sizes.at(-1) - sizes[0] === sizes.length - 1;
  if (isRange) return `${sizes[0]} to ${sizes.at(-1)}`;
  return new Intl.ListFormat("en", { type: "disjunction" }).format(sizes.map(String));
}

/** The shape as it lies now, with buttons to turn it and to flip it. */
function drawHeld(choice, offer) {
  const way = choice.wayOf(offer);
  const [rows, columns] = [way.split("/").length, way.split("/")[0].length];
  const size = { "viewBox": `0 0 ${columns} ${rows}`, "--columns": columns, "--rows": rows };
  const squares = cellsOf(way).map(([x, y]) => `M${x} ${-y}h1v1h-1z`).join("");
  const change = (name, label, key) => button("",
    { "id": `${name}-${offer.action}`, "disabled": !choice.after(name, offer), "aria-keyshortcuts": key },
    () => choice.after(name, offer), label, " ", html("kbd", {}, key));
  return html("div.row.held", {},
    html("span.shapes", {}, svg("svg.shape", { ...size, "role": "img", "aria-label": `the shape ${way}` },
      svg("path.squares", { d: squares }))),
    change("turn", "↻ Turn", "T"), change("flip", "⇋ Flip", "F"));
}

function drawOffer(choice, offer, catalogue) {
  const parameter = choice.parameter(offer);
  const title = begun({ offers: [offer], words: choice.words, picked: [] }, catalogue);
  const head = parameter && choice.offers.length === 1
    ? html("b.action", {}, title)
    : button(parameter ? ".action" : ".action.final", { "data-action": offer.action }, () => choice.only(offer), title);
  const options = choice.options(offer);
  const drawOption = (word) => {
    const token = catalogue.token(parameter.kind, word);
    const properties = { ...paint(token.colour), "data-word": word };
    const named = choice.words.map((each, at) => keyOf(offer.parameters[at].kind, each));
    const tile = parameter.turns > 0 && turnedTile(named, word * parameter.turns);
    return button(".word", properties, () => choice.choose(offer, word), tile, labelOf(token));
  };
  const elsewhere = options.length > MAX_LISTED || parameter?.placed ? options.filter((word) => isAtHand(offer, word)) : [];
  const isPicking = parameter?.placed ? choice.picked.length > 0 : parameter?.pick && choice.offers.length === 1;
  const whole = isPicking ? choice.pickedWord(offer) : undefined;
  const labels = choice.picked.map((item) => labelOf(catalogue.token(parameter.kind, item)));
  const soFar = labels.length ? `, ${labels.length} so far` : "";
  const count = parameter?.pick && !parameter.placed && `pick ${needed(choice.sizes(offer))}${soFar}`;
  const unlisted = parameter?.placed ? "put it on the cells that are lit" : `choose from the ${elsewhere.length} that are lit`;
  return html("div.offer", { "data-offer": offer.action },
    html("div.row", {}, head,
      count ? html("i.needed", {}, count) : parameter?.name.length > 1 && html("i", {}, spaced(parameter.name)),
      elsewhere.length > 0 && html("span.unlisted", {}, unlisted),
      options.filter((word) => !elsewhere.includes(word)).map(drawOption)),
    parameter?.placed && drawHeld(choice, offer),
    isPicking && html("div.row", {},
      button(".final", { disabled: whole === undefined }, () => choice.withWord(offer, whole),
        `Confirm ${labels.join(", ") || (whole ? "nothing" : "")}`)),
    offer.doc && html("p.doc", { title: offer.doc }, offer.doc),
    offer.secret && html("p.doc", {}, "The others do not see what you choose."));
}
