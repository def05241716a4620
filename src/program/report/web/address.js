
// All that a person has chosen is in the address, and the page is drawn from it. So a link, a
// reload and Back all show the same.

/** @typedef {Record<string, string | undefined>} Choices */

/** @returns {Choices} */
const chosen = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** @param {Choices} choices */
function addressOf(choices) {
  const made = /** @type {string[][]} */ (Object.entries(choices).filter(([, value]) => value));
  return `#${new URLSearchParams(made)}`;
}

/** `hasArrived` is true after a link, a reload or Back, and false after a control was used. @type {((hasArrived: boolean) => void)[]} */
const drawers = [];

/** @param {boolean} hasArrived */
function draw(hasArrived) {
  for (const drawer of drawers) drawer(hasArrived);
}

/**
 * Changes some choices.
 * @param {Choices} changes
 * @param {boolean} isStep Whether Back undoes just this.
 */
function choose(changes, isStep = true) {
  history[isStep ? "pushState" : "replaceState"](null, "", addressOf({ ...chosen(), ...changes }));
  draw(false);
}

/**
 * A link to these choices, and no others.
 * @param {Choices} choices
 * @param {...(Child | Child[])} children
 */
function link(choices, ...children) {
  const element = el("a", { href: addressOf(choices) }, ...children);
  // The address does not change if it is this one already.
  element.onclick = () => {
    if (element.href === location.href) draw(true);
  };
  return element;
}

/** @param {...(Child | Child[])} parts */
function showPage(...parts) {
  document.querySelector("main")?.append(el("div", {}, el("h1", {}, document.title), ...parts));
  addEventListener("hashchange", () => draw(true));
  draw(true);
}
