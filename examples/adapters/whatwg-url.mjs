// whatwg-url, for `--preset wpt-url`.
import { URL } from "whatwg-url";
import { serve } from "./serve.mjs";

function attributes(url) {
  return Object.fromEntries(Object.keys(URL.prototype).map((name) => [name, String(url[name])]));
}

await serve("whatwg-url", (input, kind) => {
  if (kind === "parse") return { output: attributes(new URL(input.input, input.base ?? undefined)) };
  const url = new URL(input.href);
  url[input.attribute] = input.new_value;
  return { output: attributes(url) };
});
