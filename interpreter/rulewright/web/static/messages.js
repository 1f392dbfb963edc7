// Tells the player things: in a toast that passes, or in a banner that stays.

import { byId, fill, html } from "./dom.js";

const TOAST_MS = 5000;

const banners = new Map();
let toastTimer, isRefusalShown;

export function toast(text, isRefusal = false) {
  isRefusalShown = isRefusal;
  clearTimeout(toastTimer);
  byId("toast").textContent = text;
  toastTimer = setTimeout(() => fill(byId("toast")), TOAST_MS);
}

/** One banner of each `name`; without a text it goes. Lines after the first keep their shape, as an excerpt must. */
export function banner(name, text, buttons = {}) {
  if (banners.get(name)?.text === text) return;
  banners.get(name)?.element.remove();
  banners.delete(name);
  if (!text) return;
  const [first, ...rest] = text.split("\n");
  const element = html(`div.banner.${name}`, {},
    html("p", {}, first),
    Object.entries(buttons).map(([label, onclick]) => html("button", { onclick }, label)),
    rest.length > 0 && html("pre", {}, rest.join("\n")));
  banners.set(name, { text, element });
  byId("banners").append(element);
}

/** Takes away what was said of a request, which may be private and is soon out of date. */
export function forget() {
  banner("said", null);
  if (isRefusalShown) toast("");
}

/** Runs a request, and shows the reason if it fails. The answer is then null. */
export async function report(request) {
  forget();
  try {
    return await request;
  } catch ({ message }) {
    if (message.length > 60) banner("said", message, { Dismiss: forget });
    else toast(message, true);
    return null;
  }
}
