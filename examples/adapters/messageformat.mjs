// The npm package messageformat, for `--preset messageformat`.
import { MessageDataModelError, MessageFormat, MessageFunctionError, MessageSyntaxError } from "messageformat";
import { DraftFunctions } from "messageformat/functions";
import { serve } from "./serve.mjs";

/** One of the three functions that the suite defines for its own use. */
function testFunction({ selects, formats }) {
  return (_context, given, operand) => {
    const number = Number(operand?.valueOf());
    if (!Number.isFinite(number)) throw new MessageFunctionError("bad-operand", "the operand is not a number");
    const options = { decimalPlaces: 0, ...(operand.type === "test" && operand.options), ...given };
    const places = Number(options.decimalPlaces);
    if (places !== 0 && places !== 1) throw new MessageFunctionError("bad-option", "decimalPlaces is 0 or 1");
    const refuseIfAsked = (use) => {
      if ([use, "always"].includes(String(options.fails))) throw new MessageFunctionError("bad-option", `${use} fails`);
    };
    const text = () => {
      refuseIfAsked("format");
      return (Math.trunc(number * 10 ** places) / 10 ** places).toFixed(places);
    };
    const selectKey = (keys) => {
      refuseIfAsked("select");
      const matching = number !== 1 ? [] : places === 1 ? ["1.0", "1"] : ["1"];
      return matching.find((key) => keys.has(key)) ?? null;
    };
    return {
      type: "test",
      options,
      valueOf: () => number,
      selectKey: selects ? selectKey : undefined,
      toString: formats ? text : undefined,
      toParts: formats ? () => [{ type: "test", value: text() }] : undefined,
    };
  };
}

const functions = {
  ...DraftFunctions,
  "test:function": testFunction({ selects: true, formats: true }),
  "test:select": testFunction({ selects: true }),
  "test:format": testFunction({ formats: true }),
};

const SUITE_NAMES = { "key-mismatch": "variant-key-mismatch", "missing-fallback": "missing-fallback-variant" };

function typeOf(error) {
  const isOfTheModel = error instanceof MessageDataModelError || error.type === "duplicate-option-name";
  if (error instanceof MessageSyntaxError && !isOfTheModel) return "syntax-error";
  return SUITE_NAMES[error.type] ?? error.type;
}

await serve("messageformat", ({ src, locale, params = [], bidiIsolation }) => {
  const values = Object.fromEntries(params.map(({ name, type, value }) => [name, type === "datetime" ? new Date(value) : value]));
  const diagnostics = [];
  const note = (error) => diagnostics.push({ type: typeOf(error) });
  let message;
  try {
    message = new MessageFormat(locale, src, { bidiIsolation, functions });
  } catch (error) {
    note(error);
    return { error: { message: error.message }, diagnostics };
  }
  return { output: { string: message.format(values, note), parts: message.formatToParts(values, note) }, diagnostics };
});
