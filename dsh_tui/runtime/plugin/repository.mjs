// A session whose git directory lies outside its workspace: in a worktree, or in a subdirectory.
// It may write what a commit writes, and nothing that names a program for git to run.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

// In a checkout's own git directory. What else is there stays read-only: config, hooks, info, modules.
const WRITTEN_BY_GIT =
  /^(?:objects|refs|logs|reftable|lfs|rr-cache|rebase-(?:merge|apply)|sequencer|index|packed-refs|shallow|sharedindex\..*|[A-Z_]+|.*\.lock)$/;
const SHARED_FOLDERS = ["objects", "refs", "logs", "reftable", "lfs", "rr-cache"];
// From a subdirectory these would do half of their work, so they fail at once and ask. It is no boundary.
const CHANGES_THE_WHOLE_CHECKOUT =
  /\bgit(?:\s+(?:-[Cc]\s+\S+|--\S+))*\s+(?:switch|checkout|rebase|merge|pull|stash|cherry-pick|revert|am|bisect|reset\s[^;&|]*--(?:hard|keep|merge))(?![\w-])/;

const markers = new Map();
const watched = new Set();

const kindOf = (file) => fs.lstatSync(file, { throwIfNoEntry: false });
const lineOf = (file) => (kindOf(file)?.isFile() ? fs.readFileSync(file, "utf8").trim() : "");
const holds = (outer, inner) => path.relative(outer, inner).split(path.sep)[0] !== "..";
const writable = (file) => ["--bind", file, file];
const readOnly = (file) => ["--ro-bind-try", file, file];

function foldersDownTo(directory) {
  const parent = path.dirname(directory);
  return parent === directory ? [directory] : [...foldersDownTo(parent), directory];
}

// The agent can write a file `.git`, so it counts only if the repository names this checkout in return.
function checkoutOf(workspace) {
  const top = foldersDownTo(workspace).findLast((folder) => kindOf(path.join(folder, ".git")));
  if (!top || holds(top, fs.realpathSync(os.homedir())) || top === "/tmp") return undefined;
  const entry = path.join(top, ".git");
  if (kindOf(entry).isDirectory()) {
    const isPlain = kindOf(path.join(entry, "HEAD")) && !kindOf(path.join(entry, "commondir"));
    return isPlain ? { top, own: entry, shared: entry } : undefined;
  }
  const own = fs.realpathSync(path.resolve(top, lineOf(entry).replace(/^gitdir: /, "")));
  const namedInReturn = fs.realpathSync(path.resolve(own, lineOf(path.join(own, "gitdir"))));
  const isLinked = path.basename(path.dirname(own)) === "worktrees" && namedInReturn === entry;
  return isLinked ? { top, own, shared: path.dirname(path.dirname(own)) } : undefined;
}

// Git would take its configuration from the folder that this file names. An empty stand-in would break git.
function forbidCommondir(own) {
  if (watched.has(own)) return;
  const remove = () => fs.rm(path.join(own, "commondir"), { force: true, recursive: true }, () => {});
  const watcher = fs.watch(own, { persistent: false }, (_, name) => name === "commondir" && remove());
  watcher.on("error", () => watched.delete(own));
  watched.add(own);
}

// Git deletes no ref, not even CHERRY_PICK_HEAD, without making packed-refs.lock in the shared directory.
// So the sandbox gets an empty one of its own, with all that is in the real one mounted into it.
function sharedMounts({ own, shared }) {
  // Without this file to stop it, `git gc` would move every branch into one that is thrown away.
  fs.closeSync(fs.openSync(path.join(shared, "packed-refs"), "a"));
  const entries = fs.readdirSync(shared, { withFileTypes: true }).filter(({ name }) => !name.endsWith(".lock"));
  const mounts = entries.map((entry) => {
    const isWritten = entry.isDirectory() && SHARED_FOLDERS.includes(entry.name);
    return (isWritten ? writable : readOnly)(path.join(shared, entry.name));
  });
  // What git would put there must not be thrown away either.
  mounts.push(["--dir", path.join(shared, "shallow.lock")]);
  const large = path.join(shared, "lfs");
  if (!kindOf(large)) mounts.push(["--tmpfs", large, "--remount-ro", large]);

  const mainHead = lineOf(path.join(shared, "HEAD"));
  const mainBranch = /^ref: (refs\/heads\/.+)$/.exec(mainHead)?.[1];
  if (mainBranch && mainHead !== lineOf(path.join(own, "HEAD"))) mounts.push(readOnly(path.join(shared, mainBranch)));
  return [["--tmpfs", shared], ...mounts];
}

