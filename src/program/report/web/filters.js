
// Narrowing the cases, and counting what each other choice would leave.

/** @typedef {{ id: string, text?: string }} Row */
/**
 * @template R
 * @typedef {object} Filter
 * @property {string} key Its name in the address.
 * @property {string} label
 * @property {string} any What it says when nothing is chosen.
 * @property {(row: R) => string[]} valuesOf Each once.
 * @property {Map<string, string>} [names] All of its values, each in words. By default they are those that rows have.
 */

/** The others are reached by the search, or from the rankings. */
const MAX_OPTIONS = 300;

/**
 * @template R
 * @param {string} label
 * @param {(row: R) => string} valueOf
 * @returns {Filter<R>}
 */
const byValue = (label, valueOf) => ({ key: label.toLowerCase(), label, any: `Any ${label.toLowerCase()}`, valuesOf: (row) => [valueOf(row)] });

/** Whether a text has all the words of `search`. @param {string | undefined} search */
function finder(search) {
  const words = (search ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  /** @param {string} lowerCaseText */
  return (lowerCaseText) => words.every((word) => lowerCaseText.includes(word));
}

/**
 * The rows that meet all `choices`. For each filter, how many rows each of its values would leave.
 * @template {Row} R
 * @param {R[]} rows
 * @param {Filter<R>[]} filters
 * @param {(row: R) => string} textOf
 * @param {Choices} choices
 */
function narrow(rows, filters, textOf, choices) {
  const [hasWords, counts] = [finder(choices.search), filters.map(() => /** @type {Map<string, number>} */ (new Map()))];
  const matching = rows.filter((row) => {
    if (choices.search && !hasWords((row.text ??= textOf(row).toLowerCase()))) return false;
    const values = filters.map((filter) => filter.valuesOf(row));
    const unmet = filters.filter(({ key }, index) => choices[key] && !values[index].includes(choices[key]));
    filters.forEach((filter, index) => {
      if (unmet.some((other) => other !== filter)) return;
      for (const value of values[index]) counts[index].set(value, (counts[index].get(value) ?? 0) + 1);
    });
    return unmet.length === 0;
  });
  return { matching, counts };
}

/**
 * @template R
 * @param {Filter<R>} filter
 * @param {Map<string, number>} counts
 * @param {string} current
 */
function optionsOf({ any, names }, counts, current) {
  const values = [...(names ?? counts).keys()].slice(0, MAX_OPTIONS);
  if (current && !values.includes(current)) values.push(current);
  /** @param {string} value */
  const option = (value) => el("option", { value }, `${names?.get(value) ?? value} (${count(counts.get(value) ?? 0)})`);
  return [el("option", { value: "" }, any), ...values.map(option)];
}
