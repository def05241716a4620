
// `data` has the suite's version, its cases, and the fields of its schemas.
const rows = data.cases.map((row) => ({
  ...row,
  text: [row.id, row.description, ...row.tags, ...row.rules, ...row.steps.flatMap((step) => [...step.input, ...step.expected].map(([, text]) => text))].join(" ").toLowerCase(),
}));

function detail(row) {
  const facts = [`line ${row.line}`, row.tags.length > 0 && `tags: ${row.tags.join(", ")}`, row.rules.length > 0 && `rules: ${row.rules.join(", ")}`];
  const side = (title, fields) => el("div", {}, fields.map(([name, text]) => block(`${title}: ${name}`, text)));
  return [
    row.description && el("p", {}, row.description),
    el("p", { class: "quiet" }, facts.filter(Boolean).join("; ")),
    ...row.steps.map((step) => el("div", { class: "columns" }, side("Input", step.input), side("Expected", step.expected))),
  ];
}

function reference({ place, description, fields }) {
  const line = (field) => el("tr", {}, el("th", { scope: "row" }, el("code", {}, field.name)), el("td", {}, field.type), el("td", {}, field.required ? "yes" : ""), el("td", {}, field.description));
  return el("details", {}, el("summary", { class: "id" }, place), description && el("p", {}, description), el("table", {}, headings(["Field", "Type", "Required", "Meaning"]), el("tbody", {}, fields.map(line))));
}

document.querySelector("main").append(
  el("h1", {}, document.title),
  el("p", { class: "quiet" }, `Version ${data.version}. `, data.objects.length > 0 && el("a", { href: "#fields" }, "Field reference")),
  browser({
    rows,
    columns: ["Case", "Kind", "Tier", "Must be"],
    filters: [byValue("Kind", rows, (row) => row.kind), byValue("Tier", rows, (row) => row.tier), byValue("Folder", rows, (row) => folderOf(row.id)), byValue("Verdict", rows, (row) => row.verdict)],
    cells: (row) => [row.kind, row.tier, row.verdict].map((text) => el("td", { class: "result" }, text)),
    detail,
  }),
  el("section", { id: "fields" }, data.objects.length > 0 && el("h2", {}, "Field reference"), data.objects.map(reference)),
);
