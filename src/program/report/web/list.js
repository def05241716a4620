
// The list of cases, with its search and filters. Only some rows are ever on the page, so any number stays quick.

const PAGE_SIZE = 100;
/** The choices that point at one place on the page, unmade. */
const NOTHING_OPEN = { case: "", of: "", field: "", show: "" };

/**
 * @template {Row} R
 * @param {object} parts
 * @param {R[]} parts.rows
 * @param {string[]} parts.columns
 * @param {Filter<R>[]} parts.filters
 * @param {(row: R) => string} parts.textOf What the search looks through.
 * @param {(row: R) => Child[]} parts.cells
 * @param {(row: R) => Child[]} parts.detail
 * @param {Child} [parts.besides] It stands between the filters and the rows.
 */
function caseList({ rows, columns, filters, textOf, cells, detail, besides }) {
  const search = el("input", { type: "search", placeholder: "Search (press /)", "aria-label": "Search", autocomplete: "off" });
  const selects = filters.map(({ label }) => el("select", { "aria-label": label, autocomplete: "off" }));
  const [status, head, body] = [el("p", { class: "quiet", role: "status" }), headings(columns), el("tbody", {})];
  const [earlier, more] = [el("button", { class: "more" }, "Show earlier"), el("button", { class: "more" }, "Show more")];
  const section = el("section", { id: "cases" }, el("h2", {}, "Cases"), el("div", { class: "filters" }, search, selects), besides, status, earlier, el("table", { class: "matrix" }, head, body), more);
  /** The button of each row on the page. @type {Map<string, HTMLButtonElement>} */
  const toggles = new Map();
  let matching = rows;
  /** The rows on the page, as positions among those that match. */
  let [start, end] = [0, 0];
  /** The search and filters that those are for. @type {string | undefined} */
  let narrowedBy;

  /** @param {R} row */
  function line(row) {
    const toggle = el("button", { class: "id", "aria-expanded": false }, row.id);
    toggle.onclick = () => choose({ ...NOTHING_OPEN, case: chosen().case === row.id ? "" : row.id });
    toggles.set(row.id, toggle);
    return el("tr", {}, el("th", { scope: "row" }, toggle), cells(row));
  }

  /** Puts the rows `from` one position `to` another on the page, before or after those that are there. @param {number} from @param {number} to */
  function addRows(from, to) {
    const lines = matching.slice(from, to).map(line);
    body[from < start ? "prepend" : "append"](...lines);
    [start, end] = [Math.min(start, from), Math.max(end, to)];
    [earlier.hidden, more.hidden] = [start === 0, end >= matching.length];
    return lines.map((added) => added.querySelector("button"));
  }

  /** @param {number} position */
  function showPageWith(position) {
    start = end = position - (position % PAGE_SIZE);
    toggles.clear();
    body.replaceChildren();
    addRows(start, start + PAGE_SIZE);
  }

  /** @param {Choices} choices */
  function drawFilters(choices) {
    const narrowed = narrow(rows, filters, textOf, choices);
    matching = narrowed.matching;
    filters.forEach((filter, index) => selects[index].replaceChildren(...optionsOf(filter, narrowed.counts[index], choices[filter.key] ?? "")));
    showPageWith(0);
  }

  /** Gives the button of the open case. @param {string | undefined} id */
  function drawOpenCase(id) {
    body.querySelector(".detail")?.remove();
    body.querySelector("[aria-expanded=true]")?.setAttribute("aria-expanded", "false");
    const position = matching.findIndex((row) => row.id === id);
    if (id === undefined || position < 0) return undefined;
    if (!toggles.has(id)) showPageWith(position);
    const toggle = toggles.get(id);
    const own = el("p", { class: "quiet" }, link({ case: id }, "Link to this case"));
    toggle?.setAttribute("aria-expanded", "true");
    toggle?.closest("tr")?.after(el("tr", { class: "detail" }, el("td", { colspan: columns.length }, detail(matching[position]), own)));
    return toggle;
  }

  drawers.push((hasArrived) => {
    const choices = chosen();
    const narrowing = addressOf(Object.fromEntries(["search", ...filters.map(({ key }) => key)].map((key) => [key, choices[key]])));
    if (narrowing !== narrowedBy) drawFilters(choices);
    narrowedBy = narrowing;
    if (search.value !== (choices.search ?? "")) search.value = choices.search ?? "";
    filters.forEach(({ key }, index) => (selects[index].value = choices[key] ?? ""));
    const toggle = drawOpenCase(choices.case);
    status.replaceChildren(el("span", {}, `${count(matching.length)} of ${count(rows.length)} cases. `, narrowing !== "#" && link({ show: "cases" }, "Show all")));
    if (choices.case && !toggle) status.append(el("span", { class: "failed" }, ` The case ${choices.case} is not among them.`));
    fitHeader();
    if (hasArrived && toggle) {
      toggle.scrollIntoView({ block: "start" });
      toggle.focus();
    } else if (hasArrived && (narrowing !== "#" || choices.case || choices.show)) section.scrollIntoView();
    else for (const shown of [body.querySelector(".detail"), toggle]) shown?.scrollIntoView({ block: "nearest" });
  });

  /** What is scrolled to must stop below the header, which stays at the top. */
  function fitHeader() {
    body.style.setProperty("--header", `${head.offsetHeight + 8}px`);
  }

  new ResizeObserver(fitHeader).observe(head);
  body.addEventListener("focusin", ({ target }) => /** @type {Element} */ (target).scrollIntoView({ block: "nearest" }));
  // The letters of one search are one step for Back.
  let isTyping = false;
  search.oninput = () => {
    choose({ ...NOTHING_OPEN, search: search.value }, !isTyping);
    isTyping = true;
  };
  search.onblur = () => (isTyping = false);
  addEventListener("hashchange", () => (isTyping = false));
  selects.forEach((select, index) => (select.onchange = () => choose({ ...NOTHING_OPEN, [filters[index].key]: select.value })));
  earlier.onclick = () => addRows(start - PAGE_SIZE, start).at(-1)?.focus();
  more.onclick = () => addRows(end, end + PAGE_SIZE)[0]?.focus();
  document.onkeydown = (event) => steerByKey(event, search, body);
  return section;
}

/**
 * `/` goes to the search, and the arrows from there through the rows. A select has its own use for both.
 * @param {KeyboardEvent} event
 * @param {HTMLElement} search
 * @param {HTMLElement} body
 */
function steerByKey(event, search, body) {
  const [target, step] = [/** @type {HTMLElement} */ (event.target), { ArrowDown: 1, ArrowUp: -1 }[event.key]];
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "/" && !target.matches("input, select, option")) search.focus();
  else if (step && target.matches("input, button.id")) {
    const stops = /** @type {HTMLElement[]} */ ([search, ...body.querySelectorAll("button.id")]);
    stops[stops.indexOf(target) + step]?.focus({ preventScroll: stops.indexOf(target) + step > 0 });
  } else return;
  event.preventDefault();
}
