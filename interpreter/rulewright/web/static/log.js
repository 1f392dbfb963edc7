// Draws the log, the latest first.

import { html, spaced } from "./dom.js";
import { cube } from "./values.js";

const MAX_OUTCOMES = 8;

export function drawLog(view, catalogue, showWhole) {
  const lines = view.log.filter((each) => each.kind !== "start" || each.said.length).toReversed();
  return [
    html("h2", {}, lines.length ? "Log" : "The game"),
    lines.length > 0 && html("ol", {}, lines.map((each) => drawLine(each, catalogue))),
    view.log_is_whole ? html("p.about", {}, view.scene.doc) : html("button.quiet", { onclick: showWhole }, "Show all"),
  ];
}

function drawLine({ kind, player, steps, summary, said }, catalogue) {
  const known = steps.filter((step) => step !== null);
  const areListed = known.length > 0 && known.length <= MAX_OUTCOMES;
  const words = {
    move: () => known[0] ?? "a secret move",
    chance: () => `chance: ${areListed ? known.join(", ") : `${steps.length} drawn`}`,
    edit: () => `edit: ${known[0] ?? "hidden"}`,
    start: () => "start",
  }[kind]();
  return html(`li.${kind}`, {},
    player && cube(catalogue.players.get(player)),
    html("b", {}, spaced(words)),
    kind !== "start" && summary && html("span.summary", {}, spaced(summary)),
    said.map((sentence) => html("q", {}, sentence)));
}

/** The names that the last move chose or changed. */
export function touched({ log }, catalogue) {
  const move = log.findLast((each) => each.kind === "move");
  if (!move) return new Set();
  const names = [...(move.steps[0] ?? "").split(/[ +]/).slice(1), ...move.changes.map((each) => each.subject)];
  return new Set(names.filter((name) => !catalogue.players.has(name)));
}
