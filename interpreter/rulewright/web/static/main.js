// Holds the latest view and the move in the making, and draws the page from them.

import { Catalogue } from "./catalogue.js";
import { Choice } from "./choice.js";
import { byId, fill, html, redraw } from "./dom.js";
import { explain, explained, forgetExplanation, needsConfirming } from "./explain.js";
import { keepFocus, listenToKeys } from "./keys.js";
import { bringIntoSight, choiceAt, hover, light } from "./lighting.js";
import { ask, listen, send } from "./line.js";
import { drawLog, drawRecent, markRecent } from "./log.js";
import { drawMenu, openMenu } from "./menu.js";
import { banner, forget, report, toast } from "./messages.js";
import { openNote } from "./notes.js";
import { browse, drawReview, followLive, leaveReview, showThrough } from "./review.js";
import { drawChoosing, drawHandOver, screenStatus } from "./screen.js";
import { cube, drawMiddle, drawPlayers, drawSubjects, styleDesigns } from "./table.js";
import { drawAdvice, drawChoice, drawPhase, drawResult, drawTotals, status } from "./turn.js";

// `live` is the game in play. `view` is what is drawn: that, or a moment in review.
let live, view, catalogue, choice, advice, declinedRevision, readReport, clickedAt, pointedAt;

function receive(next) {
  const before = live;
  live = next;
  if (live.viewer !== before?.viewer || live.position !== before.position) forget();
  if (before && live.notice && live.notice.id !== before.notice?.id) toast(live.notice.text);
  drawBanners();
  drawMenu(live, new Catalogue(live.scene));
  followLive(live);
}

function show(next) {
  const [before, focused] = [view, document.activeElement];
  view = next;
  catalogue = new Catalogue(view.scene);
  const isNewTurn = view.turn !== before?.turn || view.may.move !== before.may.move
    || view.viewer !== before.viewer;
  if (isNewTurn) [choice, advice] = [new Choice(view.scene.offers), null];
  drawTable();
  drawReview(view);
  drawTurn(focused);
  if (isNewTurn) bringIntoSight();
  document.body.dataset.position = view.position;
}

function drawTable() {
  const { scene } = view;
  const seen = [view.position, view.viewer, view.awaited, view.may.move, view.drawing.version];
  styleDesigns(view);
  document.title = `${view.may.move && view.plays.length === 1 ? "● " : ""}${scene.title}`;
  byId("title").textContent = scene.title;
  byId("role").textContent = view.role in view.seats ? `seat ${view.role}` : view.role;
  redraw(byId("players"), [seen, view.seats], () => drawPlayers(view, catalogue, openMenu));
  redraw(byId("middle"), seen, () => drawMiddle(view));
  redraw(byId("subjects"), seen, () => drawSubjects(view));
  redraw(byId("recent"), seen, () => drawRecent(view, catalogue));
  markRecent(view);
  redraw(byId("log"), [seen, view.log_is_whole], () => drawLog(view, catalogue, () => ask("whole_log", "yes")));
  fill(byId("totals"), drawTotals(view));
  byId("question").textContent = scene.question;
  redraw(byId("phase"), scene.phases, () => drawPhase(scene));
  const [whose, heading] = screenStatus(view) ?? [scene.asked, status(view)];
  redraw(byId("status"), [heading, whose], () => [whose && cube(catalogue.players.get(whose)), heading]);
}

function drawTurn(focused = document.activeElement) {
  light(choice, advice?.advice?.[0]?.move.split(" ") ?? [], view.landings);
  hover(pointedAt?.isConnected && !choice.at ? pointedAt : null, choice);
  fill(byId("choices"),
    view.verdict && drawResult(view.verdict),
    drawChoosing(view),
    drawHandOver(view),
    advice && (advice.advice ? drawAdvice(advice, play) : html("p.advice", {}, "Thinking…")),
    drawChoice(choice, catalogue, play));
  forgetExplanation();
  byId("undo").disabled = !view.may.undo;
  byId("redo").disabled = !view.may.redo;
  byId("open-note").hidden = !view.may.note;
  byId("hint").disabled = !view.may.hint;
  keepFocus(focused);
}

