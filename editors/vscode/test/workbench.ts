// The packaged extension in code-server on loopback, with headless Chromium in front of it.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import * as path from "node:path";
import { createInterface } from "node:readline";
import type { TestContext } from "node:test";
import { chromium, type Locator, type Page } from "playwright-core";
import which from "which";

export const REPOSITORY = path.resolve(__dirname, "../../..");
export const PREFIXLINT = path.join(REPOSITORY, ".venv/bin/prefixlint");

const PATIENCE_MS = 90_000;
const SETTINGS = {
  "telemetry.telemetryLevel": "off",
  "update.mode": "none",
  "extensions.autoCheckUpdates": false,
  "extensions.autoUpdate": false,
  "extensions.ignoreRecommendations": true,
  "chat.disableAIFeatures": true,
  "workbench.enableExperiments": false,
  "workbench.startupEditor": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "security.workspace.trust.startupPrompt": "never",
  "json.schemaDownload.enable": false,
  "git.enabled": false,
  "files.autoSave": "off",
  "editor.minimap.enabled": false,
  "editor.fontSize": 12,
  "editor.stickyScroll.enabled": false,
  "breadcrumbs.enabled": false,
};

interface Setup {
  /** Called with the project's folder, a copy of `examples`, and a folder outside it that is first on PATH. */
  prepare?: (project: string, onPath: string) => void;
  /** Folders of the project to put at the very start of PATH. */
  alsoOnPath?: string[];
  untrusted?: boolean;
}

export function script(file: string, body: string): void {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
}

export class Workbench {
  private constructor(
    readonly page: Page,
    readonly project: string,
    readonly onPath: string,
  ) {}

  static async start(t: TestContext, setup: Setup): Promise<Workbench> {
    const home = fs.realpathSync(fs.mkdtempSync(path.join(tmpdir(), "prefixlint-vscode-")));
    const [project, onPath] = [path.join(home, "shop"), path.join(home, "bin")];
    fs.cpSync(path.join(REPOSITORY, "examples"), project, { recursive: true });
    fs.mkdirSync(onPath);
    fs.mkdirSync(path.join(home, "data/User"), { recursive: true });
    fs.writeFileSync(path.join(home, "data/User/settings.json"), JSON.stringify(SETTINGS));
    setup.prepare?.(project, onPath);

    const codeServer = which.sync("code-server");
    const folders = [...(setup.alsoOnPath ?? []).map((folder) => path.join(project, folder)), onPath];
    // A home and a PATH of its own, so that it finds no other prefixlint. An empty gallery is no marketplace.
    const env = {
      HOME: home,
      PATH: [...folders, path.dirname(codeServer), "/usr/bin", "/bin"].join(path.delimiter),
      EXTENSIONS_GALLERY: "{}",
    };
    // VS Code takes its PATH from a login shell.
    fs.writeFileSync(path.join(home, ".profile"), `export PATH="${env.PATH}"\n`);
    const flags = ["--user-data-dir", path.join(home, "data"), "--disable-telemetry", "--disable-update-check"];
    execFileSync(codeServer, [...flags, "--install-extension", path.join(__dirname, "../prefixlint.vsix")], { env });
    flags.push("--bind-addr", "127.0.0.1:0", "--auth", "none", "--disable-proxy");
    flags.push(...(setup.untrusted ? [] : ["--disable-workspace-trust"]));
    const browser = await chromium.launch({ executablePath: which.sync("chromium"), args: ["--disable-quic"] });
    const server = spawn(codeServer, flags, { env, detached: true, stdio: ["ignore", "pipe", "inherit"] });
    const ended = once(server, "exit");
    const page = await browser.newPage({ viewport: { width: 1100, height: 1080 } });
    t.after(async () => {
      if (process.env.SCREENSHOTS) {
        await page.screenshot({ path: path.join(process.env.SCREENSHOTS, `end of ${t.name}.png`) });
      }
      await browser.close();
      if (server.pid && server.exitCode === null) {
        process.kill(-server.pid, "SIGKILL");
      }
      await ended;
      fs.rmSync(home, { recursive: true, maxRetries: 5 });
    });

    const address = await new Promise<string>((resolve, reject) => {
      createInterface(server.stdout).on("line", (line) => {
        const found = line.match(/http:\/\/127\.0\.0\.1:\d+/);
        if (found) {
          resolve(found[0]);
        }
      });
      ended.then(() => reject(new Error("code-server ended")), reject);
    });
    page.setDefaultTimeout(PATIENCE_MS);
    await page.route(
      (url) => url.hostname !== "127.0.0.1",
      (route) => route.abort(),
    );
    await page.goto(`${address}/?folder=${encodeURIComponent(project)}`);
    await page.getByRole("treeitem", { name: "helpdesk" }).waitFor();
    return new Workbench(page, project, onPath);
  }

  async open(file: string): Promise<void> {
    await this.pick(file, path.basename(file));
    await this.page.locator(`.monaco-editor.focused[data-uri$="${file}"]`).waitFor();
  }

  async run(command: string): Promise<void> {
    await this.pick(`>${command}`, command);
  }

  async goTo(line: number, column = 1): Promise<void> {
    await this.pick(`:${line}:${column}`, `line ${line}`);
  }

  /** Choose a quick fix at the cursor. */
  async fix(title: string): Promise<void> {
    await this.page.keyboard.press("Control+.");
    const row = this.page.locator(".action-widget .monaco-list-row", { hasText: title });
    // The menu ignores the pointer until it has moved.
    await row.hover({ force: true });
    await row.click();
  }

  async save(): Promise<void> {
    const unsaved = this.page.locator(".tab.active.dirty");
    await unsaved.waitFor();
    await this.page.keyboard.press("Control+s");
    await unsaved.waitFor({ state: "detached" });
  }

  /** A row of the Problems panel. */
  problem(text: string): Locator {
    return this.page.locator(".markers-panel .monaco-list-row", { hasText: text });
  }

  lens(text: string): Locator {
    return this.page.locator(".codelens-decoration a", { hasText: text });
  }

  get errors(): Locator {
    return this.page.locator(".notification-list-item", { has: this.page.locator(".codicon-error") });
  }

  read(file: string): string {
    return fs.readFileSync(path.join(this.project, file), "utf8");
  }

  private async pick(typed: string, shown: string): Promise<void> {
    await this.page.keyboard.press("F1");
    const picker = this.page.locator(".quick-input-widget");
    await picker.locator("input[type=text]").fill(typed);
    await picker.locator(".monaco-list-row", { hasText: shown }).first().click();
  }
}
