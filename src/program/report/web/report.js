
// The page of one report, or of several as a matrix.

/** `word`, quoted for a shell. @param {string} word */
function quoted(word) {
  if (/^[\w./-]+$/.test(word)) return word;
  if (visible(word) === word && !/[\t\n]/.test(word)) return `'${word.replaceAll("'", "'\\''")}'`;
  return `$'${Array.from(new TextEncoder().encode(word), (byte) => `\\x${byte.toString(16).padStart(2, "0")}`).join("")}'`;
}

/** A line of a diff. Reports of format 1.0 have `-` and `+` for the labels. @param {string} line */
function diffLine(line) {
  const [, mark, value] = line.match(/^(\w+:|[-+]) +(.*)$/s) ?? [];
  if (!mark) return el("div", { class: "place quiet" }, line);
  const label = { "-": "wanted:", "+": "given:" }[mark] ?? mark;
  return el("div", { class: ["given:", "second:"].includes(label) ? "got" : "want" }, el("b", {}, label), " ", el("code", {}, value));
}

/** @param {Result} result @param {number} index */
function account({ id, outcome, failure, reason }, index) {
  const { name = "", configured } = reports[index].implementation ?? {};
  // A report has no command line, as that could hold a secret.
  const rerun = configured ? `conformkit run --impl ${quoted(name)}` : "conformkit run SUITE --impl 'ADAPTER'";
  return el(
    "div",
    { class: "account" },
    el("h3", {}, names[index], ": ", el("span", { class: outcome }, outcome)),
    failure ? el("p", { class: "message" }, `[${failure.code}] ${failure.message}`) : el("p", {}, OUTCOMES[outcome][1]),
    failure?.diff !== undefined && el("div", { class: "diff" }, failure.diff.split("\n").map(diffLine)),
    reason !== undefined && el("p", { class: "xfailed" }, `The baseline expects it to fail: ${reason}`),
    failure && block(configured ? "To rerun it; add the suite's folder if the run named one" : "To rerun it, with your suite and adapter", `${rerun} --id ${quoted(id)}`),
  );
}

/** @param {ResultRow} row */
function detail({ id, file, tier, results }) {
  const inputs = distinct(results.flatMap((result) => result?.failure?.input ?? []));
  const line = results.find(Boolean)?.line;
  /** @param {string} input */
  const shown = (input) =>
    input.endsWith("…")
      ? block(["Input, cut short. All of it is printed by ", el("code", {}, `conformkit list --json --requests --id ${quoted(id)}`)], visible(input))
      : block("Input", visible(input));
  const accounts = results.map((result, index) => result && (result.failure || !held(result)) && account(result, index));
  return [el("p", { class: "quiet" }, `${file}${line ? `:${line}` : ""}, tier ${tier}`), ...inputs.map(shown), el("div", { class: "columns" }, accounts)];
}

/** An input is also found by the text that its escapes stand for. @param {ResultRow} row */
function textOf({ id, results }) {
  /** @param {string} json */
  const unescaped = (json) => (json.includes("\\") ? json.replace(/\\(u[0-9a-f]{4}|["\\])/g, (escape) => JSON.parse(`"${escape}"`)) : "");
  /** @param {Result | undefined} result */
  const parts = (result) => {
    const { code, message, diff, input = "" } = result?.failure ?? {};
    return [code, message, diff, input, unescaped(input), result?.reason];
  };
  return [id, ...results.flatMap(parts)].join(" ");
}

/** @type {Filter<ResultRow>[]} */
const filters = [
  { key: "view", label: "View", any: "All cases", valuesOf: (row) => row.views, names: new Map(VIEWS.map(([key, name]) => [key, name])) },
  {
    key: "failing",
    label: "Implementation",
    any: "Any run",
    valuesOf: ({ results }) => names.filter((_, index) => fellShort(results[index])),
    names: new Map(names.map((name) => [name, `Failures of ${name}`])),
  },
  { key: "outcome", label: "Outcome", any: "Any outcome", valuesOf: (row) => distinct(resultsInView(row).map(({ outcome }) => outcome)) },
  byValue("Tier", (row) => row.tier),
  byValue("Folder", (row) => row.folder),
  byValue("File", (row) => row.file),
  { key: "cause", label: "Cause", any: "Any cause", valuesOf: (row) => distinct(resultsInView(row).filter(fellShort).map(causeOf)) },
];

/** The index of the run whose failures are listed, or -1. */
let runInView = -1;
drawers.push(() => (runInView = names.indexOf(chosen().failing ?? "")));

/** With one implementation chosen, outcomes and causes are its own. @param {ResultRow} row */
function resultsInView({ results }) {
  return results.flatMap((result, index) => (result && (runInView < 0 || runInView === index) ? result : []));
}

/** @param {Result | undefined} result */
const resultCell = (result) =>
  result
    ? el("td", { class: `result ${result.outcome}`, title: OUTCOMES[result.outcome][1] }, `${OUTCOMES[result.outcome][0]} ${result.outcome}`)
    : el("td", { class: "result absent" }, "not run");

document.body.style.setProperty("--columns", String(reports.length));
showPage(overview(), caseList({ rows, columns: ["Case", ...names], filters, textOf, cells: (row) => row.results.map(resultCell), detail }));
