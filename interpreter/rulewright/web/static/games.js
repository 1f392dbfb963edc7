// The list of a table's games, in its menu.

import { byId, fill, html, listed } from "./dom.js";
import { send } from "./line.js";
import { report } from "./messages.js";
import { review } from "./review.js";

const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export async function listGames(onChosen) {
  const answer = await report(send("games"));
  if (!answer) return;
  const button = (label, { id, rules }) =>
    html("button", { onclick: () => review({ game: id, rules }).then(onChosen) }, label);
  fill(byId("games"),
    html("ol", {}, answer.games.map(([game, ...earlier]) => html("li", {},
      html("div", {},
        html("b", {}, result(game)),
        html("span", {}, [
          when(game),
          counted(game.steps, "step"),
          game.undone_lines && `${counted(game.undone_lines, "line")} taken back`,
          game.notes && counted(game.notes, "note"),
        ].filter(Boolean).join(" · ")),
        html("span", {}, game.seats.map((seat, at) => `p${at + 1} ${seat === "human" ? "person" : seat}`).join(", ")),
        html("span", {}, [game.title, `rules ${game.edition}`, ...game.settings].join(" · "))),
      html("p.row", {}, button("Review", game), earlier.map((each) => button(`Under rules ${each.edition}`, each)))))),
    answer.damaged.length > 0 && html("p", {}, `These cannot be read: ${answer.damaged.join(", ")}`),
    answer.folder && html("p.folder", {}, `They are kept in ${answer.folder}`));
}

function when({ started }) {
  const date = new Date(started);
  return !Number.isNaN(date.getTime()) && WHEN.format(date);
}

const won = (winners) => `${listed(winners) || "Nobody"} won`;

/** A game that was taken up again from an earlier save keeps the results that it has had. */
function result({ winners, in_play: isInPlay, other_results: others }) {
  const latest = winners ? won(winners) : isInPlay ? "In play" : "Unfinished";
  return [latest, ...others.map(won)].join("; before that, ");
}
