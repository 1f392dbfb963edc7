// Lights whatever on the table can be chosen next, and makes it a button.

import { keyOf } from "./catalogue.js";
import { beneath, cellsOf } from "./placing.js";

const THINGS = "[data-stands-for], [data-zone]";

const leadsTo = new WeakMap();
let litWords = new Set();

/** The choice that a click on an element would lead to, if it is lit. */
export const choiceAt = (element) => leadsTo.get(element.closest(".lit, .option"))?.();

/** Makes an element of the turn's panel lead to a choice, as what is lit does. */
export function leading(element, next) {
  leadsTo.set(element, next);
  return element;
}

/** Whether a word of an action is lit on the table, where it is easier to find than in a list. */
export const isAtHand = (offer, word) => litWords.has(`${offer.action} ${word}`);

/** On a small screen, what is lit may be far from the panel that says to choose from it. */
export function bringIntoSight() {
  const wanted = document.querySelector("#choices .unlisted") ? ":is(.board, #hand, .fact)" : "#hand";
  document.querySelector(`${wanted}:has(.lit)`)?.scrollIntoView({ block: "nearest" });
}

/** The field and keys of the zone, or of a player's own board, that an element is or lies in. */
const zoneOf = (element) => element.closest("[data-zone]")?.dataset.zone.split(" ");

/** Whether a zone fits a pattern. A key that is a number is a parameter's, whose word may not be known yet. */
const fits = ({ field, keys }, [name, ...entry], words) => field === name && keys.every((key, at) =>
  key === null || at >= entry.length || (typeof key === "number" ? (words[key] ?? entry[at]) : key) === entry[at]);

/** The words for a parameter that an element stands for where it lies. */
function wordsAt(element, parameter, words) {
  const zone = zoneOf(element);
  if (element.closest("#subjects") && parameter.zones.length > 0) return [];
  if (element.dataset.zone) return parameter.slots.some((slot) => fits(slot, zone, words)) ? [zone.at(-1)] : [];
  const board = element.closest(".board");
  const owner = board?.closest(".player")?.dataset.player;
  if ((board?.matches(":not(.tracks)") && !parameter.from_boards) || (owner && parameter.board && owner !== parameter.board)) return [];
  const isThere = zone
    ? parameter.zones.some((each) => fits(each, zone, words)) || (parameter.anywhere && !parameter.zones.length)
    : parameter.kind !== null;
  const prefix = keyOf(parameter.kind, "");
  const keys = isThere ? element.dataset.standsFor.split(" ") : [];
  return keys.filter((key) => key.startsWith(prefix)).map((key) => key.slice(prefix.length));
}

/** What a click on an element would choose for one action: a word, and the choice that it leads to. */
function wayAt(element, choice, offer, open, landings) {
  const parameter = choice.parameter(offer);
  const landing = Object.entries(Object.hasOwn(landings, offer.action) ? landings[offer.action] : {})
    .find(([, cell]) => element.dataset.standsFor?.split(" ").includes(keyOf(cell.kind, cell.name)));
  const words = landing ? [landing[0]] : wordsAt(element, parameter, choice.words);
  const word = words.find((each) => open.has(each)) ?? words.find((each) => choice.picked.includes(each));
  if (word !== undefined) return { offer, word, next: () => choice.choose(offer, word) };
  // A thing in one of several zones chooses its zone too, as a card in a row does.
  const [at, zone] = [choice.words.length, !element.dataset.zone && zoneOf(element)];
  const following = offer.parameters[at + 1];
  const pattern = zone && following?.zones.find((each) => each.keys.includes(at) && fits(each, zone, choice.words));
  const first = pattern && zone[1 + pattern.keys.indexOf(at)];
  if (!open.has(first)) return null;
  const within = choice.withWord(offer, first);
  const way = wayAt(element, within, within.offers[0], new Set(within.options(within.offers[0])), {});
  return way && { ...way, word: first, next: () => Object.assign(way.next(), { before: choice }) };
}

/** The cells under a shape that is held over one, and whether it may lie there. It slides to a place where it may. */
function covered(cell, choice, offer) {
  if (!cell) return { names: [], isLegal: false };
  const [way, name] = [choice.wayOf(offer), cell.dataset.spot];
  const legal = choice.placements(offer).at(way, name);
  const board = [...cell.closest(".board").querySelectorAll(".cell")].map((each) => each.dataset.spot);
  return { names: legal.length ? legal : beneath(way, name, board), isLegal: legal.length > 0 };
}

