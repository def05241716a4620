// The adapter protocol of conformkit. It needs only Node.

/** @typedef {{ name?: string, version?: string, features?: string[], operations?: string[] }} Hello */
/** @typedef {Hello & { rejections?: (abstract new (...all: any[]) => Error)[], bigints?: boolean, floats?: boolean }} Options */

class RejectionError extends Error {
  /** @param {string} [message] @param {{ [member: string]: unknown }} [details] */
  constructor(message, details) {
    if (typeof details === "string") throw new TypeError("write `new Rejection(message, { code })`");
    super(message);
    this.details = details;
  }
}

class UnsupportedError extends Error {}

/** The diagnostics of the request that is being answered. @type {unknown[]} */
let diagnostics = [];

/** @param {unknown[]} items */
function addDiagnostics(...items) {
  diagnostics.push(...items);
}

/** A number that is written with a point even if it is whole. In arithmetic it is a plain number. */
class Float extends Number {}

// JSON.parse and JSON.stringify pass a number that they would change as a string that starts so.
const MARK = `number-${Math.random().toString(36).slice(2)}:`;
const MARKED = new RegExp(`"${MARK}(-?[\\d.]+)"`, "g");

/**
 * Like JSON.parse. With `bigints`, an integer that a number would round is a bigint. With `floats`,
 * a whole number that has a point or an exponent is a Float.
 * @param {string} text @param {boolean} bigints @param {boolean} floats
 */
function parseExactly(text, bigints, floats) {
  if (!floats && !(bigints && /\d{16}/.test(text))) return JSON.parse(text);
  /** @param {string} literal */
  const isInteger = (literal) => /^-?\d+$/.test(literal);
  /** @param {string} literal */
  const wouldChange = (literal) =>
    isInteger(literal)
      ? bigints && !Number.isSafeInteger(Number(literal))
      : floats && Number.isInteger(Number(literal));

  let isInString = false;
  const marked = text.replace(/\\.|"|-?\d[\d.eE+-]*/g, (token) => {
    if (token === '"') isInString = !isInString;
    return !isInString && wouldChange(token) ? `"${MARK}${token}"` : token;
  });
  return JSON.parse(marked, (_name, value) => {
    if (typeof value !== "string" || !value.startsWith(MARK)) return value;
    const literal = value.slice(MARK.length);
    return isInteger(literal) ? BigInt(literal) : new Float(literal);
  });
}

/**
 * JSON.stringify would write `null` or `{}` for what JSON cannot hold, and a case may expect just that.
 * @this {any} @param {string} name @param {unknown} value What is left of the member by its `toJSON`.
 */
function writeExactly(name, value) {
  if (typeof value === "string" || typeof value === "boolean") return value;
  if (typeof value === "bigint") return `${MARK}${value}`;
  if (value instanceof Float && Number.isFinite(+value)) {
    const literal = Object.is(+value, -0) ? "-0" : String(value);
    return /[.e]/.test(literal) ? +value : `${MARK}${literal}.0`;
  }
  if (Object.is(value, -0)) return `${MARK}-0`;
  const sort = Object.prototype.toString.call(value);
  const isNothing = value === null || value === undefined;
  const isKept = isNothing
    ? value === this[name] && (value === null || !Array.isArray(this))
    : Number.isFinite(value) || sort === "[object Object]" || sort === "[object Array]";
  if (isKept) return value;
  const hint = value instanceof Error ? "; throw an error, and do not return it" : "";
  throw new TypeError(`the reply is not JSON: it has ${String(this[name]).slice(0, 60)}${hint}`);
}

/** @param {object} reply */
function lineOf(reply) {
  return `${JSON.stringify(reply, writeExactly).replace(MARKED, "$1")}\n`;
}

/** @param {() => unknown} call @param {Required<Options>["rejections"]} rejections */
async function answerOf(call, rejections) {
  try {
    const output = await call();
    if (output !== undefined) return { output };
  } catch (error) {
    if (error instanceof UnsupportedError) return { unsupported: error.message };
    if (error instanceof RejectionError) return { error: { message: error.message, ...error.details } };
    if (rejections.some((type) => error instanceof type)) return { error: { message: Object(error).message } };
    throw error;
  }
  throw new TypeError("the method returned undefined; return the output, or null if there is none");
}

async function* requestLines() {
  let start = "";
  for await (const chunk of process.stdin.setEncoding("utf8")) {
    const lines = String(chunk).split("\n");
    lines[0] = start + lines[0];
    start = lines.pop() ?? "";
    yield lines;
  }
  yield [start];
}

/**
 * @param {Map<string, string>} methods The name of each kind's method.
 * @param {string} suiteVersion
 * @param {any} implementation
 * @param {Options} options
 */
async function serveKinds(methods, suiteVersion, implementation, options = {}) {
  if (typeof implementation === "function") throw new TypeError("give `serve` an instance, and not its class");
  const { rejections = [], bigints = true, floats = false, ...hello } = options;
  const write = process.stdout.write.bind(process.stdout);
  process.stdout.write = process.stderr.write.bind(process.stderr);
  write(lineOf({ hello: { suiteVersion, ...hello } }));
  for await (const lines of requestLines()) {
    for (const line of lines.filter((it) => it.trim())) {
      const { seq, kind, input } = parseExactly(line, bigints, floats);
      const call = () => {
        const method = methods.get(kind);
        if (!method) throw new UnsupportedError(`the kind "${kind}" is new; run \`conformkit generate\``);
        if (!implementation[method]) throw new UnsupportedError(`there is no method ${method}`);
        return implementation[method](input);
      };
      diagnostics = [];
      try {
        const answer = await answerOf(call, rejections);
        write(lineOf({ seq, ...answer, diagnostics: diagnostics.length > 0 ? diagnostics : undefined }));
      } catch (error) {
        const { inspect } = await import("node:util");
        write(lineOf({ seq, crashed: inspect(error) }));
      }
    }
  }
}
