// The legal placements of a shape, by the way that it lies. It knows nothing of the page.

/** The column and row of a cell such as `c4`. */
function positionOf(name) {
  const [, letters, row] = name.match(/([a-z]+)(\d+)$/);
  return [[...letters].reduce((column, letter) => column * 26 + letter.charCodeAt(0) - 96, 0), Number(row)];
}

/** A way is named by its rows from the top, such as `XXX/.X.`. */
function wayOf(cells) {
  const [xs, ys] = [cells.map(([x]) => x), cells.map(([, y]) => y)];
  const [left, top] = [Math.min(...xs), Math.max(...ys)];
  const rows = Array.from({ length: top - Math.min(...ys) + 1 }, () => Array(Math.max(...xs) - left + 1).fill("."));
  for (const [x, y] of cells) rows[top - y][x - left] = "X";
  return rows.map((row) => row.join("")).join("/");
}

export const cellsOf = (way) =>
  way.split("/").flatMap((row, y) => [...row].flatMap((mark, x) => (mark === "X" ? [[x, -y]] : [])));

const distance = ([x, y], [toX, toY]) => (x - toX) ** 2 + (y - toY) ** 2;

const nearest = (items, distanceTo) => items.reduce((best, each) => (distanceTo(each) < distanceTo(best) ? each : best));

/** The cell by which a shape is held: the nearest to its middle, and of those the first in a board's order. */
function handleOf(cells) {
  const total = cells.reduce(([sumX, sumY], [x, y]) => [sumX + x, sumY + y], [0, 0]);
  const inOrder = cells.toSorted(([x, y], [otherX, otherY]) => y - otherY || x - otherX);
  return nearest(inOrder, ([x, y]) => distance([x * cells.length, y * cells.length], total));
}

const turned = (way) => wayOf(cellsOf(way).map(([x, y]) => [y, -x]));

export class Placements {
  /** `words` are the legal placements, such as `a1+b1+b2`. */
  constructor(words) {
    this.byWay = new Map();
    for (const word of words) {
      const names = word.split("+");
      const cells = names.map(positionOf);
      const way = wayOf(cells);
      if (!this.byWay.has(way)) this.byWay.set(way, []);
      this.byWay.get(way).push({ word, names, handle: handleOf(cells) });
    }
  }

  /** The way that is wanted if it is legal anywhere, and else the flattest that is. */
  way(wanted) {
    const rank = (way) => way.split("/").length;
    const ways = [...this.byWay.keys()].sort().reverse();
    return this.byWay.has(wanted) ? wanted : nearest(ways, rank);
  }

  /** The first of a way's turns, starting with itself, that is legal anywhere. */
  #firstLegal(way) {
    for (let turns = 0; turns < 4; turns++, way = turned(way)) if (this.byWay.has(way)) return way;
    return null;
  }

  /** The way after a turn clockwise, or after a flip from left to right; null if that changes nothing. */
  after(change, way) {
    const next = this.#firstLegal(change === "turn" ? turned(way) : wayOf(cellsOf(way).map(([x, y]) => [-x, y])));
    return next === way ? null : next;
  }

  /** The cells that the shape can cover as it lies. */
  cells(way) {
    return [...new Set(this.byWay.get(way).flatMap(({ names }) => names))];
  }

  /** The cells of the legal placement that covers a cell and is held nearest to it, or none. */
  at(way, name) {
    const covering = this.byWay.get(way).filter(({ names }) => names.includes(name));
    return covering.length ? nearest(covering, ({ handle }) => distance(handle, positionOf(name))).names : [];
  }
}

/** Those of a board's cells that a shape would cover if it were held on one, legal or not. */
export function beneath(way, name, board) {
  const [[x, y], [heldX, heldY]] = [positionOf(name), handleOf(cellsOf(way))];
  const covered = new Set(cellsOf(way).map(([across, up]) => String([x + across - heldX, y + up - heldY])));
  return board.filter((each) => covered.has(String(positionOf(each))));
}