/** Shows the shape that is being placed over the cell that is pointed at. */
export function hover(target, choice) {
  const [cell, offer] = [target?.closest(".cell"), choice?.placing];
  const isThere = cell && offer && wordsAt(cell, choice.parameter(offer), choice.words).length > 0;
  const { names, isLegal } = covered(isThere ? cell : null, choice, offer);
  for (const each of document.querySelectorAll(".ghost")) each.classList.remove("ghost", "misfit");
  for (const name of names) {
    const { classList } = cell.closest(".board").querySelector(`.cell[data-spot="${name}"]`);
    classList.add("ghost", ...(isLegal ? [] : ["misfit"]));
  }
}

/** The starts of moves that an element which is not lit might have been meant for. */
export function attemptsAt(target, choice) {
  const element = target?.closest(THINGS);
  if (!element) return [];
  const attempts = [...choice.offers, ...(choice.before ? [] : choice.closed)].flatMap((offer) => {
    const [word] = choice.parameter(offer) ? wordsAt(element, choice.parameter(offer), choice.words) : [];
    if (!word) return [];
    const isPlaced = choice.parameter(offer).placed && offer.moves.length > 0;
    const items = isPlaced ? covered(element.closest(".cell"), choice, offer).names : [...choice.picked, word];
    // What hangs over the edge of the board cannot be written as a move.
    if (isPlaced && items.length < cellsOf(choice.wayOf(offer)).length) return [];
    return [[offer.action, ...choice.words, items.join("+")].join(" ")];
  });
  return attempts.length ? attempts : attemptsAt(element.parentElement, choice);
}

/** Marks as many copies of each thing as have been chosen. */
function markChosen(elements, choice) {
  const [offer, other] = choice.offers;
  const taken = offer && !other ? [...choice.words.map((word) => word.split("+")), choice.picked] : [];
  const isPick = offer?.parameters.some((parameter) => parameter.pick);
  const counts = new Map();
  taken.forEach((items, at) => {
    const left = [...items];
    for (const element of items.length ? elements : []) {
      const words = wordsAt(element, offer.parameters[at], choice.words);
      const room = Number(element.dataset.copies ?? 1);
      for (let found; (counts.get(element) ?? 0) < room && (found = left.findIndex((it) => words.includes(it))) >= 0;) {
        counts.set(element, (counts.get(element) ?? 0) + 1);
        left.splice(found, 1);
      }
    }
  });
  for (const element of elements) {
    element.classList.toggle("chosen", counts.has(element));
    element.classList.toggle("laid", counts.has(element) && offer.parameters.some((parameter) => parameter.placed));
    if (isPick && counts.has(element) && element.dataset.copies > 1) element.dataset.taken = counts.get(element);
    else delete element.dataset.taken;
  }
}

/** `suggested` are the words of the move that a hint advises. `landings` give some actions' numbers a cell each. */
export function light(choice, suggested, landings) {
  const elements = [...document.querySelectorAll(THINGS)];
  const offers = choice.forks.length ? [] : choice.offers.filter((offer) => choice.parameter(offer));
  const open = offers.map((offer) => new Set(choice.options(offer)));
  const advised = suggested[choice.words.length + 1]?.split("+") ?? [];
  litWords = new Set();
  markChosen(elements, choice);
  for (const element of elements) {
    const ways = offers.map((offer, at) => wayAt(element, choice, offer, open[at], landings)).filter(Boolean);
    for (const { offer, word } of ways) litWords.add(`${offer.action} ${word}`);
    element.classList.toggle("lit", ways.length > 0);
    const isAdvised = ways.some(({ offer, word }) => offer.action === suggested[0] && advised.includes(word));
    element.classList.toggle("advised", isAdvised);
    const attributes = { tabindex: 0, "data-word": ways[0]?.word, "aria-pressed": element.matches(".chosen") };
    if (!element.matches(".die")) attributes.role = "button";
    for (const [name, value] of Object.entries(attributes)) {
      if (ways.length) element.setAttribute(name, value);
      else element.removeAttribute(name);
    }
    const next = () => choice.among(ways.map((way) => way.next()), element.getBoundingClientRect());
    leadsTo.set(element, ways.length ? next : null);
  }
}
