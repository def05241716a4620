// url-template, for `--preset uritemplate`.
import { parseTemplate } from "url-template";
import { serve } from "./serve.mjs";

await serve("url-template", ({ template, variables }) => ({ output: parseTemplate(template).expand(variables) }));
