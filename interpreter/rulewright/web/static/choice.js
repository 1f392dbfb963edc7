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

/** `offers` are the actions that agree with the `words` so far. `picked` are the items of a word that has several. */
export class Choice {
  constructor(offers, words = [], picked = [], before = null) {
    this.offers = offers.filter((offer) => offer.moves.length);
    Object.assign(this, { words, picked, before });
  }

  /** The text of the move, once nothing is left to choose. */
  get move() {
    const [offer, other] = this.offers;
    return this.before && !other && !this.parameter(offer) ? [offer.action, ...this.words].join(" ") : null;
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

  /** The word that the picked items make, if it is a legal one. */
  pickedWord(offer) {
    const words = offer.moves.map((move) => move[this.words.length]);
    return words.find((word) => without(itemsOf(word), this.picked)?.length === 0);
  }

  only(offer) {
    return new Choice([offer], this.words, this.picked, this);
  }

  /** An item that is picked, and cannot be again, is put back. */
  choose(offers, word) {
    if (!offers.every((offer) => this.parameter(offer).pick)) {
      return this.withWord(offers.filter((offer) => !this.parameter(offer).pick), word);
    }
    const able = offers.filter((offer) => this.options(offer).includes(word));
    return able.length
      ? new Choice(able, this.words, [...this.picked, word], this)
      : new Choice(offers, this.words, this.picked.filter((item) => item !== word), this);
  }

  withWord(offers, word) {
    const at = this.words.length;
    const narrowed = offers.map((offer) => ({ ...offer, moves: offer.moves.filter((move) => move[at] === word) }));
    return new Choice(narrowed, [...this.words, word], [], this);
  }
}
