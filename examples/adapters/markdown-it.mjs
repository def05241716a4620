// markdown-it, for `--preset commonmark+normalize`.
import MarkdownIt from "markdown-it";
import { serve } from "./serve.mjs";

const renderer = new MarkdownIt("commonmark");

await serve("markdown-it", ({ markdown }) => ({ output: renderer.render(markdown) }));
