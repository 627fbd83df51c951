// @ts-check
// Conveniences only: every page works without them.
"use strict";

/**
 * @template {Element} T
 * @param {ParentNode} root
 * @param {string} selector
 * @param {new () => T} type
 * @returns {T[]}
 */
function all(root, selector, type) {
  return [...root.querySelectorAll(selector)].filter(/** @returns {element is T} */ (element) => element instanceof type);
}

/**
 * Lets one box tick a list's rows, and keeps its actions off while none is ticked.
 * @param {HTMLInputElement} master
 * @param {HTMLFormElement} form
 * @returns {void}
 */
function watchTicks(master, form) {
  const boxes = all(form, "input[name=id]", HTMLInputElement);
  const update = () => {
    const ticked = boxes.filter((box) => box.checked).length;
    master.checked = ticked === boxes.length;
    master.indeterminate = ticked > 0 && !master.checked;
    for (const button of all(form, "[data-bulk]", HTMLButtonElement)) button.disabled = ticked === 0;
  };
  master.hidden = false;
  master.addEventListener("change", () => boxes.forEach((box) => (box.checked = master.checked)));
  form.addEventListener("change", update);
  window.addEventListener("pageshow", update);
}

for (const master of all(document, "[data-all]", HTMLInputElement)) {
  if (master.form) watchTicks(master, master.form);
}

for (const button of all(document, "[data-print]", HTMLButtonElement)) {
  button.hidden = false;
  button.addEventListener("click", () => window.print());
}

// The server acts on a form once in any case. This keeps the first answer, which may show a secret.
for (const form of all(document, "form[method=post]", HTMLFormElement)) {
  form.addEventListener("submit", (event) => {
    if (form.ariaBusy) event.preventDefault();
    form.ariaBusy = "true";
  });
  window.addEventListener("pageshow", () => (form.ariaBusy = null));
}

// Empty filters would only lengthen the URL.
for (const form of all(document, "form.filters", HTMLFormElement)) {
  form.addEventListener("formdata", ({ formData }) => {
    for (const [name, value] of [...formData]) if (value === "") formData.delete(name);
  });
}

/**
 * Offers what a user may be typing. An answer that a later keystroke has overtaken is dropped.
 * @param {HTMLInputElement} box
 * @param {HTMLDataListElement} list
 * @returns {void}
 */
function suggestAsTyped(box, list) {
  const pause = 150; // milliseconds without a keystroke
  let timer = 0;
  const load = async () => {
    const typed = box.value;
    const address = new URL(box.dataset.suggest ?? "", location.href);
    address.searchParams.set("q", typed);
    const response = await fetch(address, { redirect: "error" });
    /** @type {{value: string, label: string}[]} */
    const suggestions = response.ok ? await response.json() : [];
    if (box.value === typed) list.replaceChildren(...suggestions.map(({ value, label }) => new Option(label, value)));
  };
  box.addEventListener("input", () => {
    window.clearTimeout(timer);
    const picked = [...list.options].some((option) => option.value === box.value);
    if (!picked) timer = window.setTimeout(() => load().catch(() => list.replaceChildren()), pause);
  });
}

for (const [i, box] of all(document, "[data-suggest]", HTMLInputElement).entries()) {
  const list = document.createElement("datalist");
  list.id = `suggestions-${i}`;
  document.body.append(list);
  box.setAttribute("list", list.id);
  suggestAsTyped(box, list);
}

// A filter changes nothing, so picking what it means is enough.
for (const choice of all(document, "main > form.filters .candidates input", HTMLInputElement)) {
  choice.addEventListener("click", (event) => {
    if (event.detail > 0) choice.form?.requestSubmit(); // the arrow keys only move through them
  });
}

// On a phone the navigation scrolls sideways.
for (const here of all(document, "nav [aria-current]", HTMLAnchorElement)) {
  here.closest("nav")?.scrollTo({ left: here.offsetLeft - (window.innerWidth - here.offsetWidth) / 2 });
}

document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target instanceof Element && !event.target.matches("input, select, textarea")) {
    event.preventDefault();
    all(document, "input[type=search]", HTMLInputElement)[0]?.focus();
  }
});
