// The line to the server: a stream of views comes down it, and requests go up.

const BASE = location.pathname;
const RETRY_MS = 1000;
const GLANCE_MS = 4000;
const UNREACHABLE = "The server cannot be reached. The game goes on when it is back.";
const REFUSED = "The server refuses this link. Ask whoever started the table for a new one.";

// The server uncovers a shared screen only on the page where a player took it.
const query = new URLSearchParams({ page: crypto.getRandomValues(new Uint32Array(2)).join("") });
let listener, stream, timer;

/** `onView` gets each view, and `onLoss` a sentence whenever they stop coming. */
export function listen(onView, onLoss) {
  listener = { onView, onLoss };
  document.addEventListener("visibilitychange", connect);
  connect();
}

/** Changes what the server is asked to show. */
export function ask(name, value) {
  if (value === null) query.delete(name);
  else query.set(name, value);
  connect();
}

function connect() {
  hangUp();
  stream = new EventSource(`${BASE}/events?${query}`);
  let log;
  stream.onmessage = ({ data }) => {
    query.set("again", "yes");
    // A browser allows six connections to a server, so a tab that is out of sight only glances now and then.
    if (document.hidden) hangUp(GLANCE_MS);
    const view = JSON.parse(data);
    log = view.log_goes_on ? log.concat(view.log) : view.log;
    listener.onView({ ...view, log, log_is_whole: view.log_is_whole || view.log_goes_on });
  };
  stream.onerror = async () => {
    const [failed, wasAnswered] = [stream, stream.readyState === EventSource.CLOSED];
    hangUp(wasAnswered ? GLANCE_MS : RETRY_MS);
    // A proxy answers for a server that is down, so only the status tells that from a refusal.
    const answer = wasAnswered && (await fetch(BASE, { method: "HEAD" }).catch(() => null));
    if (stream === failed) listener.onLoss(answer && [403, 404].includes(answer.status) ? REFUSED : UNREACHABLE);
  };
}

function hangUp(againAfter) {
  stream?.close();
  clearTimeout(timer);
  if (againAfter) timer = setTimeout(connect, againAfter);
}

/** Throws an error whose message is for the player. */
export async function send(command, content = {}) {
  const body = content instanceof Blob ? content : JSON.stringify(content);
  const request = { method: "POST", headers: { "content-type": "application/json" }, body };
  const response = await fetch(`${BASE}/${command}?${query}`, request).catch(() => {
    throw new Error("The server did not answer.");
  });
  if (response.ok) return response.json();
  const isOurs = response.headers.get("content-type")?.startsWith("text/plain");
  throw new Error(isOurs ? await response.text() : `A proxy before the server answered with status ${response.status}.`);
}
