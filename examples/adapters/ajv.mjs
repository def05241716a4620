// Ajv, for `--preset json-schema`. Its argument is the suite's folder.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import Ajv7 from "ajv";
import Ajv2020 from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import { serve } from "./serve.mjs";

const loadSchema = async (uri) =>
  JSON.parse(readFileSync(join(process.argv[2], "remotes", uri.replace("http://localhost:1234/", ""))));

async function compile({ schema, dialect, assertFormats }) {
  const Ajv = dialect.includes("draft-07") ? Ajv7 : Ajv2020;
  const ajv = new Ajv({ strict: false, logger: false, validateFormats: assertFormats, loadSchema });
  addFormats(ajv);
  return typeof schema === "boolean" ? ajv.compile(schema) : ajv.compileAsync(schema);
}

// The cases of a group follow one another, and compiling is what takes the time.
let last = {};
await serve("ajv", async ({ data, ...group }) => {
  const key = JSON.stringify(group);
  if (last.key !== key) last = { key, validate: compile(group) };
  return { output: (await last.validate)(data) };
});
