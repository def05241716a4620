// The protocol, for the Node adapters: whatever `answer` throws is the implementation's error.
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

export async function serve(name, answer) {
  const { version } = createRequire(import.meta.url)(`./node_modules/${name}/package.json`);
  console.log(JSON.stringify({ hello: { name, version } }));
  for await (const line of createInterface({ input: process.stdin })) {
    const { seq, kind, input } = JSON.parse(line);
    let reply;
    try {
      reply = await answer(input, kind);
    } catch (error) {
      reply = { error: { message: String(error.message).toWellFormed() } };
    }
    console.log(JSON.stringify({ seq, ...reply }));
  }
}
