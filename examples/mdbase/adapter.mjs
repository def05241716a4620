// @callumalpass/mdbase, for `--preset mdbase`. It speaks the reference runner's interface and,
// for `--persistent`, JSON lines: a request with `seq` is answered in kind.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { Collection, getType, loadConfig, loadTypes } from "@callumalpass/mdbase";
// The package does not export these two.
import { evaluateExpression } from "./node_modules/@callumalpass/mdbase/dist/expressions/evaluator.js";
import { parseLink } from "./node_modules/@callumalpass/mdbase/dist/links/parser.js";

function write(root, path, content) {
  mkdirSync(dirname(join(root, path)), { recursive: true });
  writeFileSync(join(root, path), content);
}

// What someone else does to the folder. JSON is YAML, which is enough for frontmatter.
function interfere(root, { external_modify, external_create, external_delete, config_change, type_change }) {
  for (const change of [external_modify, external_create].filter(Boolean)) {
    write(root, change.path, change.content ?? `---\n${JSON.stringify(change.frontmatter)}\n---\n`);
  }
  if (external_delete) rmSync(join(root, external_delete.path));
  if (config_change) write(root, "mdbase.yaml", config_change.new_config);
  if (type_change) write(root, `_types/${type_change.type}.md`, type_change.new_definition);
}

const evaluate = (expression, context) => ({
  result: evaluateExpression(expression, { strictArithmetic: true, ...context }) ?? null,
});
const fileOf = (input) => input.path ?? input.file ?? input.context_path;

async function evaluateOnFile(collection, input) {
  const path = fileOf(input);
  const file = await collection.read(path);
  const backlinks = await collection.computeBacklinksForFile(path);
  return file.error ? file : evaluate(input.expression, { ...file, path, computeBacklinks: () => backlinks });
}

async function resolveLink(collection, { path, field }) {
  const { frontmatter, types } = await collection.read(path);
  const target = types.map((name) => collection.typeDefs.get(name)?.fields?.[field]?.target).find(Boolean);
  const link = frontmatter[field];
  return { resolved_path: link == null ? null : (await collection.resolveLinkFull(link, path, target)).resolved };
}

const withConfig = (then) => async (root, input) => {
  const loaded = await loadConfig(root);
  return loaded.valid ? then(root, loaded.config, input) : loaded;
};
const flattened = ({ query, ...rest }) => ({ ...query, ...rest });

const ON_FOLDER = {
  init: (root, input) => Collection.init(root, input),
  load_config: (root) => loadConfig(root),
  load_types: withConfig((root, config) => loadTypes(root, config)),
  get_type: withConfig((root, config, input) => getType(root, config, input.type)),
  parse_link: (_, input) => ({ link: parseLink(input.value) }),
};
const ON_COLLECTION = {
  read: async (collection, { path }) => ({ path, ...(await collection.read(path)) }),
  get_types: (collection, { path }) => collection.read(path),
  validate: (collection, { path }) => collection.validate(path),
  create: (collection, input) => collection.create({ frontmatter: input.fields, ...input }),
  update: (collection, input) => collection.update({ fields: input.frontmatter, ...input }),
  delete: (collection, input) => collection.delete(input.path, input),
  rename: (collection, input) => collection.rename({ from: input.path, to: input.new_path, ...input }),
  query: (collection, input) => collection.query(flattened(input)),
  batch_update: (collection, input) => collection.batchUpdate(flattened(input)),
  batch_delete: (collection, input) => collection.batchDelete(flattened(input)),
  create_type: (collection, input) => collection.createType(input),
  backfill: (collection, input) => collection.backfill(input),
  migrate: (collection, input) => collection.migrate(input),
  cache_rebuild: (collection) => collection.cacheRebuild(),
  cache_clear: (collection) => collection.cacheClear(),
  resolve_link: resolveLink,
  evaluate: evaluateOnFile,
};

async function perform({ collection: root, operation, input, simulate = input.simulate ?? {} }) {
  if (operation === "evaluate" && !fileOf(input)) return evaluate(input.expression, { frontmatter: input.context ?? {} });
  if (ON_FOLDER[operation]) return ON_FOLDER[operation](root, input);
  if (!ON_COLLECTION[operation]) return { error: { code: "unsupported_operation", message: operation } };
  const onlyReads = operation === "query" || operation === "validate";
  if (onlyReads) interfere(root, simulate);
  const { collection, error } = await Collection.open(root);
  if (error) return { error };
  const hook = simulate.external_modify?.timing === "before_ref_update" ? "preRefUpdateHook" : "preWriteHook";
  if (!onlyReads) collection[hook] = () => interfere(root, simulate);
  if (simulate.io_error_on) collection.ioErrorPaths = new Set([simulate.io_error_on]);
  collection.skipDependents = simulate.skip_dependents;
  try {
    return await ON_COLLECTION[operation](collection, input);
  } finally {
    await collection.close();
  }
}

async function respond(request) {
  // An error without a code is a fault, and ends the process.
  const response = await perform(request).catch((error) => {
    if (!error.code) throw error;
    return { error: { code: error.code, message: error.message } };
  });
  return { valid: !response.error, ...response };
}

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  const reply = "seq" in request ? { seq: request.seq, output: await respond(request.input) } : await respond(request);
  console.log(JSON.stringify(reply));
}
