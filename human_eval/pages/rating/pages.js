// The screens before and after the items.

import { openItem, post, store } from "./api.js";
import { completion } from "./crowd.js";
import { instructions, itemListButton } from "./dialogs.js";
import { button, draw, h, messageLine, textField } from "./dom.js";

export const mainHeading = () => h("h1", {}, "Rate summaries of health questions");

export function welcomeScreen({ form, consent, background_question }) {
  const accept = () => store(() => post("accept", { consent, background: input.value }));
  const { input, field } = textField(
    `${background_question} (optional)`,
    { maxLength: 2000 },
    accept,
  );
  draw("page", [
    mainHeading(),
    instructions(form),
    consent &&
    h(
      "section",
      { className: "card" },
      h("h2", {}, "Consent"),
      h("p", { className: "text" }, consent),
    ),
    background_question && field,
    button(consent ? "I agree, start" : "Start", accept, "primary"),
    messageLine(),
  ]);
}

export function finishedScreen({ answered, first_skipped, completion_code, code_withheld }) {
  if (!answered) {
    const reason = "There is nothing to rate now: every item is rated, or in someone else's hands.";
    return draw("page", [h("h1", {}, "No items are left"), h("p", {}, reason), messageLine()]);
  }
  draw("page", [
    h("h1", {}, code_withheld ? "Too many items are skipped" : "All done"),
    h("p", {}, "Thank you. Your answers are saved."),
    code_withheld && h("p", {}, "To get your completion code, rate at least half of your items."),
    completion(completion_code),
    h(
      "footer",
      {},
      button("Back", () => openItem(answered)),
      itemListButton(openItem),
      first_skipped && button("Rate a skipped item", () => openItem(first_skipped)),
    ),
    messageLine(),
  ]);
}

export function closedScreen({ completion_code }) {
  draw("page", [h("h1", {}, "This study is closed"), completion(completion_code), messageLine()]);
}
