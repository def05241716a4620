// Drives the HTML report and the gallery in headless Chromium.
// CONFORMKIT is the program, and CHROMIUM the browser if it is not `chromium` on PATH.
import assert from "node:assert/strict";
import { execFileSync, execSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const folder = mkdtempSync(join(tmpdir(), "conformkit-"));
const executablePath = process.env.CHROMIUM ?? process.env.PATH.split(delimiter).map((part) => join(part, "chromium")).find(existsSync);
const browser = await chromium.launch({ executablePath });
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

const conformkit = (...words) => execFileSync(process.env.CONFORMKIT, words, { cwd: folder, env: { ...process.env, XDG_CACHE_HOME: folder } });
const HOSTILE = "</script><img src=x onerror=alert(1)> ]]> | \u001b";

// Opens a page, which must raise no error, open no dialog and ask for no other file.
async function open(context, address, options = {}) {
  const [file, choices = ""] = address.split(/(?=#)/);
  const page = await browser.newPage({ offline: true, ...options });
  const faults = [];
  page.on("pageerror", (error) => faults.push(error));
  page.on("dialog", (dialog) => faults.push(dialog.message()));
  page.on("request", (request) => request.url().includes(file) || faults.push(request.url()));
  context.after(() => assert.deepEqual(faults, []));
  await page.goto(pathToFileURL(join(folder, file)).href + choices);
  return page;
}

// A result is an outcome, or the members of a case. Case 3 has a hostile name.
function report(name, results, head = {}) {
  const summary = { total: results.length, passed: 0, failed: 0, errored: 0, unsupported: 0, skipped: 0, xfailed: 0, xpassed: 0, recorded: 0 };
  const usual = { code: "CK-1001", message: HOSTILE, input: `the input ${HOSTILE}`, diff: "- 1\n+ 2" };
  const cases = results.map((result, index) => {
    const { outcome, failure, ...rest } = typeof result === "string" ? { outcome: result } : result;
    summary[outcome] += 1;
    const id = `folder${index % 2}/a.json::${index === 3 ? HOSTILE : `case ${index}.`}`;
    return { id, outcome, tier: "core", ...(outcome.endsWith("failed") && { failure: { ...usual, ...failure } }), ...rest };
  });
  writeFileSync(join(folder, `${name}.json`), JSON.stringify({ implementation: { name }, summary, cases, ...head }));
  return `${name}.json`;
}

const rows = (page) => page.locator("button.id").allTextContents();
const filter = (page, name) => page.getByLabel(name, { exact: true });
const choose = (page, name, label) => filter(page, name).selectOption({ label });
const options = (page, name) => filter(page, name).locator("option").allTextContents();
const ranking = (page, key) => page.locator(`#by-${key} tbody th`).allTextContents();
const until = (page, text) => page.getByRole("status").filter({ hasText: text }).waitFor({ timeout: 5000 });
const isInView = (locator) => locator.evaluate((element) => {
  const { top, bottom, left, right } = element.getBoundingClientRect();
  return [top + 1, bottom - 1].every((y) => element.contains(document.elementFromPoint((left + right) / 2, y)));
});

conformkit("report", report("one", ["passed", "passed", "failed", "failed"]), report("two", ["passed", "failed", "passed", "failed"]), "--html", "matrix.html");
conformkit("report", report("huge", Array.from({ length: 100_000 }, (_, index) => (index % 50 ? "passed" : "failed"))), "--html", "huge.html");

test("the matrix shows scores, disagreements and common failures, and counts follow the other filters", async (context) => {
  const page = await open(context, "matrix.html");
  assert.deepEqual(await page.locator("#by-folder tr", { hasText: "folder0" }).locator("td").allTextContents(), ["1 of 2", "0 of 2"]);
  assert.deepEqual(await page.locator("#by-tier td div").allTextContents(), ["50.0% pass", "50.0% pass"]);
  await choose(page, "View", "They disagree (2)");
  assert.deepEqual(await rows(page), ["folder1/a.json::case 1.", "folder0/a.json::case 2."]);
  await choose(page, "Folder", "folder0 (1)");
  assert.deepEqual(await rows(page), ["folder0/a.json::case 2."]);
  assert.deepEqual(await options(page, "View"), ["All cases", "Failing, known or not (1)", "They disagree (1)", "All of them fail (0)"]);
  await choose(page, "Folder", "Any folder");
  await choose(page, "View", "All of them fail (1)");
  assert.deepEqual(await rows(page), [`folder1/a.json::${HOSTILE.replace("\u001b", "\\u001b")}`]);
});

test("the search, the filters and the open case survive a link, a reload and Back", async (context) => {
  const page = await open(context, "matrix.html");
  const state = async (page) => [await filter(page, "Search").inputValue(), await filter(page, "View").inputValue(), await rows(page), await page.locator(".detail").count()];
  const steps = [await state(page)];
  await choose(page, "View", "They disagree (2)");
  steps.push(await state(page));
  await filter(page, "Search").pressSequentially("case 2.");
  steps.push(await state(page));
  await page.locator("button.id").click();
  const last = ["case 2.", "disagree", ["folder0/a.json::case 2."], 1];
  assert.deepEqual(await state(page), last);
  assert.deepEqual(await state(await open(context, `matrix.html${new URL(page.url()).hash}`)), last);
  await page.reload();
  assert.deepEqual(await state(page), last);
  await page.goto("about:blank");
  await page.goBack();
  assert.deepEqual(await state(page), last);
  for (const step of steps.reverse()) {
    await page.evaluate(() => new Promise((done) => (addEventListener("hashchange", done), history.back())));
    assert.deepEqual(await state(page), step);
  }
});

test("a link leads to a case among 100,000, and says so if there is none", async (context) => {
  const page = await open(context, `huge.html#${new URLSearchParams({ case: "folder0/a.json::case 77750." })}`);
  assert.ok(await isInView(page.locator("[aria-expanded=true]", { hasText: "77750" })));
  await page.getByText("Show earlier").click();
  assert.equal((await rows(page))[0], "folder0/a.json::case 77600.");
  await until(await open(context, "matrix.html#case=gone&view=nonsense"), "The case gone is not among them");
});

test("tiers, folders, files and causes are ranked by failures, and a click lists them", async (context) => {
  const at = (id, outcome, more = {}) => ({ id, outcome, tier: id[0], ...more });
  const known = { reason: "no dates yet" };
  const results = [at("a/1.json::x", "passed"), at("a/2.json::x", "failed"), at("b/3.json::x", "xfailed", known), at("b/3.json::y", "xfailed", known), at("b/3.json::z", "passed")];
  conformkit("report", report("ranked", results), report("other", results.map(({ id }) => at(id, "passed"))), "--html", "ranked.html");
  const page = await open(context, "ranked.html");
  const all = { tier: ["b", "a"], folder: ["b", "a"], file: ["b/3.json", "a/2.json", "a/1.json"], cause: ["no dates yet", "wrong answer"] };
  for (const [key, names] of Object.entries(all)) {
    assert.deepEqual(await ranking(page, key), names);
    await page.locator(`#by-${key} tbody th a`).first().click();
    await until(page, "2 of 5");
    assert.deepEqual(await rows(page), ["b/3.json::x", "b/3.json::y"]);
    assert.ok(await isInView(page.locator("button.id").first()));
    await page.getByText("Show all").click();
    await until(page, "5 of 5");
  }
  assert.match(await page.locator(".legend").textContent(), /xfailed: An expected failure/);
  assert.deepEqual(await options(page, "Implementation"), ["Any run", "Failures of ranked (3)", "Failures of other (0)"]);
  await choose(page, "Implementation", "Failures of ranked (3)");
  assert.deepEqual(await options(page, "Outcome"), ["Any outcome", "failed (1)", "xfailed (2)"]);
});

test("a failure has labelled values, an input to paste and a command that reruns it", async (context) => {
  const text = '\ufeffneedle "quoted"';
  mkdirSync(join(folder, "real/conformance"), { recursive: true });
  writeFileSync(join(folder, "real/conformance/a.json"), JSON.stringify({ schema: "k", version: "1", cases: [{ name: "it's $x", text, expect: 1 }, { name: "b", text: "", expect: 2 }] }));
  writeFileSync(join(folder, "real/conformance/two.mjs"), `import { createInterface } from "node:readline";
    for await (const line of createInterface({ input: process.stdin })) console.log(JSON.stringify({ seq: JSON.parse(line).seq, output: 2 }));`);
  writeFileSync(join(folder, "real/conformance/conformkit.toml"), 'implementations.two.command = "node two.mjs"');
  const env = { ...process.env, XDG_CACHE_HOME: folder, PATH: dirname(process.env.CONFORMKIT) + delimiter + process.env.PATH };
  const failing = (command) => execSync(`! ${command} 2>&1`, { cwd: join(folder, "real"), env, encoding: "utf8" });
  failing("conformkit run --html ../real.html");
  const page = await open(context, "real.html");
  await filter(page, "Search").fill('needle "quoted"');
  await page.locator("button.id").click();
  assert.deepEqual(await page.locator(".diff div").allTextContents(), ["wanted: 1", "given: 2"]);
  const [input, rerun] = await page.locator(".detail pre").allTextContents();
  assert.ok(input.includes("\\ufeff"));
  assert.deepEqual(JSON.parse(input), { text });
  assert.match(failing(rerun), /FAILED: 1 case: 0 passed, 1 failed/);
});

test("two different wrong answers are a disagreement, and regressions are of one implementation", async (context) => {
  const wrong = (answer, diff) => ({ outcome: "failed", failure: { answer, diff } });
  const first = report("first", [wrong("a", "x"), wrong("a", "x"), "passed"]);
  const results = [wrong("b", "x"), wrong("a", "y"), "failed"];
  conformkit("report", first, report("second", results), "--html", "wrong.html");
  conformkit("report", first, report("later", results, { implementation: { name: "first", version: "2" } }), "--html", "later.html");
  const page = await open(context, "wrong.html#view=disagree");
  assert.deepEqual(await rows(page), ["folder0/a.json::case 0.", "folder0/a.json::case 2."]);
  assert.doesNotMatch((await options(page, "View")).join(), /Regressions/);
  assert.match((await options(await open(context, "later.html"), "View")).join(), /Regressions: only the second fails \(1\)/);
});

test("a run of 1 case in 12 shows no score", async (context) => {
  conformkit("report", report("few", ["passed"], { suite: { name: "s", version: "1", digest: "d", cases: 12 } }), "--html", "few.html");
  const page = await open(context, "few.html");
  assert.equal(await page.locator(".score").textContent(), "1 of 12");
  assert.doesNotMatch(await page.locator("main").textContent(), /%/);
});

for (const [width, number] of [[1280, 6], [390, 2]]) {
  test(`${number} implementations can be read at ${width} px, and the header hides no focused row`, async (context) => {
    const names = ["python-jsonschema 4.23.0", "serde_json_path 0.7.2", "handlebars.js 4.7.8", "networknt 1.5.1", "boon", "hyperjump"].slice(0, number);
    const results = Array.from({ length: 60 }, (_, index) => ({ id: `tests/optional/format/duration.json::a rather long name ${index}`, outcome: index % 2 ? "unsupported" : "passed" }));
    conformkit("report", ...names.map((name) => report(name, results)), "--html", `${width}.html`);
    const page = await open(context, `${width}.html`, { viewport: { width, height: 700 } });
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width);
    const linesOf = (selector) =>
      page.locator(selector).evaluateAll((all) => Math.max(...all.map((cell) => {
        const range = document.createRange();
        range.selectNodeContents(cell);
        return new Set([...range.getClientRects()].filter(({ height }) => height > 0).map(({ top }) => Math.round(top / 8))).size;
      })));
    for (const [selector, most] of [["thead th", 3], ["#cases button.id", 3], ["#cases td.result", 1]]) assert.ok((await linesOf(selector)) <= most, selector);
    await page.locator("button.id").last().focus();
    for (let step = 0; step < 45; step += 1) {
      await page.keyboard.press(step % 2 ? "ArrowUp" : "Shift+Tab");
      assert.ok(await isInView(page.locator(":focus")), `step ${step}`);
    }
  });
}

test("the keyboard alone finds and opens a failure, whose text stays text", async (context) => {
  const page = await open(context, "matrix.html");
  await filter(page, "Folder").focus();
  await page.keyboard.press("/");
  assert.equal(await page.locator("select:focus").count(), 1);
  await filter(page, "Folder").blur();
  await page.keyboard.press("/");
  await page.keyboard.type("folder1 img");
  for (const key of ["ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  assert.match(await page.locator(".detail").textContent(), /the input <\/script><img.*wanted: 1given: 2/);
  assert.equal(await page.locator("img").count(), 0);
  assert.ok(await isInView(page.locator(".detail .diff").last()));
  await page.keyboard.press("Enter");
  assert.equal(await page.locator(".detail").count(), 0);
});

test("it follows the light and the dark scheme", async (context) => {
  const brightness = async (colorScheme) =>
    (await open(context, "matrix.html", { colorScheme })).evaluate(() => ["backgroundColor", "color"].map((name) => Number(getComputedStyle(document.body)[name].match(/\d+/))));
  const [light, dark] = [await brightness("light"), await brightness("dark")];
  assert.ok(light[0] - light[1] > 180 && dark[1] - dark[0] > 180);
});

test("100,000 cases put only a page of rows on the page", async (context) => {
  const page = await open(context, "huge.html");
  assert.ok((await page.locator("*").count()) < 1000);
  await page.getByText("Show more").click();
  assert.equal((await rows(page)).length, 200);
  await filter(page, "Search").fill("99999.");
  assert.deepEqual(await rows(page), ["folder1/a.json::case 99999."]);
});

test("the gallery shows cases, whose fields lead to their meaning in a reference by kind", async (context) => {
  cpSync(new URL("../../examples/templates/conformance", import.meta.url), join(folder, "conformance"), { recursive: true });
  conformkit("generate", "--gallery", "gallery.html");
  const page = await open(context, "gallery.html#kind=render&search=angle-brackets");
  assert.deepEqual(await page.locator("summary").allTextContents(), ["env-property", "grammar", "partials", "prepass", "render"]);
  await page.locator("button.id").click();
  assert.deepEqual(await page.locator(".detail pre").allTextContents(), ["{{a}}", '{\n  "a": "<b>"\n}', "&lt;b&gt;"]);
  await page.locator(".detail").getByRole("link", { name: "template" }).click();
  assert.match(await page.locator("details[open] .found").textContent(), /^templateinputstring, required\w/);
  assert.ok(await isInView(page.locator(".found")));
  await choose(page, "Kind", "Any kind");
  assert.doesNotMatch(page.url(), /field=/);
  await filter(page, "Search").fill("source of each partial");
  await page.locator("#found-fields").getByRole("link", { name: "partials of partials" }).click();
  assert.match(await page.locator(".found").textContent(), /^partialsinputobject, requiredThe source of each partial/);
});
