
// `data` is a list of reports.
const MARKS = { passed: "✓", failed: "✗", errored: "!", unsupported: "∅", xpassed: "✓", xfailed: "✗", flaky: "~", skipped: "–", recorded: "●", absent: "" };
const fellShort = (result) => ["failed", "errored", "unsupported", "xfailed", "flaky"].includes(result?.outcome);
const held = (result) => ["passed", "xpassed"].includes(result?.outcome);
const isScored = (result) => result && result.outcome !== "skipped" && result.outcome !== "recorded";
// Rounded down, so that only everything is 100%.
const percent = (part, whole) => (whole ? `${(Math.floor((part * 1000) / whole) / 10).toFixed(1)}%` : "–");

const titles = data.map(({ implementation }) => [implementation?.name ?? "implementation", implementation?.version].join(" ").trim());
const names = titles.map((title, index) => (titles.indexOf(title) === titles.lastIndexOf(title) ? title : `${title} (${index + 1})`));

const byId = new Map();
data.forEach((report, index) => {
  for (const result of report.cases) {
    if (!byId.has(result.id)) {
      byId.set(result.id, { id: result.id, tier: result.tier ?? "–", folder: folderOf(result.id), text: result.id.toLowerCase(), results: data.map(() => null) });
    }
    const row = byId.get(result.id);
    row.results[index] = result;
    if (result.failure) row.text += ` ${result.failure.code} ${result.failure.message} ${result.reason ?? ""}`.toLowerCase();
  }
});
const rows = [...byId.values()];

function card(report, index) {
  const { summary } = report;
  const present = Object.keys(MARKS).filter((outcome) => summary[outcome]);
  const share = (outcome) => el("span", { class: outcome, style: `flex: ${Number(summary[outcome])}` });
  const notes = [report.partial && "This run is partial.", report.selection && `Only ${report.selection}.`, ...(report.problems ?? [])];
  return el(
    "section",
    { class: "card" },
    el("h2", {}, names[index]),
    el("p", {}, el("span", { class: "score" }, percent(summary.passed, summary.total - summary.skipped - summary.recorded)), present.map((outcome) => `${count(summary[outcome])} ${outcome}`).join(", ")),
    el("div", { class: "bar", "aria-hidden": true }, present.map(share)),
    el("p", { class: "quiet" }, `Tiers reached: ${(report.tiers ?? []).filter((tier) => tier.reached).map((tier) => tier.name).join(", ") || "none"}`),
    notes.filter(Boolean).map((note) => el("p", { class: "failed" }, note)),
  );
}

function scores(title, key) {
  const groups = new Map();
  for (const row of rows) {
    if (!groups.has(row[key])) groups.set(row[key], data.map(() => ({ passed: 0, scored: 0 })));
    groups.get(row[key]).forEach((score, index) => {
      score.passed += row.results[index]?.outcome === "passed";
      score.scored += Boolean(isScored(row.results[index]));
    });
  }
  const cell = ({ passed, scored }) =>
    el("td", { class: "result" }, el("span", { class: !scored ? "absent" : passed === scored ? "passed" : "failed" }, percent(passed, scored)), el("span", { class: "quiet" }, ` ${count(passed)}/${count(scored)}`));
  const lines = [...groups].map(([name, each]) => el("tr", {}, el("th", { scope: "row" }, name), each.map(cell)));
  return el("section", {}, el("h2", {}, `By ${title.toLowerCase()}`), el("div", { class: "scroll", tabindex: 0 }, el("table", {}, headings([title, ...names]), el("tbody", {}, lines))));
}

function detail(row) {
  const input = row.results.find((result) => result?.failure?.input)?.failure.input;
  const diffLine = (line) => el("div", { class: { "-": "want", "+": "got" }[line[0]] ?? "quiet" }, line);
  const failures = row.results.flatMap((result, index) => {
    if (!result?.failure) return [];
    const { code, message, diff } = result.failure;
    return block(names[index], el("div", {}, `[${code}] ${message}`), result.reason && el("div", { class: "xfailed" }, `Known: ${result.reason}`), diff?.split("\n").map(diffLine));
  });
  const line = row.results.find(Boolean).line;
  return [el("p", { class: "quiet" }, `${row.id.split("::")[0]}${line ? `:${line}` : ""}, tier ${row.tier}`), el("div", { class: "columns" }, input && block("Input", input), failures)];
}

const views = [["All cases", () => true], ["Not holding", (row) => row.results.some(fellShort)]];
if (data.length > 1) {
  views.push(["They disagree", (row) => row.results.some(fellShort) && row.results.some(held)], ["All of them fail", (row) => row.results.every(fellShort)]);
}
if (data.length === 2) {
  views.push(
    ["Regressions: only the second fails", ({ results }) => held(results[0]) && fellShort(results[1])],
    ["Fixes: only the first fails", ({ results }) => fellShort(results[0]) && held(results[1])],
    ["New: only in the second", ({ results }) => !results[0]],
  );
}
const outcomes = Object.keys(MARKS).filter((outcome) => data.some((report) => report.summary[outcome]));
const suites = distinct(data.map(({ suite }) => (suite ? `version ${suite.version}, ${suite.digest.slice(0, 19)}` : "")));

document.querySelector("main").append(
  el("h1", {}, document.title),
  el("p", { class: suites.length > 1 ? "failed" : "quiet" }, suites.length > 1 && "The suite differs between these runs: ", suites.join("; ")),
  el("div", { class: "columns" }, data.map(card)),
  el("div", { class: "columns" }, scores("Tier", "tier"), scores("Folder", "folder")),
  browser({
    rows,
    columns: ["Case", ...names],
    filters: [
      { label: "View", options: views.map(([name, test]) => [`${name} (${count(rows.filter(test).length)})`, test]) },
      { label: "Outcome", options: [["Any outcome", () => true], ...outcomes.map((outcome) => [outcome, (row) => row.results.some((result) => result?.outcome === outcome)])] },
      byValue("Tier", rows, (row) => row.tier),
      byValue("Folder", rows, (row) => row.folder),
    ],
    cells: (row) => row.results.map((result) => el("td", { class: `result ${result?.outcome ?? "absent"}` }, result ? `${MARKS[result.outcome]} ${result.outcome}` : "not run")),
    detail,
  }),
);
