// Which `prefixlint` to run.

import { realpathSync } from "node:fs";
import { homedir } from "node:os";
import * as path from "node:path";
import { PythonExtension } from "@vscode/python-extension";
import * as vscode from "vscode";
import which from "which";

const PROGRAM = "prefixlint";
const SCRIPTS = process.platform === "win32" ? "Scripts" : "bin";
const INSTALL = 'pip install "/path/to/prefixlint[lsp]"';

export class SetupError extends Error {}

export async function locate(): Promise<string> {
  const setting = vscode.workspace.getConfiguration("prefixlint").get("path", "");
  const found = await (setting ? fromSetting(setting) : search());
  if (found) {
    return found;
  }
  const problem = setting ? `The setting prefixlint.path names no program: ${setting}.` : "prefixlint was not found.";
  const limit = vscode.workspace.isTrusted ? "" : " Programs in this workspace are not run until you trust it.";
  throw new SetupError(`${problem}${limit} Install it with: ${INSTALL}`);
}

/** Call `listener` when the Python extension, if there is one, is given another interpreter. */
export async function onEnvironmentChange(listener: () => void): Promise<vscode.Disposable | undefined> {
  return (await pythonExtension())?.environments.onDidChangeActiveEnvironmentPath(listener);
}

export function workspaceFolders(): string[] {
  return (vscode.workspace.workspaceFolders ?? []).map((folder) => folder.uri.fsPath);
}

/** VS Code itself hides an untrusted workspace's own value: see `restrictedConfigurations` in package.json. */
function fromSetting(setting: string): Promise<string | undefined> {
  const file = setting.replace(/^~(?=[/\\])/, homedir);
  if (path.isAbsolute(file)) {
    return firstProgram([file]);
  }
  const folders = path.basename(file) === file ? searchPath() : workspaceFolders();
  return firstProgram(folders.map((folder) => path.join(folder, file)));
}

async function search(): Promise<string | undefined> {
  const environments = vscode.workspace.isTrusted ? await environmentFolders() : [];
  return firstProgram([...environments, ...searchPath()].map((folder) => path.join(folder, PROGRAM)));
}

/** The script folders of the selected interpreters, then of the usual virtual environments. */
async function environmentFolders(): Promise<string[]> {
  const environments = (await pythonExtension())?.environments;
  const selected = await Promise.all(
    (vscode.workspace.workspaceFolders ?? [undefined]).map((folder) =>
      environments?.resolveEnvironment(environments.getActiveEnvironmentPath(folder)),
    ),
  );
  const usual = workspaceFolders().flatMap((folder) => [path.join(folder, ".venv"), path.join(folder, "venv")]);
  const prefixes = [...selected.flatMap((environment) => environment?.executable.sysPrefix || []), ...usual];
  return prefixes.map((prefix) => path.join(prefix, SCRIPTS));
}

async function pythonExtension(): Promise<PythonExtension | undefined> {
  return PythonExtension.api().catch(() => undefined);
}

function searchPath(): string[] {
  return (process.env.PATH ?? "").split(path.delimiter).filter((folder) => path.isAbsolute(folder));
}

async function firstProgram(files: string[]): Promise<string | undefined> {
  for (const file of files) {
    // On Windows this adds the suffix, such as `.exe`.
    const found = await which(file, { nothrow: true });
    // PATH and the user's own setting can lead into the workspace too.
    if (found && (vscode.workspace.isTrusted || !isInWorkspace(found))) {
      return found;
    }
  }
  return undefined;
}

function isInWorkspace(file: string): boolean {
  return workspaceFolders().some(
    (folder) => isBelow(file, folder) || isBelow(realpathSync(file), realpathSync(folder)),
  );
}

function isBelow(file: string, folder: string): boolean {
  const route = path.relative(folder, file);
  return route.split(path.sep)[0] !== ".." && !path.isAbsolute(route);
}
