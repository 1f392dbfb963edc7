// A move in the making. It narrows the legal moves word by word, and knows nothing of the page.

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
 */
export class Choice {
  constructor(offers, words = [], picked = [], before = null) {
    this.offers = offers.filter((offer) => offer.moves.length);
    this.closed = offers.filter((offer) => !offer.moves.length);
    Object.assign(this, { words, picked, before, forks: [], cost: null });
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
    const words = offer.moves.map((move) => move[this.words.length]);
    const isPick = this.parameter(offer).pick;
    return [...new Set(isPick ? words.flatMap((word) => without(itemsOf(word), this.picked) ?? []) : words)];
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
    return new Choice([offer], this.words, this.picked, this);
  }

  /** An item that is picked, and cannot be again, is put back. */
  choose(offer, word) {
    if (!this.parameter(offer).pick) return this.withWord(offer, word);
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
