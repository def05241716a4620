// handlebars.js, with the suite's standard library. The suite's expected values are its answers.
import { createInterface } from "node:readline";
import Handlebars from "handlebars";

const ERRORS = [
  [/^Missing helper/, "TB-0002"],
  [/^The partial .* could not be found/, "TB-0003"],
  [/Parse error|Lexical error|doesn't match|^Invalid path/, "TB-0001"],
];

function library({ properties = {}, clock }, report) {
  const text = (transform) => (value) => (typeof value === "string" ? transform(value) : report("TB-0101"));
  const helpers = {
    upcase: text((value) => value.toUpperCase()),
    downcase: text((value) => value.toLowerCase()),
    trim: text((value) => value.trim()),
    size: (value) => (Array.isArray(value) ? value.length : text((string) => [...string].length)(value)),
    join: (items, between = ", ") => (Array.isArray(items) ? items.join(between) : report("TB-0101")),
    fallback: (value, other) => value ?? other,
    env: text((name) => (Object.hasOwn(properties, name) ? properties[name] : report("TB-0102"))),
    now: () => clock ?? report("TB-0102"),
  };
  // Handlebars adds an argument of its own to every call.
  const plain = ([name, helper]) => [name, (...all) => helper(...all.slice(0, -1))];
  return Object.fromEntries(Object.entries(helpers).map(plain));
}

function answer(kind, input) {
  const diagnostics = [];
  const helpers = library(input, (code) => diagnostics.push(code) && "");
  try {
    if (kind === "grammar") return Handlebars.parse(input.template) && { output: "parses" };
    return { output: Handlebars.compile(input.template)(input.data, { helpers, partials: input.partials }), diagnostics };
  } catch ({ message }) {
    return { error: { code: ERRORS.find(([pattern]) => pattern.test(message))?.[1], message } };
  }
}

console.log(JSON.stringify({ hello: { name: "handlebars.js", version: Handlebars.VERSION } }));
for await (const line of createInterface({ input: process.stdin })) {
  const { seq, kind, input } = JSON.parse(line);
  console.log(JSON.stringify({ seq, ...answer(kind, input) }));
}
