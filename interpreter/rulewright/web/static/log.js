// Draws the log, the latest first, and marks on the table what has changed.

import { html } from "./dom.js";
import { cube } from "./table.js";

const MAX_RECENT = 2;

const isTold = (each) => (each.kind !== "start" && !each.is_bare) || each.said.length || each.later.length;

export function drawLog(view, catalogue, showWhole) {
  const lines = view.log.filter(isTold).toReversed();
  return [
    html("h2", {}, lines.length ? "Log" : "The game"),
    lines.length > 0 && html("ol", {}, lines.map((each) => drawLine(each, catalogue))),
    view.log_is_whole ? html("p.about", {}, view.scene.doc) : html("button.quiet", { onclick: showWhole }, "Show all"),
  ];
}

function drawLine(entry, catalogue) {
  const { kind, player, steps, text, summary, said, later, is_bare: isBare } = entry;
  return html(isBare ? "li" : `li.${kind}`, { "data-step": steps[0] },
    !isBare && [player && cube(catalogue.players.get(player)), text && html("b", {}, text, " ")],
    kind !== "start" && summary && html("span.summary", {}, summary),
    later.map(({ phase, summary }) => html("p.later", {}, html("i", {}, phase), ": ", html("span.summary", {}, summary))),
    said.map((sentence) => html("q", {}, sentence)));
}

/** The log from the end of the viewer's last turn. Where seats share a screen, the viewer is whoever is asked. */
function sinceLastTurn({ log, plays, scene }) {
  const me = plays.length === 1 ? plays[0] : scene.asked;
  const others = log.findLastIndex(({ player }) => player && player !== me);
  const own = log.findLastIndex(({ player }, at) => player === me && at < others);
  const isMine = me === scene.asked && others >= 0;
  const last = log.findLastIndex(({ kind }) => kind === "move");
  return log.slice(isMine ? own + 1 : last < 0 ? log.length : last).filter(({ kind }) => kind !== "start");
}

/** The last moves in a line or two, for a screen on which the log is out of sight. */
export function drawRecent(view, catalogue) {
  const told = view.log.filter(({ kind, is_bare: isBare, text }) => !isBare && text && ["move", "chance"].includes(kind));
  const said = view.log.at(-1)?.said.at(-1);
  return [
    told.slice(-MAX_RECENT).map((each) =>
      html("span", {}, each.player && cube(catalogue.players.get(each.player)), each.text)),
    said && html("q", {}, said),
  ];
}

export function markRecent(view) {
  const marks = new Set(sinceLastTurn(view).flatMap(({ changes }) => changes.flatMap((change) => change.marks)));
  for (const element of document.querySelectorAll("[data-mark], [data-zone]")) {
    element.classList.toggle("recent", marks.has(element.dataset.mark ?? element.dataset.zone));
  }
}
