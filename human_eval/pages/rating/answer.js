// The inputs of an item: a row of choices for each criterion, flags, and two optional texts.

import { capitalize, h } from "./dom.js";

const MAX_TEXT = 2000;

function criterionRow([name, question], index, choices, chosen) {
  const options = choices.map(({ value, label, keys }) =>
    h(
      "label",
      {},
      h("input", { type: "radio", name: `criterion-${index}`, value, checked: value === chosen }),
      label,
      h("kbd", { ariaHidden: "true" }, keys[0]),
    )
  );
  return h(
    "div",
    { className: "criterion", role: "radiogroup", ariaLabel: capitalize(name), tabIndex: -1 },
    h("p", {}, h("b", {}, capitalize(name)), " ", h("span", {}, question)),
    h("div", { className: `options of-${choices.length}` }, options),
  );
}

function textBox(label, value) {
  const placeholder = `${label} (optional)`;
  return h("input", { type: "text", value, maxLength: MAX_TEXT, ariaLabel: label, placeholder });
}

const picked = (row) => row.querySelector(":checked")?.value;

export class AnswerForm {
  #active = 0;

  /** Inputs for `form`, filled in with `answer`. `onEdit` is called after every change. */
  constructor(form, answer, onEdit) {
    const chosen = new Map(Object.entries(answer.choices));
    this.form = form;
    this.onEdit = onEdit;
    this.rows = form.criteria.map((criterion, index) =>
      criterionRow(criterion, index, form.choices, chosen.get(criterion[0]))
    );
    this.tags = form.tags.map((value) =>
      h("input", { type: "checkbox", value, checked: answer.tags.includes(value) })
    );
    this.comment = textBox("Comment", answer.comment);
    this.betterSummary = textBox("Better summary", answer.better_summary);
    const flags = this.tags.map((tag) => h("label", {}, tag, capitalize(tag.value)));
    const extras = h("div", { className: "extras" }, flags, this.comment, this.betterSummary);
    this.node = h("div", { className: "answer", oninput: () => this.#edited() }, this.rows, extras);
    this.rows.forEach((row, index) => {
      row.addEventListener("focusin", () => this.#highlight(index));
      // A click moves on to the next criterion. Arrow keys choose within this one, and stay.
      row.onchange = ({ target }) => target.matches(":focus-visible") || this.#activate(index + 1);
    });
    this.#highlight(0);
    this.#enableTags();
  }

  /** The answer as the server takes it. Criteria without a choice are left out. */
  get value() {
    const choices = this.rows.map((row, index) => [this.form.criteria[index][0], picked(row)]);
    return {
      choices: Object.fromEntries(choices.filter(([, value]) => value)),
      tags: this.tags.filter((tag) => tag.checked && !tag.disabled).map((tag) => tag.value),
      comment: this.comment.value,
      better_summary: this.betterSummary.value,
    };
  }

  /** What must still be done before saving, with that input brought into view; or null. */
  whatIsMissing() {
    const blank = this.rows.filter((row) => !picked(row));
    if (blank.length) {
      this.#activate(this.rows.indexOf(blank[0]));
      return `Choose an answer for ${blank.map((row) => row.ariaLabel).join(", ")}.`;
    }
    if (this.#needsTag() && !this.value.tags.length) {
      this.tags[0].focus();
      return "Mark what kind of error it is.";
    }
    return null;
  }

  /** Choose or move by keyboard. Returns whether the key was used. */
  handleKey({ key, target }) {
    if (target.type === "text") return false;
    const index = this.form.choices.findIndex(({ keys }) => [...keys].includes(key.toLowerCase()));
    if (index >= 0) {
      this.rows[this.#active].querySelectorAll("input")[index].checked = true;
      this.#moveBy(1);
      this.#edited();
      return true;
    }
    const step = { ArrowUp: -1, ArrowDown: 1 }[key];
    if (!step || target.closest(".card, input")) return false;
    this.#moveBy(step);
    return true;
  }

  #moveBy(step) {
    this.#activate(this.#active + step);
    this.rows[this.#active].focus({ preventScroll: true });
  }

  #highlight(index) {
    this.#active = Math.max(0, Math.min(index, this.rows.length - 1));
    this.rows.forEach((row, n) => row.classList.toggle("active", n === this.#active));
  }

  #activate(index) {
    this.#highlight(index);
    this.rows[this.#active].scrollIntoView({ block: "nearest" });
  }

  #needsTag() {
    return this.rows.some((row) => picked(row) === this.form.tagged_choice);
  }

  #enableTags() {
    for (const tag of this.tags) {
      tag.disabled = this.form.tagged_choice !== null && !this.#needsTag();
    }
  }

  #edited() {
    this.#enableTags();
    this.onEdit();
  }
}
