
// The page of a suite's cases, with a reference of each kind's fields.

/** A field's name, what else there is to say of it, and its value. @typedef {[string, string, string]} Shown */
/**
 * @typedef {Row & { line: number, kind: string, tier: string, verdict: string, description: string | null,
 *   tags: string[], rules: string[], steps: { input: Shown[], expected: Shown[] }[] }} CaseRow
 */
/** @typedef {{ name: string, use: string | null, type: string, required: boolean, description: string | null }} Field */
/** @typedef {{ name: string, description: string | null, fields: Field[] }} Kind */

/** @type {{ version: string, cases: CaseRow[], kinds: Kind[] }} */
const { version, cases, kinds } = readData();
const MAX_FOUND_FIELDS = 12;

/** @param {CaseRow} row */
const textOf = (row) => [row.id, row.description, ...row.tags, ...row.rules, ...row.steps.flatMap((step) => [...step.input, ...step.expected].flat())].join(" ");

/** A link that keeps the other choices, so that Back and the list stay as they are. @param {string} kind @param {string} field @param {...Child} children */
const fieldLink = (kind, field, ...children) => link({ ...chosen(), of: kind, field }, ...children);

/** @param {CaseRow} row */
function detail(row) {
  const facts = [`line ${row.line}`, row.tags.length > 0 && `tags: ${row.tags.join(", ")}`, row.rules.length > 0 && `rules: ${row.rules.join(", ")}`];
  /** @param {string} title @param {Shown[]} fields */
  const side = (title, fields) => el("div", {}, fields.map(([name, note, text]) => block([title, name && ": ", name && fieldLink(row.kind, name, name), note], text)));
  return [
    row.description && el("p", {}, row.description),
    el("p", { class: "quiet" }, facts.filter(Boolean).join("; ")),
    ...row.steps.map((step) => el("div", { class: "columns" }, side("Input", step.input), side("Expected", step.expected))),
  ];
}

/** @param {Field} field */
const fieldLine = ({ name, use, type, required, description }) =>
  el(
    "tr",
    { tabindex: -1 },
    el("th", { scope: "row" }, el("code", {}, breakable(name))),
    el("td", {}, use),
    el("td", {}, type, required && el("span", { class: "quiet" }, ", required")),
    el("td", {}, description ?? (type ? "" : el("span", { class: "quiet" }, "No schema describes it."))),
  );

const reference = kinds.map((kind) => {
  const lines = kind.fields.map(fieldLine);
  const table = el("table", { class: "fields" }, headings(["Field", "Use", "Type", "Meaning"]), el("tbody", {}, lines));
  const about = el("p", {}, kind.description, " ", link({ kind: kind.name }, "List its cases"));
  return { kind, lines, section: el("details", kinds.length === 1 ? { open: "" } : {}, el("summary", {}, kind.name), about, table) };
});
const [referenceTitle, foundFields] = [el("h2", {}, "Field reference"), el("p", { id: "found-fields" })];

/** @param {Choices} choices */
function drawFoundFields({ search, kind: onlyKind }) {
  const hasWords = finder(search);
  const found = (search?.trim() ? kinds : [])
    .filter((kind) => !onlyKind || kind.name === onlyKind)
    .flatMap((kind) => kind.fields.filter((field) => hasWords(`${kind.name} ${field.name} ${field.description ?? ""}`.toLowerCase())).map((field) => [kind.name, field.name]));
  const links = found.slice(0, MAX_FOUND_FIELDS).flatMap(([kind, field], index) => [index ? ", " : "Fields: ", fieldLink(kind, field, `${field} of ${kind}`)]);
  foundFields.replaceChildren(el("span", {}, links, found.length > MAX_FOUND_FIELDS && `, and ${count(found.length - MAX_FOUND_FIELDS)} more`));
}

/** @param {boolean} hasArrived */
function drawReference(hasArrived) {
  const choices = chosen();
  drawFoundFields(choices);
  document.querySelector(".found")?.classList.remove("found");
  const own = reference.find(({ kind }) => kind.name === choices.of);
  const line = own?.lines[own.kind.fields.findIndex(({ name }) => name === choices.field)];
  if (!own || !hasArrived) return;
  own.section.open = true;
  line?.classList.add("found");
  (line ?? referenceTitle).scrollIntoView({ block: line ? "center" : "start" });
  line?.focus();
}

const list = caseList({
  rows: cases,
  columns: ["Case", "Kind", "Tier", "Must be"],
  filters: [byValue("Kind", (row) => row.kind), byValue("Tier", (row) => row.tier), byValue("Folder", (row) => folderOf(row.id)), byValue("Verdict", (row) => row.verdict)],
  textOf,
  cells: (row) => [row.kind, row.tier, row.verdict].map((text) => el("td", { class: "result" }, breakable(text))),
  detail,
  besides: foundFields,
});
drawers.push(drawReference);
document.body.style.setProperty("--columns", "3");
showPage(el("p", { class: "quiet" }, versionInWords(version), " ", link({ of: kinds[0]?.name }, "Field reference")), list, el("section", { id: "fields" }, referenceTitle, reference.map(({ section }) => section)));
