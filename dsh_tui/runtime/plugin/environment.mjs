// What a workspace may put into the environment: its `.env` for its own sessions, and no program
// that runs outside the sandbox.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { parseEnv } from "node:util";

import { withRepository, worktreeVariables } from "./repository.mjs";
import { wrap } from "./wrap.mjs";

// DSH refuses to start beside a `.env` that sets one of these. The other LD_ variables are refused
// too, as they would act on the sandbox's own launcher.
const REFUSED = new RegExp(
  "^(?:(?:DSH|XDG|DYLD|LD|BASH_FUNC)_.*|PATH|HOME|USERPROFILE|SHELL|ENV|BASH_ENV|SHELLOPTS|BASHOPTS" +
    "|NODE_(?:OPTIONS|PATH|EXTRA_CA_CERTS|TLS_REJECT_UNAUTHORIZED)|PERL5(?:OPT|LIB)|RUBY(?:OPT|LIB)" +
    "|PYTHON(?:STARTUP|PATH|HOME)|(?:JAVA_TOOL|_JAVA|JDK_JAVA)_OPTIONS|SSH_ASKPASS" +
    "|GIT_(?:SSH|SSH_COMMAND|EXTERNAL_DIFF|PAGER|EDITOR|ASKPASS|CONFIG_(?:GLOBAL|SYSTEM|COUNT))" +
    "|EDITOR|VISUAL|PAGER|BROWSER|DEEPSEEK_(?:SEARCH_)?BASE_URL|SSL_CERT_(?:FILE|DIR)" +
    "|(?:HTTPS?|ALL|NO)_PROXY|(?:REQUESTS|CURL)_CA_BUNDLE)$",
  "i",
);
// DSH gives a variable with such a name to no child process.
const SECRET = /KEY|PASSWORD|SECRET|TOKEN/i;

// The first option is ours, for this process alone.
process.env.NODE_OPTIONS = process.env.NODE_OPTIONS.replace(/^\S+ /, "");
if (!process.env.NODE_OPTIONS) delete process.env.NODE_OPTIONS;

const startDirectory = process.env.DSH_TUI_DIRECTORY;
const sharedDirectory = process.env.DSH_TUI_SHARED_DOTENV;
const files = new Map();
const withheld = new Set();
let windowDirectory = startDirectory;

// Each is read once, so that a sandboxed command cannot prepare one that is approved later.
function dotenvOf(directory) {
  if (!files.has(directory)) {
    let entries = [];
    try {
      entries = Object.entries(parseEnv(fs.readFileSync(path.join(directory, ".env"), "utf8")));
    } catch {
      // Most directories have none, and in some it is a virtualenv.
    }
    files.set(directory, {
      values: new Map(entries.filter(([name]) => !REFUSED.test(name))),
      leftOut: entries.map(([name]) => name).filter((name) => REFUSED.test(name)),
    });
  }
  return files.get(directory);
}

function valuesFor(directory) {
  const shared = sharedDirectory ? dotenvOf(sharedDirectory).values : [];
  return new Map([...shared, ...dotenvOf(directory).values]);
}

// DSH was started elsewhere, so that it would not read the file itself. This runs before any row
// of its configuration, which may name the directory, or a key for an MCP server.
try {
  process.chdir(startDirectory);
} catch {
  // It was deleted, and each session has a directory of its own.
  process.chdir("/");
}
// A row can read these, but no process inherits them, as they cannot be enumerated.
const forConfiguration = {};
Object.setPrototypeOf(process.env, forConfiguration);
for (const [name, value] of valuesFor(startDirectory)) {
  Object.defineProperty(forConfiguration, name, { value, configurable: true, writable: true });
  // DSH has loaded its home's file by now, and the project's goes first.
  const isFromHome = process.env[name] === dotenvOf(process.env.DSH_HOME).values.get(name);
  if (isFromHome && SECRET.test(name)) delete process.env[name];
}

