// @ts-check
// A conformkit adapter. Each method returns its output, or throws a `Rejection` to reject the input.
import { Rejection, serve } from "./generated/implementation.mjs";

await serve({
  divide({ dividend, divisor }) {
    if (divisor === 0) throw new Rejection("the divisor is zero", { code: "division-by-zero" });
    // An integer that is too long for a number arrives as a bigint.
    return BigInt(dividend) / BigInt(divisor);
  },
});
