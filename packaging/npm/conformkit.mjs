#!/usr/bin/env node
// Starts the program that this package holds for this system.
import { spawn } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { constants } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const programs = fileURLToPath(new URL("programs", import.meta.url));
const system = `${process.platform}-${process.arch}`;
const program = join(programs, system, process.platform === "win32" ? "conformkit.exe" : "conformkit");

/** @param {string} reason @returns {never} */
function giveUp(reason) {
  console.error(`conformkit: ${reason}\nBuild it with \`cargo install\` instead.`);
  process.exit(2);
}

if (!existsSync(program)) giveUp(`this package is for ${readdirSync(programs).join(", ")}, and not for ${system}.`);

const child = spawn(program, process.argv.slice(2), { stdio: "inherit" });
child.on("error", (error) => giveUp(`its program cannot start on this system: ${error.message}`));
child.on("exit", (status, signal) => process.exit(signal ? 128 + constants.signals[signal] : (status ?? 2)));
for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) {
  // The program must live to end its adapters. Windows has told it already, and could only kill it.
  process.on(signal, () => process.platform === "win32" || child.kill(signal));
}
