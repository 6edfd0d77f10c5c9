// Talking to the server, which answers each action with the screen to show next.

import { say } from "./dom.js";

const TIMEOUT_MS = 65_000; // longer than the server waits for the database

/** The annotator's token, whether a request is under way, and the function that shows a screen. */
export const session = { token: "", busy: false, show: null };

export async function post(action, fields = {}) {
  const response = await fetch(`api/${action}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ token: session.token, ...fields }),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => null);
  const body = await response?.json().catch(() => null);
  if (body && response.ok) return body;
  const error = new Error(body?.detail ?? "The server could not be reached.");
  throw Object.assign(error, { status: response?.status });
}

/** Run `requests`, one at a time, and show the screen that it gives, if any. */
async function attempt(requests, progress, onError) {
  if (session.busy) return;
  session.busy = true;
  const slow = setTimeout(() => say(progress), 500);
  try {
    const screen = await requests();
    if (screen) session.show(screen);
  } catch (error) {
    await onError(error);
  } finally {
    clearTimeout(slow);
    session.busy = false;
  }
}

export function load(requests) {
  return attempt(requests, "Loading…", (error) => say(error.message));
}

/** On failure the screen stays as it is, choices included, and can be sent again. */
export function store(requests) {
  return attempt(requests, "Saving…", async (error) => {
    const screen = error.status === 400 && (await post("open").catch(() => null));
    if (screen?.kind === "closed") {
      session.show(screen);
      say("It closed before your last answer could be saved. All your earlier answers are kept.");
    } else if (error.status === 401) {
      say(`Not saved. ${error.message} If you opened it elsewhere meanwhile, reload this page.`);
    } else {
      say(`Not saved. ${error.message} Your choices are kept: try again.`);
    }
  });
}

export const openItem = (position) => load(() => post("open", { position }));
