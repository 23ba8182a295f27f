// Starts `prefixlint server`, and starts it again when the choice of program may have changed.

import * as vscode from "vscode";
import { type DocumentSelector, LanguageClient } from "vscode-languageclient/node";
import { locate, onEnvironmentChange, SetupError, workspaceFolders } from "./locate";
import { whyItFails } from "./probe";

const TEMPLATES = "**/*.{j2,jinja,jinja2,prompt,txt,md,yaml,yml}";
const TRY_AGAIN = "Try Again";

let client: LanguageClient | undefined;
let restarts = Promise.resolve();

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("prefixlint", { log: true });

  function restart(): void {
    restarts = restarts.then(() => start(context, log)).catch(report);
  }

  function report(error: unknown): void {
    log.error(String(error));
    // The language client shows its own failures.
    if (error instanceof SetupError) {
      void vscode.window.showErrorMessage(error.message, TRY_AGAIN).then((choice) => choice && restart());
    }
  }

  context.subscriptions.push(
    log,
    vscode.commands.registerCommand("prefixlint.restart", restart),
    vscode.workspace.onDidGrantWorkspaceTrust(restart),
    vscode.workspace.onDidChangeWorkspaceFolders(restart),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("prefixlint") && restart()),
  );
  void onEnvironmentChange(restart).then((listening) => listening && context.subscriptions.push(listening));
  restart();
}

export function deactivate(): Promise<void> {
  return restarts.then(stop);
}

async function start(context: vscode.ExtensionContext, log: vscode.LogOutputChannel): Promise<void> {
  await stop();
  const command = await locate();
  // A version manager's shim chooses the real program by a file in the working folder.
  const cwd = (vscode.workspace.isTrusted && workspaceFolders()[0]) || context.extensionPath;
  const failure = await whyItFails(command, cwd);
  if (failure) {
    throw new SetupError(`${command} cannot start. ${failure}`);
  }
  log.info(`Running ${command}`);
  const server = { command, args: ["server"], options: { cwd } };
  client = new LanguageClient("prefixlint", server, { documentSelector: documents(), outputChannel: log });
  await client.start();
}

/** Opening a file checks its project, which a stray note from outside the workspace should not. */
function documents(): DocumentSelector {
  const templates = (vscode.workspace.workspaceFolders ?? []).map((folder) => ({
    scheme: "file",
    pattern: { baseUri: folder.uri.toString(), pattern: TEMPLATES },
  }));
  return [{ scheme: "file", language: "python" }, ...templates];
}

async function stop(): Promise<void> {
  const running = client;
  client = undefined;
  // A client whose server has died refuses to stop, and there is nothing left to end.
  await running?.dispose().catch(() => {});
}
