// The annotator's page. Gradio runs this once, with `element` as the page's HTML component.
// Every screen is built anew from the server's answer, and text only ever becomes text nodes.
const root = element.querySelector("#rate");
let token = location.hash.slice(1);
let onKey = () => {};
let busy = false;

function h(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter((child) => child));
  return node;
}

function button(label, action, className = "") {
  // The second click of a double click would land on the next screen's button.
  return h("button", { type: "button", className, onclick: (e) => e.detail < 2 && action() }, label);
}

const capital = (text) => text[0].toUpperCase() + text.slice(1);
const say = (text) => (root.querySelector(".message").textContent = text);
const messageLine = () => h("p", { className: "message", role: "alert" });

function draw(kind, ...children) {
  onKey = () => {};
  root.className = kind;
  root.replaceChildren(...children.filter((child) => child));
  window.scrollTo(0, 0);
}

async function post(action, fields) {
  const response = await fetch(`api/${action}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ token, ...fields }),
    signal: AbortSignal.timeout(65000),
  }).catch(() => null);
  const body = await response?.json().catch(() => null);
  if (body && response.ok) return body;
  throw new Error(body?.detail ?? "The server could not be reached.");
}

// On failure the screen stays as it is, choices included, and can be sent again.
async function go(action, fields = {}) {
  if (busy) return;
  busy = true;
  const saving = action !== "open";
  const slow = setTimeout(() => say(saving ? "Saving…" : "Loading…"), 500);
  try {
    show(await post(action, fields));
  } catch (error) {
    say(saving ? `Not saved. ${error.message} Your choices are kept: try again.` : error.message);
  } finally {
    clearTimeout(slow);
    busy = false;
  }
}

function show(screen) {
  ({ welcome, practice: item, item, finished, closed })[screen.kind](screen);
}

function instructions(form) {
  const criteria = form.criteria.map(([name, question]) =>
    h("li", {}, h("b", {}, capital(name)), ` ${question}`),
  );
  const keys = form.choices.map((choice) => `${choice.keys[0]} for ${choice.label}`).join(", ");
  return [
    h("p", { className: "text" }, form.instructions),
    h("ul", {}, criteria),
    h("p", {}, `Keys: ${keys}; then Enter. The same link always brings you back to your place.`),
  ];
}

function welcome({ form, consent, background_question }) {
  const background = h("input", { type: "text", maxLength: 2000 });
  const accept = () => go("accept", { consent, background: background.value });
  draw(
    "page",
    h("h1", {}, "Rate summaries of health questions"),
    ...instructions(form),
    consent && h("section", { className: "card" }, h("h2", {}, "Consent"), h("p", { className: "text" }, consent)),
    background_question && h("label", { className: "field" }, `${background_question} (optional)`, background),
    button(consent ? "I agree, start" : "Start", accept, "primary"),
    messageLine(),
  );
}

function card(title, text, className) {
  const body = h("p", { className: text ? "text" : "text empty", dir: "auto" }, text || "(empty)");
  return h("section", { className: `card ${className}` }, h("h2", {}, title), body);
}

function criterionRow([name, question], index, choices, chosen) {
  const options = choices.map(({ value, label, keys }) =>
    h(
      "label",
      {},
      h("input", { type: "radio", name: `criterion-${index}`, value, checked: value === chosen }),
      label,
      h("kbd", { ariaHidden: "true" }, keys[0]),
    ),
  );
  return h(
    "div",
    { className: "criterion", role: "radiogroup", ariaLabel: capital(name), tabIndex: -1 },
    h("p", {}, h("b", {}, capital(name)), ` ${question}`),
    h("div", { className: "options" }, options),
  );
}

function item({ kind, form, item: shown, lesson, answered, total }) {
  const started = performance.now();
  const practice = kind === "practice";
  const { position } = shown;
  const rows = form.criteria.map((c, n) => criterionRow(c, n, form.choices, shown.choices[c[0]]));
  const picked = (row) => row.querySelector(":checked")?.value;
  const tags = form.tags.map((tag) =>
    h("input", { type: "checkbox", value: tag, checked: shown.tags.includes(tag) }),
  );
  const comment = h("input", {
    type: "text", value: shown.comment, maxLength: 2000, ariaLabel: "Comment",
    placeholder: "Comment (optional)",
  });
  const next = button(practice ? "Check" : "Save and next", submit, "primary");
  let taught = false;
  let active = 0;

  function activate(index) {
    active = Math.max(0, Math.min(index, rows.length - 1));
    rows.forEach((row, n) => row.classList.toggle("active", n === active));
  }

  function refresh() {
    const values = rows.map(picked);
    for (const tag of tags) tag.disabled = form.tagged_choice !== null && !values.includes(form.tagged_choice);
    if (!taught) say("");
  }

  function submit() {
    const blank = rows.filter((row) => !picked(row));
    if (blank.length) {
      activate(rows.indexOf(blank[0]));
      return say(`Choose an answer for ${blank.map((row) => row.ariaLabel).join(", ")}.`);
    }
    const flagged = tags.filter((tag) => tag.checked && !tag.disabled).map((tag) => tag.value);
    if (form.tagged_choice !== null && !tags[0].disabled && !flagged.length) {
      return say("Mark what kind of error it is.");
    }
    if (practice && !taught) {
      taught = true;
      next.textContent = "Start rating";
      root.querySelector(".message").classList.add("lesson");
      return say(lesson);
    }
    if (practice) return go("practised");
    const choices = Object.fromEntries(form.criteria.map(([name], n) => [name, picked(rows[n])]));
    const seconds = Math.round(performance.now() - started) / 1000;
    return go("save", { position, choices, tags: flagged, comment: comment.value, seconds });
  }

  rows.forEach((row, n) => {
    row.onfocus = () => activate(n);
    row.onchange = () => (activate(n + 1), refresh());
  });
  const titles = shown.summaries.length > 1 ? ["Summary A", "Summary B"] : ["Summary"];
  const help = h("dialog", {}, instructions(form), button("Close", () => help.close()));
  const question = card("Patient's question", shown.question, "question");
  question.lastChild.tabIndex = 0; // a long one scrolls
  draw(
    "item",
    h(
      "header",
      {},
      h("h1", { tabIndex: -1 }, practice ? "Practice" : `Item ${position}${total ? ` of ${total}` : ""}`),
      total && h("progress", { max: total, value: answered, ariaLabel: "Items answered" }),
      button("Instructions", () => help.showModal(), "quiet"),
    ),
    question,
    h("div", { className: "summaries" }, shown.summaries.map((text, n) => card(titles[n], text, "summary"))),
    h("div", { className: "criteria" }, rows),
    h("div", { className: "extras" }, tags.map((tag) => h("label", {}, tag, capital(tag.value))), comment),
    h(
      "footer",
      {},
      position > 1 && button("Back", () => go("open", { position: position - 1 })),
      !practice && !picked(rows[0]) && button("Skip", () => go("skip", { position, comment: comment.value })),
      messageLine(),
      next,
    ),
    help,
  );
  activate(0);
  refresh();
  root.querySelector("h1").focus({ preventScroll: true });

  onKey = (event) => {
    if (help.open || busy || event.isComposing) return;
    if (event.key === "Enter" && event.target.tagName !== "BUTTON") return submit(), true;
    if (event.target === comment) return;
    const choice = form.choices.find(({ keys }) => [...keys].includes(event.key.toLowerCase()));
    if (choice) {
      rows[active].querySelectorAll("input")[form.choices.indexOf(choice)].checked = true;
      activate(active + 1);
      rows[active].focus({ preventScroll: true });
      return refresh(), true;
    }
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (step && !event.target.closest(".question, input")) return activate(active + step), true;
  };
}

function completion(code) {
  return code && h("p", {}, "Your completion code: ", h("code", {}, code));
}

function finished({ answered, first_skipped, completion_code }) {
  draw(
    "page",
    h("h1", {}, "All done"),
    h("p", {}, answered ? "Thank you. Your answers are saved." : "There is nothing to rate now."),
    completion(completion_code),
    h(
      "footer",
      {},
      answered && button("Back", () => go("open", { position: answered })),
      first_skipped && button("Rate a skipped item", () => go("open", { position: first_skipped })),
    ),
    messageLine(),
  );
}

function closed({ completion_code }) {
  draw("page", h("h1", {}, "This study is closed"), completion(completion_code), messageLine());
}

// A crowd worker arrives by the open link, and leaves this function with a personal one.
async function join(code, worker) {
  const key = `medqu ${code} ${worker}`;
  try {
    token = localStorage.getItem(key) ?? (await post("join", { code, worker })).token;
    localStorage.setItem(key, token);
    history.replaceState(null, "", `${location.pathname}#${token}`);
    go("open");
  } catch (error) {
    say(error.message);
  }
}

function start() {
  const query = new URLSearchParams(location.search);
  const code = query.get("join");
  const known = ["worker", "PROLIFIC_PID", "workerId"].map((name) => query.get(name)).find((id) => id);
  const title = h("h1", {}, "Rate summaries of health questions");
  if (token || !code) {
    draw("page", title, messageLine());
    return token ? go("open") : say("Open the personal link that the study's owner sent you.");
  }
  const worker = h("input", { type: "text", value: known ?? "", maxLength: 100 });
  const field = h("label", { className: "field" }, "Your worker id", worker);
  draw("page", title, field, button("Continue", () => join(code, worker.value.trim()), "primary"), messageLine());
  if (known) join(code, known.trim());
}

document.addEventListener("keydown", (event) => {
  // A key held down must not run on into the next criterion or item.
  if (event.repeat && event.key === "Enter") return event.preventDefault();
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (onKey(event)) event.preventDefault();
});
window.addEventListener("hashchange", () => location.reload()); // another person's link
start();
