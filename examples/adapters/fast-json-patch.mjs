// fast-json-patch, for `--preset json-patch`.
import patcher from "fast-json-patch";
import { serve } from "./serve.mjs";

await serve("fast-json-patch", ({ doc, patch }) => ({ output: patcher.applyPatch(doc, patch, true).newDocument }));
