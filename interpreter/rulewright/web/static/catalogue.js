// Looks things up in a scene: a player's token, or that of any member in sight.

export const keyOf = (kind, name) => `${kind ?? ""}:${name}`;

export class Catalogue {
  constructor({ players, facts, tables }) {
    this.players = new Map(players.map(({ token }) => [token.name, token]));
    const rows = tables.flatMap((table) => table.rows);
    const owned = [...players, ...rows].flatMap((each) => each.facts);
    const held = [...facts, ...owned].flatMap(({ value }) => value.tokens);
    const tokens = [...rows.map((row) => row.token), ...held, ...this.players.values()];
    this.tokens = new Map(tokens.map((token) => [keyOf(token.kind, token.name), token]));
  }

  token(kind, name) {
    return this.tokens.get(keyOf(kind, name)) ?? { name, label: name, kind, colour: null };
  }
}
