// A screen that changes hands: what it says, and the buttons that take it and give it up.

import { html } from "./dom.js";
import { send } from "./line.js";
import { report } from "./messages.js";

/** Whose cube heads the turn's panel, and its words, where the screen or a review decides them. */
export function screenStatus({ review, awaited, lingers, viewer, scene }) {
  if (review) return scene.asked ? [scene.asked, `${scene.asked} was to move`] : null;
  if (awaited) return [awaited, `Pass the screen to ${awaited}`];
  return lingers ? [viewer, `For ${viewer} alone`] : null;
}

export function drawHandOver({ awaited, lingers, position, log, viewer }) {
  // The second half of a double click was aimed at whatever stood here before.
  const button = (label, command, words) =>
    html("button.final", { onclick: ({ detail }) => detail < 2 && report(send(command, words)) }, label);
  if (awaited) return button(`I am ${awaited}`, "take", { player: awaited, position });
  if (!lingers) return null;
  const since = Math.max(0, log.findLastIndex((each) => each.player === viewer));
  return html("div.lingering", {},
    log.slice(since).flatMap((each) => each.said).map((sentence) => html("q", {}, sentence)),
    html("p", {}, "You have learnt something that the others have not."),
    button("Hide it and pass on", "leave", {}));
}
