
// The reports, as a row for each case. `conformkit schema report` describes them.

/** @typedef {{ code: string, message: string, input?: string, diff?: string, answer?: string }} Failure */
/** @typedef {{ id: string, outcome: string, tier?: string, line?: number, failure?: Failure, reason?: string, answer?: string }} Result */
/**
 * @typedef {object} RunReport
 * @property {{ name: string, version?: string, configured?: boolean }} [implementation]
 * @property {{ version: string, digest: string, cases: number }} [suite]
 * @property {Record<string, number>} summary
 * @property {{ name: string, reached: boolean }[]} [tiers]
 * @property {string[]} [features]
 * @property {Record<string, number>} [leftOut]
 * @property {boolean} [partial]
 * @property {string} [selection]
 * @property {string[]} [problems]
 * @property {Result[]} cases
 */
/** @typedef {Row & { tier: string, folder: string, file: string, results: (Result | undefined)[], views: string[] }} ResultRow */

/** `titles` has the title of each error code. @type {{ reports: RunReport[], titles: Record<string, string> }} */
const { reports, titles } = readData();

/** Each outcome's mark, and what it means. @type {Record<string, [string, string]>} */
const OUTCOMES = {
  passed: ["✓", "The case held."],
  failed: ["✗", "The answer is wrong."],
  errored: ["!", "There is no answer: the adapter crashed, hung or broke the protocol."],
  unsupported: ["∅", "The implementation declined to answer."],
  xpassed: ["✓", "The case held, although the baseline lists it as a known failure. That fails the run."],
  xfailed: ["✗", "An expected failure: the case did not hold, and the implementation's baseline says so. It does not fail the run, and is no pass."],
  flaky: ["~", "The baseline says that the case may hold or not. It is no pass."],
  skipped: ["–", "The suite itself skips the case."],
  recorded: ["●", "The suite has no answer to compare, and this is the one that the baseline pins."],
};

/** @param {Result | undefined} result */
const fellShort = (result) => ["failed", "errored", "unsupported", "xfailed", "flaky"].includes(result?.outcome ?? "");
/** @param {Result | undefined} result */
const held = (result) => ["passed", "xpassed"].includes(result?.outcome ?? "");
/** @param {Result | undefined} result */
const isScored = (result) => result !== undefined && !["skipped", "recorded"].includes(result.outcome);
/** How many cases of its suite a report lacks. @param {RunReport} report */
const notRun = ({ suite, summary }) => Math.max(0, (suite?.cases ?? 0) - summary.total);

/** Rounded down, so that only everything is 100%. @param {number} part @param {number} whole */
const percent = (part, whole) => (whole ? `${(Math.floor((part * 1000) / whole) / 10).toFixed(1)}%` : "–");

/** The baseline's reason, or else the sort of failure. @param {Result} result */
const causeOf = ({ reason, failure, outcome }) => reason ?? (failure ? (titles[failure.code] ?? failure.code) : outcome);

/** It is the same for two results that answered alike. The wording of errors does not count. @param {Result} result */
function answerOf(result) {
  const { failure, answer } = result;
  if (answer !== undefined) return answer;
  return failure && !held(result) ? `${failure.code} ${failure.answer ?? failure.diff ?? ""}` : "held";
}

const fullNames = reports.map(({ implementation }) => [implementation?.name ?? "implementation", implementation?.version].join(" ").trim());
const names = fullNames.map((name, index) => (fullNames.indexOf(name) === fullNames.lastIndexOf(name) ? name : `${name} (${index + 1})`));

/** The key of each view in the address, its name, and its test. @type {[string, string, (results: (Result | undefined)[]) => boolean][]} */
const VIEWS = [["failing", "Failing, known or not", (results) => results.some(fellShort)]];
if (reports.length > 1) {
  VIEWS.push(
    ["disagree", "They disagree", (results) => distinct(results.flatMap((it) => (it && it.outcome !== "skipped" ? answerOf(it) : []))).length > 1],
    ["all-fail", "All of them fail", (results) => results.every(fellShort)],
  );
}
if (reports.length === 2 && reports[0].implementation?.name === reports[1].implementation?.name) {
  VIEWS.push(
    ["regressions", "Regressions: only the second fails", ([before, after]) => held(before) && fellShort(after)],
    ["fixes", "Fixes: only the first fails", ([before, after]) => fellShort(before) && held(after)],
    ["new", "New: only in the second", ([before]) => !before],
  );
}

function resultRows() {
  /** @type {Map<string, ResultRow>} */
  const byId = new Map();
  reports.forEach((report, index) => {
    for (const result of report.cases) {
      const { id, tier = "–" } = result;
      const row = byId.get(id) ?? { id, tier, folder: folderOf(id), file: fileOf(id), results: reports.map(() => undefined), views: [] };
      row.results[index] = result;
      byId.set(id, row);
    }
  });
  for (const row of byId.values()) row.views = VIEWS.filter(([, , test]) => test(row.results)).map(([key]) => key);
  return [...byId.values()];
}

const rows = resultRows();
