// Puts the server's drawing of the table on the page: the players' mats, the boards and the zones.

import { html, svg } from "./dom.js";

/** Builds an element from its name, attributes and children. */
function mount(node, inSvg = false) {
  if (typeof node === "string") return node;
  const [name, { "data-picture": picture, ...attributes }, children] = node;
  const tag = name.split(".")[0];
  if (picture) attributes.src = `${location.pathname}/picture?${new URLSearchParams({ name: picture })}`;
  const isSvg = inSvg || tag === "svg";
  const built = children.map((child) => mount(child, isSvg && tag !== "foreignObject"));
  return (isSvg ? svg : html)(name, attributes, built);
}

const designs = new CSSStyleSheet();
document.adoptedStyleSheets = [designs];
let designsFrom = "";

/** Gives the page the CSS of the templates' faces that are in sight. */
export function styleDesigns({ drawing: { css } }) {
  if (css !== designsFrom) designs.replaceSync(css.replaceAll("\0", location.pathname));
  designsFrom = css;
}

export const drawMiddle = ({ drawing }) => drawing.middle.map((node) => mount(node));

export const drawSubjects = ({ drawing }) => drawing.subjects.map((node) => mount(node));

/** The tile that a move lays, turned by so many degrees: one that the move has named, or else the one in question. */
export function turnedTile(keys, degrees) {
  const named = keys.map((key) => `[data-stands-for~="${CSS.escape(key)}"]`);
  const sheets = [...named, "#subjects .face"].map((where) => document.querySelector(`${where} .sheet`));
  const sheet = sheets.find(Boolean);
  if (sheet) {
    const fill = getComputedStyle(sheet).getPropertyValue("--fill");
    return html("span.turned.face.own", { "--fill": fill, "--turn": degrees }, sheet.cloneNode(true));
  }
  const tile = [...named, "#subjects"].map((where) => document.querySelector(`${where} .whole`)).find(Boolean);
  return tile && html("span.turned", { "--fill": getComputedStyle(tile).getPropertyValue("--fill"), "--turn": degrees },
    [...tile.querySelectorAll("img, .art")].map((part) => part.cloneNode(true)));
}

export function drawPlayers(view, catalogue, openSeats) {
  const { scene } = view;
  return scene.players.map(({ token, score, won }) => {
    const { sitter } = view.seats[token.name];
    const isYou = view.plays.length === 1 && view.plays[0] === token.name;
    const caption = isYou ? "you" : sitter === "here" || sitter === "away" ? "person" : `${sitter} bot`;
    return html(scene.asked === token.name ? "article.player.asked" : "article.player", { "data-player": token.name },
      html("div.head", paint(token.colour),
        html("h3", { "data-stands-for": `${token.kind}:${token.name}` }, token.name),
        html("button.sitter", { onclick: openSeats, title: "Seats, bots and links" }, caption),
        won && html("span.won", {}, "★ wins"),
        score !== null && !scene.score_is_a_fact && html("span.score", {}, `${scene.score_name} `, html("b", {}, String(score)))),
      view.drawing.mats[token.name].length > 0
        && html("div.mat", {}, view.drawing.mats[token.name].map((node) => mount(node))));
  });
}

const canvas = document.createElement("canvas").getContext("2d");

/** The variables `--fill` and `--ink`, or none if the browser knows no such colour. */
export function paint(colour) {
  if (!colour || !CSS.supports("color", colour)) return {};
  canvas.fillStyle = "#fff";
  canvas.fillStyle = colour;
  const [red, green, blue] = [1, 3, 5].map((at) => parseInt(canvas.fillStyle.slice(at, at + 2), 16));
  return { "--fill": colour, "--ink": 0.3 * red + 0.59 * green + 0.11 * blue < 150 ? "#fff" : "#221c12" };
}

export function cube(token) {
  return html("span.cube", { ...paint(token.colour), title: token.name, role: "img", "aria-label": token.name },
    token.name.slice(1));
}
