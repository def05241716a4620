
// What stands above the cases of a report: a card for each run, and where the failures are.

const RANKED_AT_FIRST = 5;
const RANKED_AT_ONCE = 100;

/** @param {RunReport} report @param {number} index */
function card(report, index) {
  const { summary } = report;
  const [present, missing] = [Object.keys(OUTCOMES).filter((outcome) => summary[outcome]), notRun(report)];
  /** @param {string} outcome @param {number} size */
  const share = (outcome, size) => size > 0 && el("span", { class: outcome, style: `flex: ${Number(size)}` });
  const leftOut = Object.entries(report.leftOut ?? {}).map(([feature, cases]) => `The checks of the feature ${feature} were left out, in ${count(cases)} of the cases.`);
  const notes = [report.partial && "This run is partial.", report.selection && `Only ${report.selection}.`, ...leftOut, ...(report.problems ?? [])];
  const score = missing
    ? [el("span", { class: "score" }, `${count(summary.total)} of ${count(summary.total + missing)}`), "cases run"]
    : el("span", { class: "score" }, percent(summary.passed, summary.total - summary.skipped - summary.recorded));
  const hasFailures = report.cases.some(fellShort);
  return el(
    "section",
    { class: "card" },
    el("h2", {}, breakable(names[index])),
    el("p", {}, score),
    el("div", { class: "bar", "aria-hidden": true }, present.map((outcome) => share(outcome, summary[outcome])), share("absent", missing)),
    el("p", {}, present.map((outcome) => `${count(summary[outcome])} ${outcome}`).join(", "), ". ", hasFailures && link({ failing: names[index] }, "List its failures")),
    el("p", { class: "quiet" }, `Tiers reached: ${(report.tiers ?? []).filter((tier) => tier.reached).map((tier) => tier.name).join(", ") || "none"}`),
    Boolean(report.features) && el("p", { class: "quiet" }, `Features declared: ${report.features?.join(", ")}`),
    notes.map((note) => Boolean(note) && el("p", { class: "failed" }, note)),
  );
}

/** What the outcomes on this page mean. */
function legend() {
  const present = Object.entries(OUTCOMES).filter(([outcome]) => outcome !== "passed" && reports.some(({ summary }) => summary[outcome]));
  return el("div", { class: "legend quiet" }, present.map(([outcome, [mark, meaning]]) => el("p", {}, el("span", { class: outcome }, `${mark} ${outcome}`), `: ${meaning}`)));
}

/** @typedef {{ failing: number, passed: number, scored: number }} Score */

/**
 * Each group with a score for each run, and the most failures first.
 * @param {(row: ResultRow, result: Result) => string | false} groupOf
 */
function ranked(groupOf) {
  /** @type {Map<string, Score[]>} */
  const groups = new Map();
  for (const row of rows) {
    row.results.forEach((result, index) => {
      const name = result && groupOf(row, result);
      if (!name) return;
      const scores = groups.get(name) ?? reports.map(() => ({ failing: 0, passed: 0, scored: 0 }));
      scores[index].failing += Number(fellShort(result));
      scores[index].passed += Number(result.outcome === "passed");
      scores[index].scored += Number(isScored(result));
      groups.set(name, scores);
    });
  }
  const all = [...groups].map(([name, scores]) => ({ name, scores, failures: scores.reduce((sum, { failing }) => sum + failing, 0) }));
  return all.sort((one, other) => other.failures - one.failures);
}

/**
 * @param {string} label That of the filter which a click sets.
 * @param {(row: ResultRow, result: Result) => string | false} groupOf
 */
function ranking(label, groupOf) {
  const [key, groups, body, more] = [label.toLowerCase(), ranked(groupOf), el("tbody", {}), el("button", { class: "more" })];
  /** @param {(typeof groups)[number]} group */
  function line({ name, scores, failures }) {
    /** @param {Score} score @param {number} index */
    const cell = ({ failing, passed, scored }, index) => {
      // A share of the cases that were run would pass for a share of them all.
      const share = key === "tier" && !notRun(reports[index]) && el("div", { class: "quiet" }, `${percent(passed, scored)} pass`);
      const rest = key === "cause" ? "" : ` of ${count(scored)}${notRun(reports[index]) ? " run" : ""}`;
      const number = failing ? link({ [key]: name, failing: names[index] }, count(failing)) : "0";
      return el("td", { class: "result" }, el("span", { class: failing ? "failed" : scored ? "passed" : "absent" }, number), el("span", { class: "quiet" }, rest), share);
    };
    return el("tr", {}, el("th", { scope: "row" }, link({ [key]: name, view: failures ? "failing" : "" }, breakable(name))), scores.map(cell));
  }
  /** @param {number} size */
  function addLines(size) {
    body.append(...groups.slice(body.children.length, body.children.length + size).map(line));
    const left = groups.length - body.children.length;
    [more.hidden, more.textContent] = [left === 0, `Show ${count(Math.min(left, RANKED_AT_ONCE))} more`];
  }
  more.onclick = () => addLines(RANKED_AT_ONCE);
  addLines(RANKED_AT_FIRST);
  const isWorthShowing = groups.length > (["folder", "file"].includes(key) ? 1 : 0);
  return isWorthShowing && el("section", { id: `by-${key}` }, el("h2", {}, `Failures by ${key}`), el("table", { class: "matrix" }, headings([label, ...names]), body), more);
}

function overview() {
  const suites = distinct(reports.map(({ suite }) => (suite ? `${versionInWords(suite.version)} Digest ${suite.digest.slice(0, 19)}.` : "")));
  return [
    el("p", { class: suites.length > 1 ? "failed" : "quiet" }, suites.length > 1 && "The suite differs between these runs: ", suites.join(" Or: "), " ", link({ show: "cases" }, "Go to the cases")),
    el("div", { class: "columns" }, reports.map(card)),
    legend(),
    el(
      "div",
      { class: "columns rankings" },
      ranking("Tier", (row) => row.tier),
      ranking("Cause", (_, result) => fellShort(result) && causeOf(result)),
      ranking("Folder", (row) => row.folder),
      ranking("File", (row) => row.file),
    ),
  ];
}
