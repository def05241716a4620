// Ajv, for `--preset json-schema`.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import Ajv7 from "ajv";
import Ajv2019 from "ajv/dist/2019.js";
import Ajv2020 from "ajv/dist/2020.js";
import Ajv4 from "ajv-draft-04";
import addFormats from "ajv-formats";
import { serve } from "./serve.mjs";

const loadSchema = async (uri) =>
  JSON.parse(readFileSync(join(process.env.CONFORMKIT_SUITE, "remotes", uri.replace("http://localhost:1234/", ""))));

const draft6 = createRequire(import.meta.url)("ajv/dist/refs/json-schema-draft-06.json");
const DRAFTS = { "draft-04": Ajv4, "draft-06": Ajv7, "draft-07": Ajv7, "2019-09": Ajv2019, "2020-12": Ajv2020 };

async function compile({ schema, dialect, assertFormats }) {
  const Ajv = Object.entries(DRAFTS).find(([name]) => dialect.includes(name))[1];
  const ajv = new Ajv({ strict: false, logger: false, validateFormats: assertFormats, loadSchema });
  addFormats(ajv);
  if (dialect.includes("draft-06")) ajv.addMetaSchema(draft6);
  return typeof schema === "boolean" ? ajv.compile(schema) : ajv.compileAsync(schema);
}

// The cases of a group follow one another, and compiling is what takes the time.
let last = {};
await serve("ajv", async ({ data, ...group }) => {
  const key = JSON.stringify(group);
  if (last.key !== key) last = { key, validate: compile(group) };
  return { output: (await last.validate)(data) };
});
