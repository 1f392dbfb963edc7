// The keyboard: shortcuts, arrows between the things that can be chosen, and a focus that survives a redrawing.

import { byId } from "./dom.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const CHOOSABLE = ".lit, #choices button:enabled";

let isInUse = false;
let lastPlace = null;

const isDialogOpen = () => Boolean(document.querySelector("dialog[open]"));

function centre(element) {
  const { x, y, width, height } = element.getBoundingClientRect();
  return [x + width / 2, y + height / 2];
}

/** `shortcuts` has a function for each key. `browse` gets each key first, and says whether it took it. */
export function listenToKeys(shortcuts, browse) {
  document.addEventListener("pointerdown", () => (isInUse = false));
  document.addEventListener("focusin", ({ target }) => target.matches(CHOOSABLE) && (lastPlace = centre(target)));
  document.addEventListener("keydown", (event) => {
    isInUse = true;
    if (event.ctrlKey || event.metaKey || event.altKey || isDialogOpen()) return;
    const { key, target } = event;
    if (event.repeat && (key === "Enter" || key === " ") && target.matches("button, .lit")) {
      // A key that is still held must not press whatever has taken the focus since.
      event.preventDefault();
    } else if (target.matches("input, select") && key !== "Escape") {
      return;
    } else if (browse(key) || (ARROWS[key] && target.id !== "log" && step(ARROWS[key]))) {
      event.preventDefault();
    } else if ((key === "Enter" || key === " ") && target.matches(".lit")) {
      event.preventDefault();
      target.dispatchEvent(new MouseEvent("click", { bubbles: true }));
    } else if (!event.repeat && shortcuts[key.toLowerCase()]) {
      event.preventDefault();
      shortcuts[key.toLowerCase()]();
    }
  });
}

function step([dx, dy]) {
  if (!document.activeElement.matches(CHOOSABLE)) return focusNearest();
  const [x, y] = centre(document.activeElement);
  return focusCheapest(CHOOSABLE, ([toX, toY]) => {
    const [ahead, aside] = [(toX - x) * dx + (toY - y) * dy, Math.abs((toX - x) * dy + (toY - y) * dx)];
    return ahead > 2 ? ahead + 2 * aside : Infinity;
  });
}

function focusNearest() {
  const [x, y] = lastPlace ?? centre(byId("status"));
  return focusCheapest(".lit, #choices button:enabled:not(.go-back)", ([toX, toY]) => Math.hypot(toX - x, toY - y));
}

function focusCheapest(selector, costAt) {
  const costs = [...document.querySelectorAll(selector)].map((element) => [costAt(centre(element)), element]);
  const [, cheapest] = costs.reduce((best, each) => (each[0] < best[0] ? each : best), [Infinity, null]);
  cheapest?.focus();
  return Boolean(cheapest);
}

/** Call after drawing: if what had the focus has gone, the nearest thing that can be chosen takes it. */
export function keepFocus(before) {
  const now = document.activeElement;
  if (now !== document.body && !now.matches("[data-stands-for]:not(.lit)")) return;
  if (before.id && !before.isConnected) byId(before.id)?.focus();
  else if (isInUse && !isDialogOpen()) focusNearest();
}