// Whoever can write to the home can write to the shell's profile, so nothing there is set apart.
function isPlantable(folder, workspace) {
  const holds = (outer, inner) => path.relative(outer, inner).split(path.sep)[0] !== "..";
  const real = (one) => (fs.existsSync(one) ? fs.realpathSync(one) : one);
  if (!path.isAbsolute(folder)) return true;
  if (holds(real(workspace), real(os.homedir()))) return false;
  return holds(workspace, folder) || holds(real(workspace), real(folder));
}

// An activated virtualenv puts a folder of the workspace first, and the agent can add a `bwrap` there.
function withTrustedPath(workspaces, act) {
  const whole = process.env.PATH;
  if (whole === undefined) return act([]);
  const folders = whole.split(path.delimiter).filter((folder) => !workspaces.some((one) => isPlantable(folder, one)));
  process.env.PATH = folders.join(path.delimiter);
  try {
    return act(folders);
  } finally {
    process.env.PATH = whole;
  }
}

function findIn(folders, program) {
  return folders.map((folder) => path.join(folder, program)).find((one) => fs.existsSync(one));
}

function confineSafely(confine, argv, policy, signal) {
  return withTrustedPath([policy.workspaceRoot], async (folders) => {
    const confined = await confine(argv, policy, signal);
    const [launcher, ...rest] = withRepository(confined.argv, policy);
    const found = path.isAbsolute(launcher) ? launcher : findIn(folders, launcher);
    if (!found) throw new Error(`${launcher} is not installed outside the workspace`);
    return { ...confined, argv: [found, ...rest] };
  });
}

export const environmentMethods = {
  setVariables({ variables }) {
    for (const [name, value] of Object.entries(variables)) {
      if (value === null) delete process.env[name];
      else if (!withheld.has(name)) process.env[name] = value;
    }
  },
  withhold({ names }) {
    for (const name of names) {
      withheld.add(name);
      delete process.env[name];
      delete forConfiguration[name];
    }
  },
  enterDirectory({ directory }) {
    windowDirectory = directory;
    return dotenvOf(directory).leftOut;
  },
};

export function applyEnvironment(ctx) {
  const launched = ctx.get("launchEnvironment");
  const { get, getFrom } = launched;

  // A key is asked for within a session's turn, or else for the list of models that the window shows.
  function withProject(name, sources) {
    const inherited = sources.includes("process") ? getFrom(name, ["process"]) : undefined;
    if (inherited || !sources.includes("project-env")) return getFrom(name, sources);
    const directory = ctx.agents.currentInitiator()?.session.header.cwd ?? windowDirectory;
    const value = valuesFor(directory).get(name);
    if (value === undefined) return getFrom(name, sources);
    return { value, source: "project-env", path: path.join(directory, ".env") };
  }

  ctx.effect(() => {
    launched.getFrom = withProject;
    launched.get = (name) => withProject(name, ["process", "project-env", "user-env"]);
    return () => Object.assign(launched, { get, getFrom });
  });

  function valuesPassedOn(directory) {
    const isPassedOn = ([name]) => !(SECRET.test(name) || withheld.has(name) || getFrom(name, ["process"]));
    return Object.fromEntries([...valuesFor(directory)].filter(isPassedOn));
  }

  // Only the agent's shells carry a session's id, but every process is started through systemd if it is there.
  function spawnForSession(spawn, spec) {
    const directory = ctx.sessions.get(spec.env?.DSH_SESSION_ID)?.header.cwd;
    const ofDirectory = directory && { ...valuesPassedOn(directory), ...worktreeVariables(directory) };
    const env = { ...ofDirectory, PATH: process.env.PATH, ...spec.env };
    const workspaces = [windowDirectory, ...ctx.agents.list().map((agent) => agent.session.header.cwd)];
    return withTrustedPath([...new Set(workspaces)].filter(Boolean), (folders) => {
      // It is run later, to stop the process, when the whole PATH is back.
      ctx.subprocess.internals.systemctl = findIn(folders, "systemctl") ?? "/usr/bin/systemctl";
      return spawn({ ...spec, env });
    });
  }

  wrap(ctx, ctx.subprocess, "spawn", spawnForSession);
  wrap(ctx, ctx.subprocess, "spawnTerminal", spawnForSession);
  wrap(ctx, ctx.sandbox, "confine", confineSafely);
}
