
// Making elements. Text reaches the page as text nodes only.

/** @typedef {Node | string | number | false | null | undefined} Child */

/** @returns {any} */
const readData = () => JSON.parse(document.getElementById("data")?.textContent ?? "");

/**
 * Spells out what would be invisible, or would reorder the text around it, as JSON does.
 * @param {string} text
 */
function visible(text) {
  /** @param {string} unit */
  const escape = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replace(/(?![ \t\n])[\p{Cc}\p{Cf}\p{Cs}\p{Z}]/gu, (found) => found.split("").map(escape).join(""));
}

/**
 * An element. Children that are null or false are left out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean>} attributes
 * @param {...(Child | Child[])} children
 */
function el(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  for (const child of children.flat()) {
    if (child != null && child !== false) element.append(child instanceof Node ? child : visible(String(child)));
  }
  return element;
}

/** @param {number} number */
const count = (number) => number.toLocaleString("en");
/** A suite that states no version has 0.0.0. @param {string} version */
const versionInWords = (version) => (version === "0.0.0" ? "" : `Version ${version}.`);
/** @param {string} id */
const fileOf = (id) => id.split("::", 1)[0];
/** @param {string} id */
const folderOf = (id) => fileOf(id).replace(/\/?[^/]*$/, "") || ".";
/** @template T @param {T[]} values */
const distinct = (values) => [...new Set(values)];

/** A name that may be broken after its punctuation. @param {string} name */
const breakable = (name) => name.split(/(?<=[_/]|::)/).flatMap((part, index) => (index ? [el("wbr", {}), part] : [part]));

/** @param {string[]} names */
const headings = (names) => el("thead", {}, el("tr", {}, names.map((name) => el("th", { scope: "col" }, breakable(name)))));

/**
 * Text that can be copied, under a title.
 * @param {Child | Child[]} title
 * @param {string} text
 */
function block(title, text) {
  const [shown, copy] = [el("pre", { tabindex: 0 }, text), el("button", { class: "copy" }, "Copy")];
  copy.onclick = async () => {
    getSelection()?.selectAllChildren(shown);
    // Without a clipboard, the text is at least selected.
    copy.textContent = await navigator.clipboard?.writeText(text).then(() => "Copied", () => null) ?? "Selected";
  };
  return el("div", {}, el("div", { class: "title" }, el("h3", {}, title), copy), shown);
}
