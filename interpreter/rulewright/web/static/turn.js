// Draws the turn's panel: who is asked, the phase with its docs, and each action with what may be chosen for it.

import { html, spaced } from "./dom.js";
import { isAtHand, leading } from "./lighting.js";
import { paint } from "./paint.js";
import { cube } from "./values.js";

const MAX_LISTED = 6;

const listed = (names) => new Intl.ListFormat("en").format(names);

export function status(view) {
  const { asked, players } = view.scene;
  if (!asked) {
    const winners = players.filter((player) => player.won).map((player) => player.token.name);
    if (winners.length === 0) return "Game over: nobody wins";
    return `Game over: ${listed(winners)} ${winners.length > 1 ? "share the win" : "wins"}`;
  }
  if (view.may.move) return view.plays.length > 1 ? `${asked} to move` : "Your turn";
  return ["here", "away"].includes(view.seats[asked].sitter) ? `Waiting for ${asked}` : `${asked} is thinking…`;
}

export function drawPhase({ phases }) {
  const documented = phases.filter((phase) => phase.doc);
  const innermost = documented.at(-1);
  const path = phases.filter((phase) => phase.name !== "main").map((phase) => spaced(phase.name)).join(" › ");
  return [
    path && html("p.path", {}, path),
    innermost && html("details", {},
      html("summary", {}, html("span", {}, innermost.doc)),
      documented.slice(0, -1).reverse().map(({ name, doc }) => html("p", {}, html("b", {}, `${spaced(name)}: `), doc))),
  ];
}

export function drawResult({ players }) {
  return html("ol.result", {}, players.toSorted((a, b) => a.place - b.place).map(({ token, place, score }) =>
    html("li", { value: place }, cube(token), ` ${token.name}`, score !== null && html("b", {}, String(score)))));
}

export function drawAdvice(advice, play) {
  return html("div.advice", {}, html("p", {}, "The mcts bot would play"), advice.map(({ move, effort }) =>
    html("button", { onclick: () => play(move) }, spaced(move),
      effort !== null && html("small", {}, ` ${Math.round(effort * 100)}% of its search`))));
}

/** What a click would lead to: the changes that a whole move makes, or what there is to choose after it. */
export function drawPreview(next, previews) {
  const [offer, other] = next.offers;
  if (!offer || other) return null;
  const rest = next.move
    ? Object.hasOwn(previews, next.move) && previews[next.move]
    : !next.picked.length && `then ${next.options(offer).join(", ")}`;
  return [html("b", {}, spaced([offer.action, ...next.words, ...next.picked].join(" "))), rest && ` ${spaced(rest)}`];
}

export function drawChoice(choice, catalogue) {
  return [
    choice.before && leading(html("button.option.quiet.go-back", {}, "‹ Back"), () => choice.before),
    choice.offers.map((offer) => drawOffer(choice, offer, catalogue)),
  ];
}

function drawOffer(choice, offer, catalogue) {
  const parameter = choice.parameter(offer);
  const title = spaced([offer.action, ...choice.words].join(" "));
  const button = (name, properties, next, ...children) =>
    leading(html(`button.option${name}`, properties, children), next);
  const head = parameter && choice.offers.length === 1
    ? html("b.action", {}, title)
    : button(parameter ? ".action" : ".action.final", { "data-action": offer.action }, () => choice.only(offer), title);
  const options = choice.options(offer);
  const drawOption = (word) => {
    const token = catalogue.token(parameter.kind, word);
    const properties = { ...paint(token.colour), "data-word": word, title: catalogue.describe(token) };
    return button(".word", properties, () => choice.choose([offer], word), spaced(token.label));
  };
  const whole = parameter?.pick ? choice.pickedWord(offer) : undefined;
  const labels = choice.picked.map((item) => spaced(catalogue.token(parameter.kind, item).label));
  return html("div.offer", { "data-offer": offer.action },
    html("div.row", {}, head,
      parameter && parameter.name.length > 1 && html("i", {}, spaced(parameter.name)),
      options.length > MAX_LISTED && options.every((word) => isAtHand(parameter.kind, word))
        ? html("span.unlisted", {}, `choose from the ${options.length} that are lit`)
        : options.map(drawOption)),
    parameter?.pick && html("div.row", {},
      button(".final", { disabled: whole === undefined }, () => choice.withWord([offer], whole),
        `Confirm ${labels.join(", ") || (whole ? "nothing" : "")}`)),
    offer.doc && html("p.doc", { title: offer.doc }, offer.doc),
    offer.secret && html("p.doc", {}, "The others do not see what you choose."));
}
