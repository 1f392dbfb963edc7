// Holds the latest view and the move in the making, and draws the page from them.

import { drawBoard } from "./board.js";
import { Catalogue } from "./catalogue.js";
import { Choice } from "./choice.js";
import { byId, fill, html, redraw } from "./dom.js";
import { drawFacts, drawHand, drawPlayers, drawSheets } from "./holdings.js";
import { keepFocus, listenToKeys } from "./keys.js";
import { bringIntoSight, choiceAt, light } from "./lighting.js";
import { ask, listen, send } from "./line.js";
import { drawLog, touched } from "./log.js";
import { drawMenu, openMenu } from "./menu.js";
import { banner, report, toast } from "./messages.js";
import { drawAdvice, drawChoice, drawPhase, drawPreview, drawResult, status } from "./turn.js";
import { cube } from "./values.js";

let view, catalogue, choice, advice, declinedRevision, clickedAt;

function receive(next) {
  const [before, focused] = [view, document.activeElement];
  view = next;
  catalogue = new Catalogue(view.scene);
  const isNewTurn = view.position !== before?.position || view.may.move !== before.may.move;
  if (isNewTurn) [choice, advice] = [new Choice(view.scene.offers), null];
  if (before && view.notice && view.notice.id !== before.notice?.id) toast(view.notice.text);
  drawTable();
  drawBanners();
  drawTurn(focused);
  if (isNewTurn) bringIntoSight();
  document.body.dataset.position = view.position;
}

function drawTable() {
  const { scene } = view;
  const recent = touched(view, catalogue);
  const seen = [view.position, view.viewer, view.awaited];
  document.title = `${view.may.move && view.plays.length === 1 ? "● " : ""}${scene.title}`;
  byId("title").textContent = scene.title;
  byId("role").textContent = view.role in view.seats ? `seat ${view.role}` : view.role;
  byId("felt").classList.toggle("boardless", !scene.boards.length);
  byId("felt").classList.toggle("bare", !scene.sheets.length && !scene.facts.length);
  redraw(byId("players"), [seen, view.seats], () => drawPlayers(view, catalogue, openMenu));
  redraw(byId("boards"), seen, () => scene.boards.map((board) => drawBoard(board, catalogue, recent)));
  redraw(byId("facts"), seen, () => drawFacts(scene, catalogue));
  redraw(byId("hand"), seen, () => drawHand(view, catalogue));
  redraw(byId("sheets"), seen, () => drawSheets(scene, catalogue));
  redraw(byId("log"), [seen, view.log_is_whole], () => drawLog(view, catalogue, () => ask("whole_log", "yes")));
  redraw(byId("phase"), scene.phases, () => drawPhase(scene));
  redraw(byId("status"), [status(view), scene.asked], () =>
    [scene.asked && cube(catalogue.players.get(scene.asked)), status(view)]);
  drawMenu(view, catalogue);
}

function drawTurn(focused = document.activeElement) {
  fill(byId("choices"),
    !view.scene.asked && drawResult(view.scene),
    view.awaited && html("button.final", { onclick: () => ask("looking", view.awaited) }, `I am ${view.awaited}`),
    advice && (advice.length ? drawAdvice(advice, play) : html("p.advice", {}, "Thinking…")),
    drawChoice(choice, catalogue));
  fill(byId("preview"));
  light(choice, advice?.[0]?.move.split(" ") ?? [], view.landings);
  byId("undo").disabled = !view.may.undo;
  byId("hint").disabled = !view.may.move;
  keepFocus(focused);
}

function drawBanners() {
  const { revision } = view;
  const decline = () => {
    declinedRevision = revision.id;
    drawBanners();
  };
  const replay = () => report(send("replay"));
  const news = revision && revision.id !== declinedRevision;
  banner("lost", null);
  banner("trouble", view.trouble);
  banner("unsaved", view.unsaved && "The server cannot keep this game on disk. Save it, or a restart will lose it.");
  banner("revised", news && view.may.host && !revision.mistakes && "The rules file has changed.",
    { "Replay under the new rules": replay, "Not now": decline });
  banner("mistaken", news && revision.mistakes && `The edited rules have mistakes.\n${revision.mistakes}`);
  banner("rumour", news && !view.may.host && "The rules file has changed. The host can replay the game under it.",
    { Dismiss: decline });
}

function go(next) {
  if (next.move) return play(next.move);
  choice = next;
  drawTurn();
  bringIntoSight();
}

async function play(move) {
  const { position } = view;
  advice = null;
  go(new Choice([]));
  const answer = await report(send("move", { position, move }));
  if (!answer && view.position === position) go(new Choice(view.scene.offers));
}

async function hint() {
  const { position } = view;
  advice = [];
  drawTurn();
  const answer = await report(send("hint", { position }));
  if (view.position !== position || !advice) return;
  advice = answer?.advice;
  drawTurn();
}

function preview({ target }) {
  const next = choiceAt(target);
  fill(byId("preview"), next && drawPreview(next, view.previews));
}

function click({ target, detail }) {
  // The second half of a double click must not make the next move too, which may be another player's.
  if (detail === 2 && view?.position !== clickedAt) return;
  clickedAt = view?.position;
  const next = choiceAt(target);
  if (next) go(next);
  else if (target.closest(".chosen") && choice.before) go(choice.before);
}

document.addEventListener("click", click);
document.addEventListener("pointerover", preview);
document.addEventListener("focusin", preview);
byId("undo").onclick = () => report(send("undo", { position: view.position }));
byId("hint").onclick = hint;
listenToKeys({
  escape: () => choice?.before && go(choice.before),
  u: () => byId("undo").click(),
  h: () => byId("hint").click(),
});
listen(receive, (text) => banner("lost", text));
