// parse5, for `--preset html5lib`.
import { defaultTreeAdapter, html, parse, parseFragment } from "parse5";
import { serve } from "./serve.mjs";

const PREFIXES = new Map([[html.NS.SVG, "svg "], [html.NS.MATHML, "math "]]);

function* lines(node, depth) {
  const line = (text, deeper = 0) => `| ${"  ".repeat(depth + deeper)}${text}\n`;
  if (node.nodeName === "#text") return yield line(`"${node.value}"`);
  if (node.nodeName === "#comment") return yield line(`<!-- ${node.data} -->`);
  if (node.nodeName === "#documentType") {
    const ids = node.publicId || node.systemId ? ` "${node.publicId}" "${node.systemId}"` : "";
    return yield line(`<!DOCTYPE ${node.name}${ids}>`);
  }
  yield line(`<${PREFIXES.get(node.namespaceURI) ?? ""}${node.tagName}>`);
  const attributes = new Map(node.attrs.map(({ prefix, name, value }) => [prefix ? `${prefix} ${name}` : name, value]));
  for (const name of [...attributes.keys()].sort()) yield line(`${name}="${attributes.get(name)}"`, 1);
  if (node.content) yield line("content", 1);
  for (const child of (node.content ?? node).childNodes) yield* lines(child, depth + (node.content ? 2 : 1));
}

function contextElement(context) {
  const [namespace, prefix] = [...PREFIXES].find(([, it]) => context.startsWith(it)) ?? [html.NS.HTML, ""];
  return defaultTreeAdapter.createElement(context.slice(prefix.length), namespace, []);
}

await serve("parse5", ({ data, context, scripting }) => {
  const options = { scriptingEnabled: scripting === "on" };
  const tree = context ? parseFragment(contextElement(context), data, options) : parse(data, options);
  return { output: tree.childNodes.flatMap((node) => [...lines(node, 0)]).join("") };
});
