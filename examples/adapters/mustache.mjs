// mustache.js, for `--preset mustache`.
import { runInNewContext } from "node:vm";
import Mustache from "mustache";
import { serve } from "./serve.mjs";

// Each lambda gets globals of its own, as one of them counts its calls there.
function withLambdas(data) {
  const code = data.lambda?.js;
  return code ? { ...data, lambda: runInNewContext(`(${code})`) } : data;
}

await serve("mustache", ({ template, data, partials }) => {
  Mustache.clearCache();
  return { output: Mustache.render(template, withLambdas(data), partials) };
});
