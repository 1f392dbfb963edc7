// Looks things up in a scene: a member's table row, a player's token, and which kinds are drawn as cards.

import { spaced } from "./dom.js";

export const keyOf = (kind, name) => `${kind ?? ""}:${name}`;

/** Marks an element as standing for spots or tokens, so that it is lit when one of them can be chosen. */
export const standsFor = (...members) => ({
  "data-stands-for": members.filter((each) => each?.kind).map(({ kind, name }) => keyOf(kind, name)).join(" ") || null,
});

const isBlank = (value) => !value.hidden && (value.tokens.length === 0 || ["0", "no"].includes(value.text));

export class Catalogue {
  constructor(scene) {
    this.players = new Map(scene.players.map(({ token }) => [token.name, token]));
    this.playerKind = scene.players[0].token.kind;
    this.rows = new Map();
    this.tokens = new Map();
    this.onBoards = new Set();
    for (const sheet of scene.sheets) {
      for (const row of sheet.rows) {
        for (const name of row.members) this.rows.set(keyOf(row.token.kind, name), { sheet, row });
        this.remember(row.token);
      }
    }
    for (const spot of scene.boards.flatMap((board) => [...board.cells, ...board.borders, ...board.corners])) {
      const tokens = [spot.ground, ...spot.things.map((thing) => thing.token)].filter(Boolean);
      for (const token of tokens) this.onBoards.add(keyOf(token.kind, token.name));
      tokens.forEach((token) => this.remember(token));
    }
    const held = scene.players.flatMap((player) => player.facts);
    for (const fact of [...scene.facts, ...held]) fact.value.tokens.forEach((token) => this.remember(token));
    this.players.forEach((token) => this.remember(token));

    // What some players hold face down is a hand of cards, as is anything whose name is drawn with a suit.
    const handNames = new Set(held.filter(({ value }) => value.hidden).map(({ name }) => name));
    const inHands = held.filter(({ name }) => handNames.has(name)).flatMap(({ value }) => value.tokens);
    const isSuited = ({ name, label }) => label !== name && /[^ -~]/.test(label);
    const cards = [...inHands, ...[...this.tokens.values()].filter(isSuited)];
    this.cardKinds = new Set(cards.map((token) => token.kind).filter((kind) => kind && kind !== this.playerKind));
  }

  remember(token) {
    this.tokens.set(keyOf(token.kind, token.name), { ...token, copies: 1 });
  }

  token(kind, name) {
    return this.tokens.get(keyOf(kind, name)) ?? { name, label: name, symbol: name, kind, colour: null, copies: 1 };
  }

  rowOf(token) {
    return this.rows.get(keyOf(token.kind, token.name));
  }

  /** The columns of a member's row that say something, each with its value. */
  entries(token) {
    const { sheet, row } = this.rowOf(token) ?? {};
    const entries = row?.values.map((value, at) => ({ name: spaced(sheet.columns[at]), value }));
    return (entries ?? []).filter(({ value }) => !isBlank(value));
  }

  describe(token) {
    const entries = this.entries(token).map(({ name, value }) => `${name} ${value.text}`);
    return spaced(token.label) + (entries.length ? `: ${entries.join(", ")}` : "");
  }

  /** Whether a token is a player's cube, or one that is nobody's. */
  isCube(token) {
    return token.kind === this.playerKind || (token.kind === null && token.name === "none");
  }
}
