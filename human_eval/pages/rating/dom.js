// Building the page. Text only ever becomes text nodes, so nothing that a user wrote is markup.

const { document } = globalThis;
export const root = document.querySelector("#rate");
let onKey = null;

/** An element with these properties. Children that are false, null or empty are left out. */
export function h(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter(Boolean));
  return node;
}

export function button(label, action, className = "") {
  // The second click of a double click would land on the next screen's button.
  const onclick = (event) => event.detail < 2 && action();
  return h("button", { type: "button", className, onclick }, label);
}

/** A one-line box in which Enter calls `action`. */
export function textField(label, properties, action) {
  const input = h("input", { type: "text", ...properties });
  input.onkeydown = (event) => {
    if (event.key === "Enter" && !event.isComposing && !event.repeat) action();
  };
  return { input, field: h("label", { className: "field" }, label, input) };
}

export function dialog(...children) {
  const node = h("dialog", {}, ...children, button("Close", () => node.close()));
  node.onclose = () => node.remove();
  root.append(node);
  node.showModal();
  node.scrollTop = 0;
}

export const capitalize = (text) => text[0].toUpperCase() + text.slice(1);
export const messageLine = () => h("p", { className: "message", role: "alert" });

export function say(text) {
  root.querySelector(".message").textContent = text;
}

/** Replace the screen. `keyHandler` returns true for a key that it has used. */
export function draw(className, children, keyHandler = null) {
  onKey = keyHandler;
  root.className = className;
  root.replaceChildren(...children.flat().filter(Boolean));
  globalThis.scrollTo(0, 0);
}

document.addEventListener("keydown", (event) => {
  // A key held down must not run on into the next criterion or item.
  if (event.repeat && event.key === "Enter") event.preventDefault();
  if (event.repeat || event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
  if (!root.querySelector("dialog") && onKey?.(event)) event.preventDefault();
});
