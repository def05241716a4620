// A conformkit adapter: one JSON request per line in, one JSON reply per line out.
import { createInterface } from "node:readline";

function divide({ dividend, divisor }) {
  if (divisor === 0) return { error: { code: "division-by-zero" } };
  return { output: Math.floor(dividend / divisor) };
}

for await (const line of createInterface({ input: process.stdin })) {
  const { seq, kind, input } = JSON.parse(line);
  const reply = kind === "divide" ? divide(input) : { unsupported: kind };
  console.log(JSON.stringify({ seq, ...reply }));
}
