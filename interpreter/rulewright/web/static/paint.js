// Colours: a token's own, with an ink that can be read on it, and tints for what has none.

const canvas = document.createElement("canvas").getContext("2d");
const TINTS = ["#e9edc4", "#bfdc9f", "#8cc79c", "#f0b9ae", "#b5d3ea", "#f0d290", "#d5bfe6", "#d3cabb"];

/** The variables `--fill` and `--ink`, or none if the browser knows no such colour. */
export function paint(colour) {
  if (!colour || !CSS.supports("color", colour)) return {};
  canvas.fillStyle = "#fff";
  canvas.fillStyle = colour;
  const [red, green, blue] = [1, 3, 5].map((at) => parseInt(canvas.fillStyle.slice(at, at + 2), 16));
  const isDark = 0.3 * red + 0.59 * green + 0.11 * blue < 150;
  return { "--fill": colour, "--ink": isDark ? "#fff" : "#221c12", "--on-white": isDark ? colour : "#221c12" };
}

/** A row's tint, which it shares with those that agree in their first column. */
export function tint(sheet, row) {
  const group = (each) => each.values[0].text;
  return TINTS[[...new Set(sheet.rows.map(group))].indexOf(group(row)) % TINTS.length];
}
