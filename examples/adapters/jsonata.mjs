// JSONata, for `--preset jsonata`.
import jsonata from "jsonata";
import { serve } from "./serve.mjs";

await serve("jsonata", async ({ expr, data, bindings, timelimit, depth }) => {
  try {
    const result = await jsonata(expr, { timeout: timelimit, stack: depth }).evaluate(data, bindings);
    return { output: result === undefined ? { undefinedResult: true } : { result } };
  } catch ({ code, token, message, functionName, value }) {
    return { error: { code, token, message, functionName, value } };
  }
});
