import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import { test } from "node:test";
import { PREFIXLINT, REPOSITORY, script, Workbench } from "./workbench";

const GONE = { state: "detached" } as const;
const GREETER = `import anthropic, datetime, jinja2, pathlib

def greet(history):
    text = jinja2.Template(pathlib.Path("greeting.j2").read_text()).render(now=datetime.datetime.now())
    return anthropic.Anthropic().messages.create(model="claude-opus-5", max_tokens=99, system=text, messages=history)
`;

/** Put a prefixlint at `file` that leaves a mark beside itself when it is run. */
function install(file: string): void {
  script(file, `touch "$0.ran"\nexec "${PREFIXLINT}" "$@"`);
}

function hasRun(...file: string[]): boolean {
  return fs.existsSync(`${path.join(...file)}.ran`);
}

function choose(project: string, program: string): void {
  fs.mkdirSync(path.join(project, ".vscode"), { recursive: true });
  fs.writeFileSync(path.join(project, ".vscode/settings.json"), JSON.stringify({ "prefixlint.path": program }));
}

test("findings are shown, fixed and ignored, and follow an edit to a helper or a template", async (t) => {
  const editor = await Workbench.start(t, {
    prepare(project, onPath) {
      install(path.join(project, ".venv/bin/prefixlint"));
      install(path.join(onPath, "prefixlint"));
      fs.writeFileSync(path.join(project, "greeter.py"), GREETER);
      fs.writeFileSync(path.join(project, "greeting.j2"), "Greet the customer.");
    },
  });
  const { page } = editor;
  await editor.run("Problems: Focus on Problems View");
  await editor.open("helpdesk/agent.py");
  await editor.goTo(21);
  await editor.problem("PFX101").waitFor();
  await editor.problem("the clock is read here").waitFor();
  await editor.lens("Nothing is read from the cache").waitFor();
  assert.ok(hasRun(editor.project, ".venv/bin/prefixlint") && !hasRun(editor.onPath, "prefixlint"));

  await editor.lens("Nothing is read from the cache").click();
  await page.locator(".view-line", { hasText: "Anthropic" }).filter({ hasText: "claude-opus-5" }).waitFor();
  await editor.run("View: Move Editor into Group Below");
  await editor.run("View: Toggle Primary Side Bar Visibility");
  if (process.env.SCREENSHOTS) {
    await editor.run("View: Focus First Editor Group");
    await editor.goTo(21);
    await page.screenshot({ path: path.join(process.env.SCREENSHOTS, "vscode.png") });
  }
  await editor.run("View: Close All Editors");

  await editor.open("helpdesk/tools.py");
  await editor.problem("PFX202").waitFor();
  await editor.goTo(19, 40);
  await editor.fix("Sort");
  await editor.save();
  assert.match(editor.read("helpdesk/tools.py"), /in sorted\(ENABLED\)/);
  await editor.problem("PFX202").waitFor(GONE);

  await editor.open("helpdesk/prompts.py");
  await editor.problem("PFX101").waitFor();
  await editor.goTo(13, 25);
  await editor.fix("Ignore clock-in-prefix here");
  await editor.save();
  assert.match(editor.read("helpdesk/prompts.py"), /# prefixlint: ignore\[clock-in-prefix\]\n {4}sections/);
  await editor.problem("PFX101").waitFor(GONE);

  // Unsaved, in a helper whose caller is closed.
  await editor.run("View: Close All Editors");
  await editor.open("helpdesk/shop.py");
  await editor.goTo(7);
  await page.keyboard.insertText("import uuid; NAME = uuid.uuid4(); ");
  await editor.problem("PFX102").waitFor();
  await editor.problem("prompts.py").first().waitFor();

  await editor.open("greeting.j2");
  await page.keyboard.insertText("It is {{ now }}. ");
  await editor.problem("PFX101").waitFor();
  assert.equal(await editor.errors.count(), 0);
});

test("a missing program or extra gets one message with the install command", async (t) => {
  const editor = await Workbench.start(t, {});
  const program = path.join(editor.onPath, "prefixlint");
  await editor.run("Problems: Focus on Problems View");
  await editor.open("helpdesk/tools.py");
  await editor.errors.filter({ hasText: 'pip install "/path/to/prefixlint[lsp]"' }).waitFor();
  assert.equal(await editor.errors.count(), 1);

  const withoutExtra = "import sys; sys.modules['pygls'] = None; from prefixlint.cli import main; main()";
  script(program, `exec "${REPOSITORY}/.venv/bin/python" -c "${withoutExtra}" "$@"`);
  await editor.errors.getByText("Try Again").click();
  await editor.errors.filter({ hasText: /needs the extra .*pip install/ }).waitFor();
  assert.equal(await editor.errors.count(), 1);

  install(program);
  await editor.errors.getByText("Try Again").click();
  await editor.problem("PFX202").waitFor();
  assert.equal(await editor.errors.count(), 0);
});

test("a workspace's own choice of program is run only once it is trusted", async (t) => {
  const editor = await Workbench.start(t, {
    untrusted: true,
    alsoOnPath: ["tools"],
    prepare(project, onPath) {
      install(path.join(project, ".venv/bin/prefixlint"));
      install(path.join(project, "tools/prefixlint"));
      install(path.join(onPath, "prefixlint"));
      install(path.join(onPath, "chosen"));
      choose(project, path.join(onPath, "chosen"));
    },
  });
  const { page, project, onPath } = editor;
  await editor.run("Problems: Focus on Problems View");
  await editor.open("helpdesk/tools.py");
  await editor.problem("PFX202").waitFor();
  assert.ok(hasRun(onPath, "prefixlint"));
  assert.ok(!hasRun(onPath, "chosen"));
  assert.ok(!hasRun(project, ".venv/bin/prefixlint"));
  assert.ok(!hasRun(project, "tools/prefixlint"));

  await editor.run("Workspaces: Manage Workspace Trust");
  await page
    .getByRole("button", { name: /^Trust\b/ })
    .first()
    .click();
  while (!hasRun(onPath, "chosen")) {
    await page.waitForTimeout(100);
  }
  await editor.problem("PFX202").waitFor();
  assert.equal(await editor.errors.count(), 0);
});
