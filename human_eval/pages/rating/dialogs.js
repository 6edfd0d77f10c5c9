// The instructions, and the list of an annotator's own items.

import { load, post } from "./api.js";
import { button, capitalize, dialog, h, root, say } from "./dom.js";

export function instructions(form) {
  const criteria = form.criteria.map(([name, question]) =>
    h("li", {}, h("b", {}, capitalize(name)), ` ${question}`)
  );
  const keys = form.choices.map((choice) => `${choice.keys[0]} for ${choice.label}`).join(", ");
  return [
    h("p", { className: "text" }, form.instructions),
    h("ul", {}, criteria),
    h("p", {}, `Keys: ${keys}; then Enter. The same link always brings you back to your place.`),
  ];
}

export const instructionsButton = (form) =>
  button("Instructions", () => dialog(instructions(form)), "quiet");

/** `goTo` opens the item at a position, or at 0 the first that is not answered. */
export function itemListButton(goTo, className = "") {
  const entry = (position, ...label) =>
    button(label, () => {
      root.querySelector("dialog").close();
      goTo(position);
    });
  const line = ({ position, question, state }) =>
    entry(
      position,
      h("b", {}, `${position}. ${state === "done" ? "Rated" : "Skipped"}`),
      ` ${question}`,
    );
  const showList = async () => {
    const lines = (await post("items")).map(line);
    say("");
    const list = h("div", { className: "list" }, entry(0, "Continue where you left off"), lines);
    dialog(h("h2", {}, "Your items"), list);
  };
  return button("Your items", () => load(showList), className);
}
