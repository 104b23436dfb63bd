// The MCP servers that dsh-tui keeps, beside those in DSH's own configuration, and the state of both.
import { rootOf } from "./sessions.mjs";

const CLIENT = "@deepseek-ai/dsh-mcp-client";
const CONNECT_MS = 8000;
const LOG_WARNINGS = 2;

let context;
// By name: what was asked for, its fiber, and the promise of its first attempt.
const ours = new Map();
const failures = new Map();
let changing = Promise.resolve();

// All of an address but its host may hold one.
function withoutKeys(text) {
  return String(text).replace(/(https?:\/\/)(?:[^\s/]*@)?([^\s/?#]*)\S*/g, "$1$2");
}

// A server's failure goes nowhere but to DSH's logger. Later lines only announce retries.
function noteFailure({ type, args }) {
  const [, server, text] = /^mcp-client\(([^)]+)\): (.*)/s.exec(withoutKeys(args[0])) ?? [];
  if (!server) return;
  if (type === "info") failures.delete(server);
  else if (text.includes("failed:") || !failures.has(server)) failures.set(server, text);
}

async function start(server) {
  failures.delete(server.name);
  if (server.failure) return void failures.set(server.name, server.failure);
  server.fiber = context.root.plugin(await context.loader.import(CLIENT), server.config);
  const connected = Promise.resolve(server.fiber).catch((error) => failures.set(server.name, withoutKeys(error.message)));
  server.tried = Promise.race([connected, new Promise((resolve) => setTimeout(resolve, CONNECT_MS).unref())]);
}

async function change(wanted, again) {
  const howOf = (server) => JSON.stringify([server?.config, server?.failure]);
  for (const [name, server] of ours) {
    if (name !== again && howOf(server) === howOf(wanted.find((one) => one.name === name))) continue;
    ours.delete(name);
    await server.fiber?.dispose();
  }
  for (const server of wanted) {
    if (ours.has(server.name)) ours.get(server.name).directories = server.directories;
    else await start(ours.set(server.name, server).get(server.name));
  }
}

function toolsOf(name) {
  const prefix = `mcp__${name}__`;
  const found = context.tools.schemas().filter((tool) => tool.name.startsWith(prefix));
  return found.map((tool) => ({ name: tool.name.slice(prefix.length), description: tool.description }));
}

// DSH offers a server to every session, and a project's is for that project.
export function isOfAnotherProject(toolName, session) {
  const directory = context.sessions.get(rootOf(session))?.header.cwd;
  const isForeign = ({ name, directories }) => toolName.startsWith(`mcp__${name}__`) && directories && !directories.includes(directory);
  return [...ours.values()].some(isForeign);
}

export const mcpMethods = {
  openDirectories: () => [...new Set(context.agents.list().map(({ session }) => session.header.cwd))].filter(Boolean),
  async setMcpServers({ wanted, again }) {
    await (changing = changing.catch(() => {}).then(() => change(wanted, again)));
    await Promise.all([...ours.values()].map(({ tried }) => tried));
  },
  mcpServers() {
    const entries = [...context.loader.entries()].filter(({ options }) => options.name === CLIENT);
    const configured = entries.map(({ id, options, disabled, fiber }) => {
      const { serverName, command, url } = fiber?.config ?? options.config ?? {};
      const name = String(serverName ?? id);
      // Arguments, paths and queries often hold a key.
      const place = typeof command === "string" ? command : (URL.parse(url)?.origin ?? "");
      return { name, place, entry: id, enabled: !disabled, failure: failures.get(name) ?? withoutKeys(fiber?._error?.message ?? "") };
    });
    const kept = [...ours.values()].map(({ name, place, directories }) => ({ name, place, directories, enabled: true, failure: failures.get(name) ?? "" }));
    return [...kept, ...configured].map((server) => ({ ...server, tools: toolsOf(server.name) }));
  },
};

export function applyMcp(ctx) {
  context = ctx;
  ctx.logger.exporter({ levels: { default: LOG_WARNINGS }, export: noteFailure });
  ctx.on("tools/pre-execute", (exec, next) =>
    isOfAnotherProject(exec.name, exec.agent?.session) ? { kind: "deny", reason: "This server is another project's." } : next(),
  );
}
