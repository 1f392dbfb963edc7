// Looks things up in a scene: a member's table row, a player's token, and which kinds are drawn as cards.

import { spaced } from "./dom.js";

export const keyOf = (kind, name) => `${kind ?? ""}:${name}`;

/** What marks an element as standing for a member, so that it is lit when that can be chosen. */
export const standsFor = (kind, ...names) => ({
  "data-stands-for": kind && names.map((name) => keyOf(kind, name)).join(" "),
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
      for (const each of [spot, ...tokens]) this.onBoards.add(keyOf(each.kind, each.name));
      tokens.forEach((token) => this.remember(token));
    }
    const held = scene.players.flatMap((player) => player.facts);
    for (const fact of [...scene.facts, ...held]) fact.value.tokens.forEach((token) => this.remember(token));
    this.players.forEach((token) => this.remember(token));
    const mover = scene.players.find(({ token }) => token.name === scene.asked);
    this.moversOwn = new Set(mover?.facts.flatMap(({ value }) => value.tokens).map(({ kind, name }) => keyOf(kind, name)));

    // What some players hold face down is a hand of cards, as is anything whose name is drawn with a suit.
    const handNames = new Set(held.filter(({ value }) => value.hidden && value.count !== 0).map(({ name }) => name));
    const inHands = held.filter(({ name }) => handNames.has(name)).flatMap(({ value }) => value.tokens);
    const suited = [...this.tokens.values()].filter((token) => token.label !== token.name && token.label === token.symbol);
    const cards = [...inHands, ...suited.filter((token) => /[^ -~]/.test(token.label))];
    this.cardKinds = new Set(cards.map((token) => token.kind).filter((kind) => kind && kind !== this.playerKind));
  }

  inHand(kind, name) {
    return this.cardKinds.has(kind) && this.moversOwn.has(keyOf(kind, name));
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
