// A move in the making. It narrows the legal moves word by word, and knows nothing of the page.

import { Placements } from "./placing.js";

const placementsOf = new WeakMap();

const itemsOf = (word) => (word === "nothing" ? [] : word.split("+"));

/** What is left of `items` without `taken`, or null if they do not hold all of those. */
function without(items, taken) {
  const left = [...items];
  for (const item of taken) {
    if (!left.includes(item)) return null;
    left.splice(left.indexOf(item), 1);
  }
  return left;
}

/**
 * `offers` are the actions that agree with the `words` so far. `picked` are the items of a word that has several.
 * `forks` are the choices that one click could have meant, and `cost` is that of a move which waits to be confirmed.
 * A shape that is being placed lies one `way`; once it is put down `at` a cell, what it covers is `picked`.
 */
export class Choice {
  constructor(offers, words = [], picked = [], before = null) {
    this.offers = offers.filter((offer) => offer.moves.length);
    this.closed = offers.filter((offer) => !offer.moves.length);
    Object.assign(this, { words, picked, before, forks: [], cost: null, way: null, at: null });
  }

  /** The text of the move, once nothing is left to choose. */
  get move() {
    const [offer, other] = this.offers;
    return this.before && offer && !other && !this.parameter(offer) ? [offer.action, ...this.words].join(" ") : null;
  }

  parameter(offer) {
    return offer.parameters[this.words.length];
  }

  /** The words, or the items of a pick, that may come next. */
  options(offer) {
    if (!this.parameter(offer)) return [];
    if (this.parameter(offer).placed) return this.placements(offer).cells(this.wayOf(offer));
    const words = offer.moves.map((move) => move[this.words.length]);
    const isPick = this.parameter(offer).pick;
    return [...new Set(isPick ? words.flatMap((word) => without(itemsOf(word), this.picked) ?? []) : words)];
  }

  /** The first action whose next word is a placement. */
  get placing() {
    return this.forks.length ? undefined : this.offers.find((offer) => this.parameter(offer)?.placed);
  }

  placements(offer) {
    if (!placementsOf.has(offer)) {
      placementsOf.set(offer, new Placements(new Set(offer.moves.map((move) => move[this.words.length]))));
    }
    return placementsOf.get(offer);
  }

  wayOf(offer) {
    return this.placements(offer).way(this.way);
  }

  /** The choice after a "turn" or a "flip" of the shape, which stays down if it still fits; null if it has none. */
  after(change, offer = this.placing) {
    const way = offer && this.placements(offer).after(change, this.wayOf(offer));
    if (!way) return null;
    const picked = this.at ? this.placements(offer).at(way, this.at) : [];
    return Object.assign(new Choice(this.offers, this.words, picked, this.before), { closed: this.closed, way, at: this.at });
  }

  /** The choice once a shape that has been put down is left there. */
  get settled() {
    return this.at && this.picked.length ? this.withWord(this.offers[0], this.picked.join("+")) : this;
  }

  /** How many items a pick may have, from the fewest. */
  sizes(offer) {
    return [...new Set(offer.moves.map((move) => itemsOf(move[this.words.length]).length))].sort((a, b) => a - b);
  }

  /** The word that the picked items make, if it is a legal one. */
  pickedWord(offer) {
    const words = offer.moves.map((move) => move[this.words.length]);
    return words.find((word) => without(itemsOf(word), this.picked)?.length === 0);
  }

  only(offer) {
    return Object.assign(new Choice([offer], this.words, this.picked, this), { way: this.way });
  }

  /** An item that is picked, and cannot be again, is put back. */
  choose(offer, word) {
    if (!this.parameter(offer).pick) return this.withWord(offer, word);
    if (this.parameter(offer).placed) {
      const way = this.wayOf(offer);
      const picked = this.placements(offer).at(way, word);
      return Object.assign(new Choice([offer], this.words, picked, this.at ? this.before : this), { way, at: word });
    }
    const isOpen = this.options(offer).includes(word);
    const picked = isOpen ? [...this.picked, word] : this.picked.filter((item) => item !== word);
    return new Choice([offer], this.words, picked, this);
  }

  withWord(offer, word) {
    const moves = offer.moves.filter((move) => move[this.words.length] === word);
    return new Choice([{ ...offer, moves }], [...this.words, word], [], this);
  }

  /** The one choice that a click can mean, or else a question about that `place` on the screen. */
  among(choices, place) {
    if (choices.length === 1) return choices[0];
    return Object.assign(new Choice(this.offers, this.words, this.picked, this), { forks: choices, place });
  }
}
