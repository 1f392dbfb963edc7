// The table's menu: who sits where, the links, the rulebook, saving, loading, starting again, and past games.

import { byId, html, redraw } from "./dom.js";
import { listGames } from "./games.js";
import { send } from "./line.js";
import { report } from "./messages.js";
import { cube } from "./table.js";

const SITTERS = { here: "at the host's screen", away: "by its own link", strongest: "strongest bot that is ready" };

const menu = byId("menu");

export function openMenu() {
  menu.showModal();
  listGames(() => menu.close());
}

export function drawMenu(view, catalogue) {
  redraw(byId("seats"), [view.seats, view.links], () => [
    Object.entries(view.seats).map(([player, seat]) =>
      html("div.seat", {}, html("b", {}, cube(catalogue.players.get(player)), ` ${player}`),
        drawSitter(player, seat), drawLink(player, view.links[player]))),
    view.links.onlooker && html("div.seat", {}, html("b", {}, "Onlookers"), html("span", {}, "only watch"),
      drawLink("onlookers", view.links.onlooker)),
  ]);
  byId("save").disabled = !view.may.save;
  byId("save").title = view.may.save ? "" : "A save shows everything, so until the end only the host can make one.";
  byId("load").hidden = byId("restart").hidden = !view.may.host;
  byId("replay").hidden = !view.may.host || !view.revision || Boolean(view.revision.mistakes);
}

function drawSitter(player, { sitter, choices }) {
  const onchange = ({ target }) => report(send("seat", { player, sitter: target.value }));
  const label = `Who plays ${player}`;
  return html("select", { id: `sitter-${player}`, "aria-label": label, disabled: !choices.length, onchange },
    [...new Set([...choices, sitter])].map((each) =>
      html("option", { value: each, selected: each === sitter }, SITTERS[each] ?? `${each} bot`)));
}

function drawLink(whom, path) {
  if (!path) return null;
  const field = html("input", { readonly: true, value: new URL(path, location.origin), "aria-label": `Link for ${whom}` });
  const onclick = async ({ target }) => {
    field.select();
    // Only a page on loopback or HTTPS has the newer way.
    const copied = await navigator.clipboard?.writeText(field.value).then(() => true, () => false);
    if (copied || document.execCommand("copy")) target.textContent = "Copied";
  };
  return html("span.link", {}, field, html("button", { onclick }, "Copy link"));
}

async function save() {
  const answer = await report(send("save"));
  if (!answer) return;
  const href = URL.createObjectURL(new Blob([answer.save], { type: "application/json" }));
  const name = byId("title").textContent.toLowerCase().match(/[\p{L}\p{N}]+/gu)?.join("-") ?? "game";
  html("a", { href, download: `${name}.json` }).click();
}

const closing = (work) => (event) => {
  menu.close();
  work(event);
};

byId("rules").onclick = () => window.open(`${location.pathname}/rules`, "_blank", "noopener");
byId("open-menu").onclick = openMenu;
byId("close-menu").onclick = () => menu.close();
byId("save").onclick = closing(save);
byId("load").onclick = () => byId("file").click();
byId("file").onchange = closing(async ({ target }) => {
  if (target.files[0]) await report(send("load", target.files[0]));
  target.value = "";
});
byId("replay").onclick = closing(() => report(send("replay")));
byId("restart").onclick = closing(() => confirm("Put this game aside and start again?") && report(send("restart")));
