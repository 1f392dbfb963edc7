// Lights whatever on the table can be chosen next, and makes it a button.

import { keyOf } from "./catalogue.js";

const leadsTo = new WeakMap();

/** The choice that a click on an element would lead to, if it is lit. */
export const choiceAt = (element) => leadsTo.get(element.closest(".lit, .option"))?.();

/** Makes an element of the turn's panel lead to a choice, as what is lit does. */
export function leading(element, next) {
  leadsTo.set(element, next);
  return element;
}

/** Whether there is something for a word on a board or in the hand, where it is easier to find than in a list. */
export const isAtHand = (kind, word) =>
  document.querySelector(`:is(#boards, #hand) [data-stands-for~="${CSS.escape(keyOf(kind, word))}"]`) !== null;

/** On a small screen, what is lit may be far from the panel that says to choose from it. */
export function bringIntoSight() {
  if (!document.querySelector("#choices .unlisted")) return;
  document.querySelector(":is(.board, #hand):has(.lit)")?.scrollIntoView({ block: "nearest" });
}

/** `suggested` are the words of the move that a hint advises. `landings` give some actions' numbers a cell each. */
export function light(choice, suggested, landings) {
  const open = new Map();
  const chosen = new Set();
  for (const offer of choice.offers) {
    choice.words.forEach((word, at) =>
      word.split("+").forEach((item) => chosen.add(keyOf(offer.parameters[at].kind, item))));
    const kind = choice.parameter(offer)?.kind;
    choice.picked.forEach((item) => chosen.add(keyOf(kind, item)));
    for (const word of new Set([...choice.options(offer), ...choice.picked])) {
      const cell = Object.hasOwn(landings, offer.action) && landings[offer.action][word];
      const key = cell ? keyOf(cell.kind, cell.name) : keyOf(kind, word);
      const { word: taken = word, offers = [] } = open.get(key) ?? {};
      if (taken === word) open.set(key, { word, offers: [...offers, offer] });
    }
  }
  const advised = suggested[choice.words.length + 1]?.split("+") ?? [];
  for (const element of document.querySelectorAll("[data-stands-for]")) {
    const keys = element.dataset.standsFor.split(" ");
    const options = keys.filter((key) => open.has(key)).map((key) => open.get(key));
    const option = options.find(({ word }) => !choice.picked.includes(word)) ?? options[0];
    const isChosen = keys.some((key) => chosen.has(key));
    const isAdvised = option?.offers.some(({ action }) => action === suggested[0]) && advised.includes(option.word);
    element.classList.toggle("lit", Boolean(option));
    element.classList.toggle("chosen", isChosen);
    element.classList.toggle("advised", Boolean(isAdvised));
    const attributes = { role: "button", tabindex: 0, "data-word": option?.word, "aria-pressed": isChosen };
    for (const [name, value] of Object.entries(attributes)) {
      if (option) element.setAttribute(name, value);
      else element.removeAttribute(name);
    }
    leadsTo.set(element, option && (() => choice.choose(option.offers, option.word)));
  }
}
