// Tells the player things: in a toast that passes, or in a banner that stays.

import { byId, fill, html } from "./dom.js";

const TOAST_MS = 5000;

const banners = new Map();
let toastTimer;

export function toast(text) {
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

/** Runs a request, and shows what the server says of it. The answer is null if it fails. */
export async function report(request) {
  const show = (text) => banner("said", text, { Dismiss: () => banner("said", null) });
  try {
    const answer = await request;
    if (answer.said) show(answer.said);
    return answer;
  } catch ({ message }) {
    (message.length > 60 ? show : toast)(message);
    return null;
  }
}
