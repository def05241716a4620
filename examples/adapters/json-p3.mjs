// json-p3, for `--preset jsonpath`.
import { JSONPathEnvironment } from "json-p3";
import { serve } from "./serve.mjs";

const environment = new JSONPathEnvironment();
await serve("json-p3", ({ selector, document = null }) => {
  const nodes = environment.query(selector, document);
  return { output: { values: nodes.values(), paths: nodes.paths({ form: "canonical" }) } };
});
