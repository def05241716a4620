// commonmark.js, for `--preset commonmark`.
import { HtmlRenderer, Parser } from "commonmark";
import { serve } from "./serve.mjs";

await serve("commonmark", ({ markdown }) => ({ output: new HtmlRenderer().render(new Parser().parse(markdown)) }));
