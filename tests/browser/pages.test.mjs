// Drives the HTML report and the gallery in headless Chromium.
// CONFORMKIT is the program, and CHROMIUM the browser if it is not `chromium` on PATH.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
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

const conformkit = (...words) => execFileSync(process.env.CONFORMKIT, words, { cwd: folder });
const HOSTILE = "</script><img src=x onerror=alert(1)> ]]> | \u001b";

// Opens a page, which must raise no error, open no dialog and ask for no other file.
async function open(context, file, options = {}) {
  const page = await browser.newPage({ offline: true, ...options });
  const faults = [];
  page.on("pageerror", (error) => faults.push(error));
  page.on("dialog", (dialog) => faults.push(dialog.message()));
  page.on("request", (request) => request.url().endsWith(file) || faults.push(request.url()));
  context.after(() => assert.deepEqual(faults, []));
  await page.goto(pathToFileURL(join(folder, file)).href);
  return page;
}

function report(name, outcomes) {
  const summary = { total: outcomes.length, passed: 0, failed: 0, errored: 0, unsupported: 0, skipped: 0, xfailed: 0, xpassed: 0, recorded: 0 };
  const failure = { code: "CK-1001", message: HOSTILE, input: `the input ${HOSTILE}`, diff: "- 1\n+ 2" };
  const cases = outcomes.map((outcome, index) => {
    summary[outcome] += 1;
    const id = `folder${index % 2}/a.json::${index === 3 ? HOSTILE : `case ${index}.`}`;
    return { id, outcome, tier: "core", ...(outcome === "failed" && { failure }) };
  });
  writeFileSync(join(folder, `${name}.json`), JSON.stringify({ implementation: { name }, summary, cases }));
  return `${name}.json`;
}

const rows = (page) => page.locator("button.id").allTextContents();
const choose = (page, filter, label) => page.getByLabel(filter, { exact: true }).selectOption({ label });

conformkit("report", report("one", ["passed", "passed", "failed", "failed"]), report("two", ["passed", "failed", "passed", "failed"]), "--html", "matrix.html");

test("the matrix shows scores, disagreements and common failures", async (context) => {
  const page = await open(context, "matrix.html");
  assert.deepEqual(await page.locator("tr", { hasText: /^folder0\d/ }).locator("td").allTextContents(), ["50.0% 1/2", "100.0% 2/2"]);
  await choose(page, "View", "They disagree (2)");
  assert.deepEqual(await rows(page), ["folder1/a.json::case 1.", "folder0/a.json::case 2."]);
  await choose(page, "Folder", "folder0");
  assert.deepEqual(await rows(page), ["folder0/a.json::case 2."]);
  await choose(page, "Folder", "Any folder");
  await choose(page, "View", "All of them fail (1)");
  assert.deepEqual(await rows(page), [`folder1/a.json::${HOSTILE.replace("\u001b", "\\u{1b}")}`]);
});

test("the keyboard alone finds and opens a failure, whose text stays text", async (context) => {
  const page = await open(context, "matrix.html");
  await page.keyboard.press("/");
  await page.keyboard.type("folder1 img");
  for (const key of ["ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  assert.match(await page.locator(".detail").textContent(), /the input <\/script><img.*- 1\+ 2/);
  assert.equal(await page.locator("img").count(), 0);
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
  conformkit("report", report("huge", Array.from({ length: 100_000 }, (_, index) => (index % 50 ? "passed" : "failed"))), "--html", "huge.html");
  const page = await open(context, "huge.html");
  assert.ok((await page.locator("*").count()) < 1000);
  await page.getByText("Show more").click();
  assert.equal((await rows(page)).length, 200);
  await page.getByLabel("Search").fill("99999.");
  assert.deepEqual(await rows(page), ["folder1/a.json::case 99999."]);
});

test("the gallery shows cases and the fields of their schemas", async (context) => {
  cpSync(new URL("../../examples/templates/conformance", import.meta.url), join(folder, "conformance"), { recursive: true });
  conformkit("generate", "--gallery", "gallery.html");
  const page = await open(context, "gallery.html");
  await choose(page, "Kind", "render");
  await page.getByLabel("Search").fill("angle-brackets");
  await page.locator("button.id").click();
  assert.deepEqual(await page.locator(".detail pre").allTextContents(), ["{{a}}", '{\n  "a": "<b>"\n}', "&lt;b&gt;"]);
  await page.getByText("partials-fixture.schema.json#/$defs/case").click();
  assert.match(await page.locator("details[open]").textContent(), /partialsobjectyesThe source of each partial/);
});
