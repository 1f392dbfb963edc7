// Draws what lies round the board: each player's holdings, the viewer's hand, the game's facts, and table rows.

import { keyOf, standsFor } from "./catalogue.js";
import { html, spaced } from "./dom.js";
import { paint, tint } from "./paint.js";
import { cube, drawEntries, drawValue } from "./values.js";

const FEW_ROWS = 4;

const grows = (fact) => fact.value.count !== null;
const isHand = (fact, catalogue) => fact.value.tokens.some((token) => catalogue.cardKinds.has(token.kind));

/** A hand as a count alone, for the viewer's mat, as the cards themselves lie in the middle. */
function counted(fact, catalogue) {
  const count = fact.value.count ?? 1;
  const value = { text: `${count} card${count === 1 ? "" : "s"}`, tokens: [], hidden: false, count };
  return isHand(fact, catalogue) ? { ...fact, value } : fact;
}

function drawFact(fact, catalogue, choosable) {
  const isEmpty = fact.value.count === 0 || (!fact.value.hidden && fact.value.text === "no");
  return html(isEmpty ? "div.fact.empty" : "div.fact", { "data-fact": fact.name },
    html("dt", { title: fact.doc || null }, spaced(fact.name)),
    html("dd", {}, drawValue(fact.value, catalogue, choosable)));
}

export function drawPlayers(view, catalogue, openSeats) {
  const { scene } = view;
  return scene.players.map(({ token, facts, score, won }) => {
    const { sitter } = view.seats[token.name];
    const isYou = view.plays.length === 1 && view.plays[0] === token.name;
    const caption = isYou ? "you" : sitter === "here" || sitter === "away" ? "person" : `${sitter} bot`;
    const isAsked = scene.asked === token.name;
    const kept = (token.name === view.viewer ? facts.map((fact) => counted(fact, catalogue)) : facts)
      .toSorted((a, b) => grows(a) - grows(b));
    return html(isAsked ? "article.player.asked" : "article.player", { "data-player": token.name },
      html("div.head", paint(token.colour),
        html("h3", standsFor(token), token.name),
        html("button.sitter", { onclick: openSeats, title: "Seats, bots and links" }, caption),
        won && html("span.won", {}, "★ wins"),
        score !== null && !scene.score_is_a_fact && html("span.score", {}, "score ", html("b", {}, String(score)))),
      kept.length > 0 && html("dl.facts", {}, kept.map((fact) => drawFact(fact, catalogue, isAsked))));
  });
}

export function drawHand(view, catalogue) {
  const own = view.scene.players.find(({ token }) => token.name === view.viewer);
  const hands = own?.facts.filter((fact) => isHand(fact, catalogue)) ?? [];
  return hands.length > 0 && html("dl.facts", {}, hands.map((fact) => drawFact(fact, catalogue, true)));
}

export function drawFacts({ facts }, catalogue) {
  return facts.length > 0 && html("dl.facts", {}, facts.map((fact) => drawFact(fact, catalogue, true)));
}

/** Draws the tables. What changes comes first, and what only repeats a board comes last. */
export function drawSheets({ sheets }, catalogue) {
  const isOnBoard = (sheet) =>
    sheet.rows.every((row) => row.members.some((name) => catalogue.onBoards.has(keyOf(row.token.kind, name))));
  const isMarked = (sheet) => sheet.rows.some((row) => row.marks.length);
  const rank = (sheet) => (isOnBoard(sheet) ? 3 : isMarked(sheet) ? 0 : sheet.changing ? 1 : 2);
  return sheets.toSorted((a, b) => rank(a) - rank(b)).map((sheet) =>
    html(sheet.rows.length > FEW_ROWS ? "div.sheet" : "div.sheet.short", {},
      html("h3", { title: sheet.doc || null }, spaced(sheet.kind)),
      html("div.plaques", {}, sheet.rows.map((row) => drawRow(sheet, row, catalogue, isOnBoard(sheet))))));
}

function drawRow(sheet, row, catalogue, isTinted) {
  const { token } = row;
  const colour = token.colour ?? (isTinted ? tint(sheet, row) : null);
  const marks = row.marks.map((mark) =>
    catalogue.players.has(mark) ? cube(catalogue.players.get(mark)) : html("span.mark", {}, spaced(mark)));
  return html("div.plaque", standsFor(...row.members.map((name) => ({ kind: token.kind, name }))),
    html("h4", paint(colour), spaced(token.label), marks),
    drawEntries(catalogue.entries(token), catalogue));
}
