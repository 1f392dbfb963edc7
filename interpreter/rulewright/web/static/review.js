// Steps through a game without changing it. Meanwhile the game in play goes on unseen.

import { byId, html, redraw } from "./dom.js";
import { send } from "./line.js";
import { report } from "./messages.js";

const STEPS = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity };

// `wanted` is the moment that was last asked for, and `shown` the one that was last sent.
let show, live, wanted, shown, isFetching;

/** `draw` gets whichever view is to be on the page. */
export function showThrough(draw) {
  show = draw;
}

export function followLive(next) {
  // What was in review may have been for the eyes of whoever had the screen.
  if (live && (next.viewer !== live.viewer || next.game !== live.game)) wanted = null;
  live = next;
  if (wanted) review({ ...wanted });
  else show(live);
}

export function leaveReview() {
  wanted = null;
  show(live);
}

/** Shows a `step` of a `line` of a `game`. While one request is out, only the last of any others is kept. */
export async function review(moment) {
  wanted = moment;
  if (isFetching) return;
  isFetching = true;
  const words = Object.fromEntries(Object.entries(moment).map(([name, value]) => [name, String(value)]));
  const answer = await report(send("review", words));
  isFetching = false;
  if (wanted !== moment) return wanted && review(wanted);
  if (!answer) return leaveReview();
  shown = answer.review;
  wanted = { game: shown.game, rules: shown.rules, line: shown.line, step: shown.step };
  const may = { note: live.may.note, host: live.may.host };
  const idle = { plays: [], awaited: null, lingers: false, choosing: [], chosen: null };
  show({ ...live, ...idle, may, turn: answer.position, ...answer });
}

function goTo(step) {
  review({ ...wanted, step: Math.max(0, Math.min(step, shown.lines[wanted.line].last)) });
}

/** Steps by a key, and says whether it did. */
export function browse(key) {
  const isStep = wanted?.step !== undefined && Object.hasOwn(STEPS, key);
  if (isStep) goTo(wanted.step + STEPS[key]);
  return isStep;
}

export function drawReview({ review: moment, may }) {
  const panel = byId("review");
  panel.hidden = !moment;
  document.body.classList.toggle("reviewing", Boolean(moment));
  // The controls outlive a step, so that they can be dragged or held.
  redraw(panel, moment ? { ...moment, step: null } : null, () => moment && drawControls(moment, may.host));
  if (!moment) return;
  byId("review-step").value = moment.step;
  byId("review-count").textContent = `Step ${moment.step} of ${moment.lines[moment.line].last}`;
  for (const note of panel.querySelectorAll("[data-step]")) {
    note.classList.toggle("now", Number(note.dataset.step) === moment.step);
  }
}

function drawControls({ game, rules, line, lines, notes, shows_all: showsAll, in_play: isInPlay }, isHost) {
  const stepper = (label, sign, key) => html("button", { "aria-label": label, onclick: () => browse(key) }, sign);
  const onchange = ({ target }) => review({ game, rules, line: Number(target.value) });
  const resume = async () => (await report(send("resume", { game, rules }))) && leaveReview();
  return [
    html("p.row", {},
      stepper("To the start", "«", "Home"), stepper("A step back", "‹", "ArrowLeft"),
      html("b", { id: "review-count" }),
      stepper("A step on", "›", "ArrowRight"), stepper("To the end", "»", "End")),
    html("input", { id: "review-step", type: "range", max: String(lines[line].last), "aria-label": "Step",
      oninput: ({ target }) => goTo(Number(target.value)) }),
    lines.length > 1 && html("select", { id: "review-line", "aria-label": "Line of play", onchange },
      lines.map((each, at) => html("option", { value: String(at), selected: at === line },
        at ? `Taken back: steps ${each.from} to ${each.last}${each.over ? ", the end" : ""}` : "As it stands"))),
    notes.length > 0 && html("div.notes", {}, notes.map(({ step, by, text }) =>
      html("button", { "data-step": String(step), onclick: () => goTo(step) },
        html("b", {}, `${by}, step ${step}: `), text ?? html("i", {}, "shown once the game is over")))),
    !showsAll && html("p.unlisted", {}, "What is hidden stays so until the game is over."),
    html("p.row", {},
      html("button.final", { onclick: leaveReview }, "Back to the table"),
      isHost && !isInPlay && html("button", { onclick: resume }, "Go on with this game")),
  ];
}
