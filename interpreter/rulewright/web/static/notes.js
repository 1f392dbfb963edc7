// A player's note on a moment of the game.

import { byId } from "./dom.js";
import { send } from "./line.js";
import { report, toast } from "./messages.js";

const [dialog, field] = [byId("note"), byId("note-text")];

// The game may move on while the note is being written.
let moment;

export function openNote(step) {
  moment = step;
  dialog.showModal();
}

export function closeNote() {
  dialog.close();
  field.value = "";
}

async function keep() {
  const text = field.value;
  dialog.close();
  if (!text.trim() || !(await report(send("note", { text, step: String(moment) })))) return;
  field.value = "";
  toast(`Noted at step ${moment}.`);
}

byId("keep-note").onclick = keep;
byId("drop-note").onclick = closeNote;
field.onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  keep();
};
