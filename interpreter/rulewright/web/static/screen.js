// Whom the table waits for: a screen that changes hands, and players who choose at the same time.

import { html, listed, spaced } from "./dom.js";
import { send } from "./line.js";
import { report } from "./messages.js";

/** Whose cube heads the turn's panel, and its words, where the screen or a review decides them. */
export function screenStatus({ review, awaited, takers, lingers, viewer, scene, choosing, may }) {
  if (review) return scene.asked ? [scene.asked, `${scene.asked} was to move`] : null;
  if (awaited) return [awaited, `Pass the screen to ${takers.join(" or ")}`];
  if (lingers) return [viewer, `For ${viewer} alone`];
  return choosing.length && !may.move ? [null, `Waiting for ${listed(choosing)}`] : null;
}

export function drawChoosing({ choosing, chosen }) {
  return choosing.length > 0 && html("p.choosing", {},
    chosen && `You chose ${spaced(chosen)}. `, `Yet to choose: ${listed(choosing)}.`);
}

export function drawHandOver({ awaited, takers, lingers, position, log, viewer }) {
  // The second half of a double click was aimed at whatever stood here before.
  const button = (label, command, words) =>
    html("button.final", { onclick: ({ detail }) => detail < 2 && report(send(command, words)) }, label);
  if (awaited) return html("p.row", {}, takers.map((player) => button(`I am ${player}`, "take", { player, position })));
  if (!lingers) return null;
  const since = Math.max(0, log.findLastIndex((each) => each.player === viewer));
  return html("div.lingering", {},
    log.slice(since).flatMap((each) => each.said).map((sentence) => html("q", {}, sentence)),
    html("p", {}, "You may have learnt something that the others have not."),
    button("Hide it and pass on", "leave", {}));
}
