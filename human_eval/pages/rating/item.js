// The screen of one item, or of the practice item.

import { AnswerForm } from "./answer.js";
import { openItem, post, session, store } from "./api.js";
import { instructionsButton, itemListButton } from "./dialogs.js";
import { button, draw, h, messageLine, root, say } from "./dom.js";
import { tabStore } from "./storage.js";

function card(title, text, className) {
  const properties = { className: text ? "text" : "text empty", dir: "auto" };
  return h(
    "section",
    { className: `card ${className}` },
    h("h2", {}, title),
    h("p", properties, text || "(empty)"),
  );
}

function drawItem({ question, summaries }, answer, { header, footer, submit }) {
  const titles = summaries.length > 1 ? ["Summary A", "Summary B"] : ["Summary"];
  const handleKey = (event) => {
    if (session.busy) return false;
    if (event.key !== "Enter" || event.target.tagName === "BUTTON") return answer.handleKey(event);
    submit();
    return true;
  };
  const children = [
    h("header", {}, header),
    h("div", { className: "question-area" }, card("Patient's question", question, "question")),
    h(
      "div",
      { className: "summaries" },
      summaries.map((text, n) => card(titles[n], text, "summary")),
    ),
    answer.node,
    h("footer", {}, footer),
  ];
  draw("item", children, handleKey);
  for (const text of root.querySelectorAll(".card .text")) {
    if (text.scrollHeight > text.clientHeight) text.tabIndex = 0; // so that keys can scroll it
  }
  root.querySelector("h1").focus({ preventScroll: true });
}

const title = (text) => h("h1", { tabIndex: -1 }, text);

export function practiceScreen({ form, item, lesson }) {
  let taught = false;
  const answer = new AnswerForm(form, item, () => taught || say(""));
  const next = button("Check", submit, "primary");
  function submit() {
    if (taught) return store(() => post("practised"));
    const missing = answer.whatIsMissing();
    if (missing) return say(missing);
    taught = true;
    next.textContent = "Start rating";
    root.querySelector(".message").classList.add("lesson");
    say(lesson);
  }
  const header = [title("Practice"), instructionsButton(form)];
  drawItem(item, answer, { header, footer: [messageLine(), next], submit });
}

export function itemScreen({ form, item, answered, total }) {
  const { position, state } = item;
  // Until an item is rated, this tab keeps what is entered for it, through Back and a reload.
  const draftKey = `medqu draft ${session.token.slice(0, 8)} ${position}`;
  const draft = state === "done" ? null : JSON.parse(tabStore.get(draftKey));
  const started = performance.now() - (draft?.seconds ?? 0) * 1000;
  let edited = false;
  const answer = new AnswerForm(form, draft ?? item, () => {
    edited = true;
    keepDraft();
    say("");
  });

  function entered() {
    return { position, ...answer.value, seconds: Math.round(performance.now() - started) / 1000 };
  }

  function keepDraft() {
    if (state !== "done") tabStore.set(draftKey, JSON.stringify(entered()));
  }

  /** Send the answer, then show the item at `next`, or by default the first not answered. */
  function send(action, next = 0) {
    const missing = action === "save" && answer.whatIsMissing();
    if (missing) return say(missing);
    return store(async () => {
      const screen = await post(action, entered());
      if (action === "save") tabStore.remove(draftKey);
      return next ? post("open", { position: next }) : screen;
    });
  }

  /** The annotator may never come back to an answered item, so changes to it are saved now. */
  function goTo(next) {
    if (!edited || state === "open") {
      keepDraft();
      return openItem(next);
    }
    return send(state === "skipped" && answer.whatIsMissing() ? "skip" : "save", next);
  }

  const submit = () => send("save");
  const header = [
    title(total ? `Item ${position} of ${total}` : `Item ${position}`),
    total && h("progress", { max: total, value: answered, ariaLabel: "Items answered" }),
    answered && itemListButton(goTo, "quiet"),
    instructionsButton(form),
  ];
  const footer = [
    position > 1 && button("Back", () => goTo(position - 1)),
    state !== "open" && button("Forward", () => goTo(position + 1)),
    state !== "done" && button("Skip", () => send("skip")),
    messageLine(),
    button("Save and next", submit, "primary"),
  ];
  drawItem(item, answer, { header, footer, submit });
}