function mountsFor(workspace, command) {
  const checkout = checkoutOf(workspace);
  if (!checkout || holds(workspace, checkout.shared)) return [];
  const { top, own, shared } = checkout;
  if (top !== workspace && CHANGES_THE_WHOLE_CHECKOUT.test(command)) return [];
  // Only what exists can be made read-only.
  if (/worktreeconfig/i.test(lineOf(path.join(shared, "config")))) fs.appendFileSync(path.join(own, "config.worktree"), "");
  if (own === shared) {
    for (const name of ["hooks", "info"]) fs.mkdirSync(path.join(own, name), { recursive: true });
    forbidCommondir(own);
  }
  const guarded = fs.readdirSync(own, { withFileTypes: true }).filter(({ name }) => !WRITTEN_BY_GIT.test(name));
  // A link could be replaced.
  if (guarded.some((entry) => entry.isSymbolicLink())) return [];

  const main = path.basename(shared) === ".git" ? path.dirname(shared) : shared;
  // The sandbox has a /tmp of its own, which would hide these.
  const hidden = [main, top].filter((folder) => folder.startsWith("/tmp/"));
  const isLinked = own !== shared;
  return [
    ...hidden.map(readOnly),
    ...(isLinked ? sharedMounts(checkout) : []),
    writable(workspace),
    writable(own),
    ...guarded.map(({ name }) => readOnly(path.join(own, name))),
    ...(isLinked ? [readOnly(path.join(top, ".git"))] : []),
  ].flat();
}

// Other sandboxes cannot take a file out of a writable folder, so with those a commit asks.
export function withRepository(argv, policy) {
  if (path.basename(argv[0]) !== "bwrap" || policy.mode !== "workspace-write") return argv;
  try {
    const end = argv.indexOf("--");
    return argv.toSpliced(end, 0, ...mountsFor(fs.realpathSync(policy.workspaceRoot), argv.slice(end).join(" ")));
  } catch {
    // Whatever cannot be read stays read-only.
    return argv;
  }
}

// `config/worktrees.py` writes the record.
function worktreeAt(directory) {
  for (const top of foldersDownTo(directory)) {
    try {
      const { port } = JSON.parse(lineOf(path.join(path.dirname(top), `.${path.basename(top)}.worktree.json`)));
      if (Number.isInteger(port)) return { top, port };
    } catch {
      // Most folders have none.
    }
  }
  return undefined;
}

export function worktreeVariables(directory) {
  const worktree = worktreeAt(directory);
  return worktree ? { WORKTREE_PORT: String(worktree.port) } : {};
}

// By this open file, any window can tell that a worktree is in use, and a crash leaves nothing stale.
function markInUse(session) {
  const worktree = session.header.cwd && worktreeAt(session.header.cwd);
  const marker = worktree && path.join(worktree.top, ".git");
  if (marker && !markers.has(session.id) && kindOf(marker)?.isFile()) markers.set(session.id, fs.openSync(marker));
}

function unmark(session) {
  if (markers.has(session.id)) fs.closeSync(markers.get(session.id));
  markers.delete(session.id);
}

export function applyRepository(ctx) {
  ctx.on("session/created", markInUse, { global: true });
  ctx.on("session/disposed", unmark, { global: true });
}
