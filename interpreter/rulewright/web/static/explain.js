// Explains what is pointed at: what a move would cost and change, or the rule's reason against it.

import { byId, fill, html, spaced } from "./dom.js";
import { attemptsAt, choiceAt } from "./lighting.js";
import { send } from "./line.js";

const PAUSE_MS = 120;

let known = new Map();
let position, viewer, timer, latest;

/** The server's `reason`, `cost` and `effect` for a move or the start of one. */
export function explained(view, move) {
  if (position !== view.position || viewer !== view.viewer) known = new Map();
  ({ position, viewer } = view);
  if (!known.has(move)) known.set(move, send("explain", { position, move }).catch(() => ({})));
  return known.get(move);
}

/** Without a pointer that hovers, nobody has seen what a move costs. */
export const needsConfirming = () => matchMedia("(hover: none), (width < 760px)").matches;

export function forgetExplanation() {
  clearTimeout(timer);
  latest = null;
  fill(byId("preview"));
}

export function explain(target, view, choice) {
  if (target.closest("#preview") || !view?.may.move) return;
  forgetExplanation();
  const mine = (latest = {});
  timer = setTimeout(async () => {
    const lines = await linesFor(target, view, choice);
    if (latest === mine) fill(byId("preview"), lines);
  }, PAUSE_MS);
}

async function linesFor(target, view, choice) {
  const next = choiceAt(target)?.settled;
  if (next?.forks.length) return line(next.forks.map(({ offers }) => offers[0].action).join(" or "));
  if (next?.move) {
    const { cost, effect } = await explained(view, next.move);
    return line(next.move, [cost && `costs ${cost}`, effect].filter(Boolean).join(" · "));
  }
  if (next) {
    const [offer, other] = next.offers;
    const rest = offer && !next.picked.length && !next.placing && `then ${spaced(next.options(offer).join(", "))}`;
    return offer && !other && line([offer.action, ...next.words, ...next.picked].join(" "), rest);
  }
  const closed = target.closest("[data-closed]")?.dataset.closed;
  const attempts = closed ? [closed] : target.closest(".chosen") ? [] : attemptsAt(target, choice);
  const answers = await Promise.all(attempts.map((attempt) => explained(view, attempt)));
  return answers.map(({ reason }, at) => reason && line(attempts[at], reason, ".refused"));
}

const line = (move, text, style = "") =>
  html(`span${style}`, {}, html("b", {}, spaced(move)), text && ` ${text}`);
