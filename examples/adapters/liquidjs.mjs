// LiquidJS, for `--preset liquid`.
import { Liquid } from "liquidjs";
import { serve } from "./serve.mjs";

process.env.TZ = "UTC";
await serve("liquidjs", async ({ template, data, templates }) => ({
  output: await new Liquid({ templates: templates ?? {}, strictFilters: true }).parseAndRender(template, data),
}));
