// handlebars.js, with the suite's standard library. The suite's expected values are its answers.
import Handlebars from "handlebars";
import { ErrorCode, Rejection, diagnose, serve } from "./generated/js/implementation.mjs";

const ERRORS = [
  [/^Missing helper/, ErrorCode.UnknownHelper],
  [/^The partial .* could not be found/, ErrorCode.UnknownPartial],
  [/Parse error|Lexical error|doesn't match|^Invalid path/, ErrorCode.Syntax],
];

function library({ properties = {}, clock }) {
  const report = (code) => diagnose(code) ?? "";
  const text = (transform) => (value) => (typeof value === "string" ? transform(value) : report(ErrorCode.WrongType));
  const helpers = {
    upcase: text((value) => value.toUpperCase()),
    downcase: text((value) => value.toLowerCase()),
    trim: text((value) => value.trim()),
    size: (value) => (Array.isArray(value) ? value.length : text((string) => [...string].length)(value)),
    join: (items, between = ", ") => (Array.isArray(items) ? items.join(between) : report(ErrorCode.WrongType)),
    fallback: (value, other) => value ?? other,
    env: text((name) => (Object.hasOwn(properties, name) ? properties[name] : report(ErrorCode.UnknownProperty))),
    now: () => clock ?? report(ErrorCode.UnknownProperty),
  };
  // Handlebars adds an argument of its own to every call.
  const plain = ([name, helper]) => [name, (...all) => helper(...all.slice(0, -1))];
  return Object.fromEntries(Object.entries(helpers).map(plain));
}

function rejecting(work) {
  try {
    return work();
  } catch ({ message }) {
    throw new Rejection(message, { code: ERRORS.find(([pattern]) => pattern.test(message))?.[1] });
  }
}

const grammar = ({ template }) => rejecting(() => Handlebars.parse(template) && "parses");
const render = (input) =>
  rejecting(() => Handlebars.compile(input.template)(input.data, { helpers: library(input), partials: input.partials }));

await serve({ grammar, render, partials: render, prepass: render, envProperty: render }, { name: "handlebars.js", version: Handlebars.VERSION });
