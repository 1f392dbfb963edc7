// Builds elements. A string always becomes a text node, so nothing in a rules file can become markup.

export const byId = (id) => document.getElementById(id);

export const html = (name, properties, ...children) =>
  build((tag) => document.createElement(tag), name, properties, children);

export const svg = (name, properties, ...children) =>
  build((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag), name, properties, children);

/** Makes an element from a name such as "p.quiet". Properties are attributes, `on...` handlers and `--variables`. */
function build(create, name, properties, children) {
  const [tag, ...classes] = name.split(".");
  const element = create(tag);
  element.classList.add(...classes.filter(Boolean));
  for (const [key, value] of Object.entries(properties)) {
    if (value === null || value === undefined || value === false) continue;
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (key.startsWith("--")) element.style.setProperty(key, value);
    else element.setAttribute(key, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

const drawnFrom = new WeakMap();

/** Leaves an element alone while its `data` stay the same, which keeps the focus, a selection or an open list. */
export function redraw(element, data, draw) {
  const text = JSON.stringify(data);
  if (drawnFrom.get(element) !== text) fill(element, draw());
  drawnFrom.set(element, text);
}

export const listed = (names) => new Intl.ListFormat("en").format(names);

export const spaced = (name) => name.replaceAll("_", " ").replaceAll("+", ", ");
