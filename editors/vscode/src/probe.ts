// Whether a `prefixlint` can serve. The language client would answer a failed start with several messages, none of
// which gives the cause.

import { execFile } from "node:child_process";

const PATIENCE_MS = 60_000;
const SHORTEST_SESSION = [
  { id: 1, method: "initialize", params: { capabilities: {} } },
  { id: 2, method: "shutdown" },
  { method: "exit" },
]
  .map((message) => JSON.stringify({ jsonrpc: "2.0", ...message }))
  .map((body) => `Content-Length: ${body.length}\r\n\r\n${body}`)
  .join("");

/** Return why the server does not start. Without its extra, its own last line gives the install command. */
export function whyItFails(program: string, cwd: string): Promise<string | undefined> {
  return new Promise((resolve) => {
    const server = execFile(program, ["server"], { cwd, timeout: PATIENCE_MS }, (error, _stdout, stderr) => {
      resolve(error ? stderr.trim().split(/\r?\n/).at(-1) || error.message : undefined);
    });
    // A program that fails at once reads nothing, which the callback reports.
    server.stdin?.on("error", () => {}).end(SHORTEST_SESSION);
  });
}
