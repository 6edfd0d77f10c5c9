// Crowd platforms: joining through the open link, and handing in the completion code.

import { load, post, session } from "./api.js";
import { button, draw, h, messageLine, say, textField } from "./dom.js";
import { browserStore } from "./storage.js";

const KEY_PREFIX = "medqu ";
const MTURK_SITES = ["https://www.mturk.com", "https://workersandbox.mturk.com"];
const query = new URLSearchParams(location.search);

export const joinCode = query.get("join");

function heldTokens() {
  return browserStore.entries().filter(([key]) => key.startsWith(KEY_PREFIX)).map(([, token]) =>
    token
  );
}

/** In a crowd worker's browser, keep a renewed personal link, so that the open link works again. */
export function keepPersonalToken() {
  if (heldTokens().length) browserStore.set(`${KEY_PREFIX}personal`, session.token);
}

/** The worker's screen. A token that has been replaced since is exchanged for the current one. */
async function join(worker) {
  const key = `${KEY_PREFIX}${joinCode} ${worker}`;
  session.token = location.hash.slice(1) || browserStore.get(key) || "";
  let screen = session.token && (await post("open").catch((error) => {
    if (error.status !== 401) throw error;
  }));
  if (!screen) {
    const held = heldTokens().slice(-500);
    session.token = (await post("join", { code: joinCode, worker, held })).token;
    browserStore.set(key, session.token);
  }
  // The address holds the token too, so that a reload works where storage is blocked.
  query.set("worker", worker);
  globalThis.history.replaceState(null, "", `?${query}#${session.token}`);
  screen ||= await post("open");
  return screen;
}

export function joinScreen(heading) {
  if (query.get("assignmentId") === "ASSIGNMENT_ID_NOT_AVAILABLE") {
    draw("page", [heading, messageLine()]);
    return say("This is a preview. Accept the task to begin.");
  }
  const known = ["worker", "PROLIFIC_PID", "workerId"].map((name) => query.get(name)).find(Boolean);
  const begin = () => load(() => join(input.value.trim()));
  const { input, field } = textField(
    "Your worker id",
    { value: known ?? "", maxLength: 100 },
    begin,
  );
  draw("page", [heading, field, button("Continue", begin, "primary"), messageLine()]);
  if (known) begin();
}

/** The completion code and, inside MTurk, the form that submits the task. */
export function completion(code) {
  if (!code) return [];
  const site = MTURK_SITES.find((known) => known === query.get("turkSubmitTo"));
  const hidden = (name, value) => h("input", { type: "hidden", name, value });
  const submit = site && h(
    "form",
    { method: "post", action: `${site}/mturk/externalSubmit` },
    hidden("assignmentId", query.get("assignmentId")),
    hidden("completion_code", code),
    h("button", { className: "primary" }, "Submit to MTurk"),
  );
  return [h("p", {}, "Your completion code: ", h("code", {}, code)), submit];
}
