
// What the report and the gallery share.
const data = JSON.parse(document.getElementById("data").textContent);
const PAGE_SIZE = 100;

// Characters that would be invisible, or would reorder the text around them, are spelled out.
const visible = (text) =>
  text.replace(/[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, (found) => `\\u{${found.charCodeAt(0).toString(16)}}`);

// An element. Strings among its children become text nodes; null and false are left out.
function el(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  const kept = children.flat().filter((child) => child != null && child !== false);
  element.append(...kept.map((child) => (child instanceof Node ? child : visible(String(child)))));
  return element;
}

const count = (number) => number.toLocaleString("en");
const folderOf = (id) => id.split("::")[0].replace(/\/?[^/]*$/, "") || ".";
const distinct = (values) => [...new Set(values)];
const headings = (names) => el("thead", {}, el("tr", {}, names.map((name) => el("th", { scope: "col" }, name))));
const block = (title, ...contents) => el("div", {}, el("h3", {}, title), el("pre", { tabindex: 0 }, ...contents));

// A filter that keeps the rows for which `valueOf` gives the chosen value.
const byValue = (label, rows, valueOf) => ({
  label,
  options: [[`Any ${label.toLowerCase()}`, () => true], ...distinct(rows.map(valueOf)).map((value) => [value, (row) => valueOf(row) === value])],
});

// A searchable table of cases. Only a page of rows is ever on the page, so any number stays quick.
function browser({ rows, columns, filters, cells, detail }) {
  const search = el("input", { type: "search", placeholder: "Search (press /)", "aria-label": "Search" });
  const selects = filters.map(({ label, options }) => el("select", { "aria-label": label }, options.map(([name]) => el("option", {}, name))));
  const [status, body, more] = [el("p", { class: "quiet", role: "status" }), el("tbody", {}), el("button", { class: "more" }, "Show more")];
  let matching = [];
  let shown = 0;

  function line(row) {
    const toggle = el("button", { class: "id", "aria-expanded": false }, row.id);
    const own = el("tr", {}, el("th", { scope: "row" }, toggle), cells(row));
    let opened;
    toggle.onclick = () => {
      opened ??= el("tr", { class: "detail" }, el("td", { colspan: columns.length }, detail(row)));
      if (opened.isConnected) opened.remove();
      else own.after(opened);
      toggle.setAttribute("aria-expanded", opened.isConnected);
    };
    return own;
  }

  function showMore() {
    const lines = matching.slice(shown, (shown += PAGE_SIZE)).map(line);
    body.append(...lines);
    more.hidden = shown >= matching.length;
    return lines[0];
  }

  function refresh() {
    const words = search.value.toLowerCase().split(/\s+/);
    const tests = selects.map((select, index) => filters[index].options[select.selectedIndex][1]);
    matching = rows.filter((row) => tests.every((test) => test(row)) && words.every((word) => row.text.includes(word)));
    status.textContent = `${count(matching.length)} of ${count(rows.length)} cases`;
    shown = 0;
    body.replaceChildren();
    showMore();
  }

  for (const control of [search, ...selects]) control.oninput = refresh;
  more.onclick = () => showMore()?.querySelector("button").focus();
  document.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "/" && event.target !== search) search.focus();
    else if (step && event.target.matches("input, button.id")) {
      const stops = [search, ...body.querySelectorAll("button.id")];
      stops[stops.indexOf(event.target) + step]?.focus();
    } else return;
    event.preventDefault();
  };
  refresh();
  return el("section", { id: "cases" }, el("h2", {}, "Cases"), el("div", { class: "filters" }, search, selects), status, el("table", {}, headings(columns), body), more);
}
