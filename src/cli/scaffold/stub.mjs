// A conformkit adapter: one JSON request per line in, one JSON reply per line out.
import { createInterface } from "node:readline";

// Returns { output }, or { error: { code, message } } to reject the input.
function answer(kind, given) {
  // KINDS
  return { unsupported: kind };
}

for await (const line of createInterface({ input: process.stdin })) {
  const { seq, kind, input } = JSON.parse(line);
  console.log(JSON.stringify({ seq, ...answer(kind, input) }));
}
