"""Reading a repository through the `git` command, which is never asked to write or to fetch."""

import os
import shlex
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from prefixlint.errors import UsageError

# A hook is run with these set, and they would point every command at the hook's own repository.
_LOCATIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
_READ_ONLY = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "", "LC_ALL": "C"}


class Entry(NamedTuple):
    mode: str
    name: str
    """Of the object."""
    path: str


class Repository:
    """Paths start at `folder`, which may be anywhere in a working tree."""

    def __init__(self, folder: str) -> None:
        self.folder = folder

    def merge_base(self, ref: str) -> str:
        if not ref or ref.startswith("-") or "\0" in ref:
            raise UsageError(f"--since: `{ref}` is not a branch, tag or commit; try `--since origin/main`")
        found = self._run("merge-base", "--end-of-options", ref, "HEAD")
        if found.returncode:
            raise UsageError(f"--since: {self._why_no_base(ref)}")
        return found.stdout.decode().strip()

    def _why_no_base(self, ref: str) -> str:
        shallow = self._run("rev-parse", "--is-shallow-repository")
        if shallow.returncode:
            said = " ".join(shallow.stderr.decode(errors="replace").split()).removeprefix("fatal: ")
            if "not a git repository" in said:
                return f"{self.folder} is not in a git repository; run `git init` and commit, or leave out `--since`"
            return said
        if not self.has_commit("HEAD"):
            return "this branch has no commit yet; run `git commit`, or leave out `--since`"
        is_shallow = shallow.stdout.strip() == b"true"
        deepen = "git fetch --unshallow" if is_shallow else "git fetch"
        if self.has_commit(ref):
            if is_shallow:
                return f"this shallow clone does not reach the merge base of `{ref}` and HEAD; run `{deepen}`"
            return f"`{ref}` and HEAD have no commit in common; `git branch --all` lists the branches"
        if self.has_commit(ref.partition("~")[0].partition("^")[0]):
            if is_shallow:
                return f"this shallow clone does not reach `{ref}`; run `{deepen}`"
            return f"the history does not go back to `{ref}`; for a first commit, run `prefixlint check` by itself"
        remote, _, branch = ref.partition("/")
        if remote not in self._run("remote").stdout.decode(errors="replace").split():
            remote, wanted = "origin", f"{ref}:{ref}"
        else:
            wanted = f"{branch}:refs/remotes/{ref}"
        if len(ref) >= 40 and not ref.strip("0123456789abcdef"):
            wanted = ref
        where = "this shallow clone" if is_shallow else "this repository"
        return (
            f"`{ref}` is not a commit in {where}; check its spelling, or run `{deepen} {shlex.join([remote, wanted])}`"
        )

    def has_commit(self, ref: str) -> bool:
        return not self._run("rev-parse", "--verify", "--quiet", "--end-of-options", ref + "^{commit}").returncode

    def tree(self, commit: str) -> list[Entry]:
        entries = []
        for line in self._listed("ls-tree", "-r", "-z", commit):
            head, _, path = line.partition("\t")
            mode, _, name = head.split()
            entries.append(Entry(mode, name, path))
        return entries

    def ignored(self) -> list[str]:
        """Return the files that git ignores. A folder stands for all that is in it."""
        paths = self._listed("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
        return [path.rstrip("/") for path in paths]

    def file(self, commit: str, path: str) -> bytes | None:
        found = self._run("cat-file", "blob", f"{commit}:./{path}")
        return None if found.returncode else found.stdout

    def blobs(self, names: Sequence[str], longest: int) -> Iterator[bytes]:
        """Yield the content of each object, cut at `longest` bytes."""
        with tempfile.TemporaryFile() as wanted:
            wanted.write("".join(name + "\n" for name in names).encode())
            wanted.seek(0)
            with self._started("cat-file", "--batch", stdin=wanted, stderr=subprocess.DEVNULL) as process:
                assert process.stdout
                for _ in names:
                    head = process.stdout.readline().split()
                    if len(head) != 3:
                        mend = "git fetch --refetch --no-filter"
                        raise UsageError(f"--since: this partial clone lacks files of the base; run `{mend}`")
                    left = int(head[2])
                    data = process.stdout.read(min(left, longest))
                    left += 1 - len(data)
                    while left and (skipped := process.stdout.read(min(left, longest))):
                        left -= len(skipped)
                    yield data

    def _listed(self, *arguments: str) -> list[str]:
        done = self._run(*arguments)
        if done.returncode:
            raise UsageError(f"--since: git {arguments[0]}: {' '.join(done.stderr.decode(errors='replace').split())}")
        return os.fsdecode(done.stdout).split("\0")[:-1]

    def _run(self, *arguments: str) -> subprocess.CompletedProcess[bytes]:
        with self._started(*arguments, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
            output, errors = process.communicate()
        return subprocess.CompletedProcess(arguments, process.returncode, output, errors)

    def _started(self, *arguments: str, **streams: Any) -> subprocess.Popen[bytes]:
        environment = {key: value for key, value in os.environ.items() if key not in _LOCATIONS} | _READ_ONLY
        command = ["git", "-C", self.folder, *arguments]
        try:
            return subprocess.Popen(command, stdout=subprocess.PIPE, env=environment, **streams)
        except (FileNotFoundError, NotADirectoryError):
            raise UsageError("--since needs `git` on PATH; install it, as with `apt-get install git`") from None
