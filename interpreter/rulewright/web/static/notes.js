// A player's note on a moment of the game.

import { byId } from "./dom.js";
import { send } from "./line.js";
import { report, toast } from "./messages.js";

const [dialog, field] = [byId("note"), byId("note-text")];

// The game may move on and the screen change hands while a note is being written. It keeps its moment and its author.
let writing;
// Each author's note that is neither kept nor cancelled yet.
const drafts = new Map();

export function openNote(moment, by) {
  writing = { moment, by, text: "", ...drafts.get(by) };
  field.value = writing.text;
  dialog.showModal();
}

function close(isDraft) {
  const note = { ...writing, text: field.value };
  if (isDraft && note.text.trim()) drafts.set(note.by, note);
  else drafts.delete(note.by);
  field.value = "";
  dialog.close();
  return note;
}

async function keep() {
  const note = close(false);
  if (!note.text.trim()) return;
  const answer = await report(send("note", note));
  // One that was refused is tried again on the moment at which it is next opened, as its own may be the cause.
  if (answer) toast(`Noted at ${answer.at}.`);
  else drafts.set(note.by, { text: note.text });
}

byId("keep-note").onclick = keep;
byId("drop-note").onclick = () => close(false);
dialog.oncancel = () => close(true);
field.onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  keep();
};