function drawBanners() {
  const { revision, may } = live;
  const decline = () => {
    declinedRevision = live.revision?.id;
    if (may.host) toast("The Table menu still has the replay.");
    drawBanners();
  };
  const replay = () => report(send("replay"));
  const news = revision && revision.id !== declinedRevision;
  banner("lost", null);
  banner("trouble", live.trouble);
  banner("unsaved", live.unsaved && "The server cannot keep this game on disk. Save it, or a restart will lose it.");
  if (!live.report) readReport = null;
  banner("report", live.report !== readReport && live.report, { Dismiss: dismissReport });
  banner("revised", news && may.host && !revision.mistakes && "The rules file has changed.",
    { "Replay under the new rules": replay, "Not now": decline });
  banner("mistaken", news && revision.mistakes && `The edited rules have mistakes.\n${revision.mistakes}`);
  banner("template", live.template_mistakes && `A template has a mistake, so its cards are plain.\n${live.template_mistakes}`);
  banner("rumour", news && !may.host && "The rules file has changed. The host can replay the game under it.",
    { Dismiss: decline });
}

function dismissReport() {
  readReport = live.report;
  drawBanners();
}

async function go(next) {
  if (!needsConfirming()) next = next.settled;
  if (next.move && needsConfirming()) {
    const before = choice;
    next.cost = (await explained(view, next.move)).cost;
    if (choice !== before) return;
  }
  if (next.move && !next.cost) return play(next.move);
  choice = next;
  drawTurn();
  bringIntoSight();
}

async function play(move) {
  const { position, turn } = view;
  advice = null;
  go(new Choice([]));
  const answer = await report(send("move", { position, move }));
  if (!answer && view.turn === turn) go(new Choice(view.scene.offers));
}

async function hint() {
  const { position } = view;
  advice = {};
  drawTurn();
  const answer = await report(send("hint", { position }));
  if (view.position !== position || !advice) return;
  advice = answer;
  drawTurn();
}

function reorient(change) {
  const next = choice?.after(change);
  if (!next) return;
  // Drawing may move the focus, but the shape stays under a pointer that holds it.
  const held = pointedAt?.matches(":hover") && pointedAt;
  choice = next;
  drawTurn();
  if ((held || pointedAt)?.isConnected) preview({ target: held || pointedAt });
}

function preview({ target }) {
  pointedAt = target;
  hover(matchMedia("(hover: none)").matches && !target.matches(":focus-visible") ? null : target, choice);
  explain(target, view, choice);
}

function click({ target, detail }) {
  // The second half of a double click must not make the next move too, which may be another player's.
  if (detail === 2 && view?.position !== clickedAt) return;
  clickedAt = view?.position;
  const next = choiceAt(target);
  if (next) go(next);
  else if (choice?.before && (target.closest(".chosen") || choice.forks.length)) go(choice.before);
  else preview({ target });
}

document.addEventListener("click", click);
document.addEventListener("pointerover", preview);
document.addEventListener("focusin", preview);
for (const command of ["undo", "redo"]) {
  // The second half of a double click would take back another move.
  byId(command).onclick = ({ detail }) => detail < 2 && report(send(command, { position: view.position }));
}
byId("hint").onclick = hint;
byId("open-note").onclick = () => openNote(view.moment, live.viewer ?? live.role);
listenToKeys({
  escape: () => (view?.review ? leaveReview() : choice?.before && go(choice.before)),
  u: () => byId("undo").click(),
  r: () => byId("redo").click(),
  t: () => reorient("turn"),
  f: () => reorient("flip"),
  h: () => byId("hint").click(),
  n: () => view?.may.note && byId("open-note").click(),
}, browse);
showThrough(show);
listen(receive, (text) => banner("lost", text));
