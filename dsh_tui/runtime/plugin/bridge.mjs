// Runs inside DSH and serves dsh-tui over an inherited socket pair, one JSON object per line.
// The socket has no path or port, so a command that the agent runs cannot reach it.
import fs from "node:fs";
import net from "node:net";
import readline from "node:readline";

import { owner } from "./asking.mjs";
import { applyCauses } from "./causes.mjs";
import { applyLocalModels } from "./local_models.mjs";
import { applyCost, costMethods, sideQuestions } from "./cost.mjs";
import { applyEnvironment, environmentMethods } from "./environment.mjs";
import { applyHunks } from "./hunks.mjs";
import { applyJoining } from "./joining.mjs";
import { applyMcp, isOfAnotherProject, mcpMethods } from "./mcp.mjs";
import { applyPolicy, ask, chainOf, decisionOf, gate, policyMethods } from "./policy.mjs";
import { applyProgress, progressMethods } from "./progress.mjs";
import { applyRepository } from "./repository.mjs";
import { applySessions, messageOf, sessionMethods } from "./sessions.mjs";
import { applySteps, beginStepsAgain, changedFilesOf, stepMethods } from "./steps.mjs";
import { wrap } from "./wrap.mjs";

export const name = "dsh-tui-bridge";
export const inject = ["agents", "fs", "jobs", "llm", "loader", "sandbox", "sessions", "skills", "subprocess", "systemPrompt", "tools"];

const EXIT_GRACE_MS = 3000;
const SURFACE_SECTION_ORDER = 10100;
const CONTEXT_ORDER = 10100;

const socket = new net.Socket({ fd: Number(process.env.DSH_TUI_BRIDGE_FD) });
const send = (message) => socket.write(`${JSON.stringify(message)}\n`);

// The lifeline. The socket closes however our parent ends, and is followed by "close" on error.
socket.on("error", () => {});
socket.on("close", () => {
  const scratch = process.env.DSH_TUI_SCRATCH;
  if (scratch) process.on("exit", () => fs.rmSync(scratch, { recursive: true, force: true }));
  process.kill(process.pid, "SIGTERM");
  setTimeout(() => process.kill(process.pid, "SIGKILL"), EXIT_GRACE_MS).unref();
});

// DSH applies a plugin again when a service that it injects reloads, so state lives out here.
let context;
let surface = "";
let note = "";
const skills = new Map();
const tools = new Map();
const disposers = new Map();
const asked = new Map();
const lastWords = new WeakMap();
let lastAsked = 0;

// A provider refuses a history that ends with a tool call that has no result yet.
function settled(messages) {
  const open = new Set();
  let end = 0;
  messages.forEach((message, index) => {
    for (const block of message.content) if (block.type === "tool-call") open.add(block.id);
    open.delete(message.toolCallId);
    if (open.size === 0) end = index + 1;
  });
  return messages.slice(0, end);
}

// A request that is withdrawn is still answered, so that a tool can say what became of its call.
function request(method, params, signal) {
  const id = ++lastAsked;
  const post = (message) => (owner.held ? owner.held.push(message) : send(message));
  const cancel = () => post({ withdraw: id });
  signal?.addEventListener("abort", cancel);
  post({ request: id, method, params });
  return new Promise((resolve) => asked.set(id, resolve)).finally(() => {
    asked.delete(id);
    signal?.removeEventListener("abort", cancel);
  });
}

owner.request = request;

function register(ctx, { name, description, parameters }) {
  const dispose = ctx.tools.register({
    name,
    description,
    parameters,
    output: {
      schema: { type: "object", properties: { text: { type: "string" }, meta: { type: "object" } } },
      render: (_, { text }) => [{ type: "text", text }],
      presentationMeta: (_, { meta }) => meta,
    },
    async execute(_, exec) {
      const { kind, reason, text, meta } = await ask("call", exec);
      if (kind !== "allow") throw new Error(reason);
      if (exec.signal.aborted) lastWords.set(exec, [{ type: "text", text }]);
      return { text, meta };
    },
    // DSH would tell the model only that the call was aborted.
    finalizeContent: (exec) => lastWords.get(exec),
  });
  disposers.set(name, dispose);
}

// These go into the call's result, and so into the log. A command that fails has changed files too.
function withOurFacts(finish, exec, result) {
  const facts = Object.entries({ changedFiles: changedFilesOf(exec), rule: decisionOf(exec) }).filter(([, one]) => one);
  return finish(exec, facts.length ? { ...result, meta: { ...result.meta, ...Object.fromEntries(facts) } } : result);
}

async function withoutRefused(_, { agent }, next) {
  const assembly = await next();
  if (!agent) return assembly;
  const preset = context.get("sessionProjections").stateOf(agent.session, "agentPreset");
  const modes = [preset, ...chainOf(agent.session).map((one) => one?.mode)];
  const offered = ({ name }) =>
    !tools.get(name)?.notOfferedIn.some((mode) => modes.includes(mode)) && !isOfAnotherProject(name, agent.session);
  return { ...assembly, tools: assembly.tools.filter(offered) };
}

const methods = {
  ...costMethods,
  ...environmentMethods,
  ...mcpMethods,
  ...policyMethods,
  ...progressMethods,
  ...sessionMethods,
  ...stepMethods,
  // A tool that is withdrawn stays in `tools`, so that a call that is under way still meets the gate.
  setTools({ described }) {
    for (const [name, dispose] of disposers) {
      if (described.some((tool) => tool.name === name)) continue;
      disposers.delete(name);
      dispose();
    }
    for (const tool of described.filter(({ name }) => !disposers.has(name))) {
      tools.set(tool.name, tool);
      register(context, tool);
    }
  },
  // While the socket passes from a window to a background host.
  holdRequests() {
    owner.held ??= [];
  },
  resumeRequests() {
    const held = owner.held ?? [];
    owner.held = undefined;
    const begun = beginStepsAgain();
    held.forEach(send);
    return begun;
  },
  setContext({ text }) {
    note = text;
  },
  describeSurface({ text }) {
    surface = text;
  },
  addSkill(skill) {
    if (skills.has(skill.name)) return;
    skills.set(skill.name, { ...skill, source: "bundled" });
    context.skills.register(skills.get(skill.name));
  },
  configurationFile: () => context.get("settings").documentPath,
  async complete({ sessionId, payerId, route, text }, { signal, piece }) {
    sideQuestions.set(signal, payerId || sessionId);
    const history = sessionId ? context.agents.get(sessionId).session.deriveMessages() : [];
    const messages = [...settled(history), messageOf("user", text)];
    // With a session id, DSH would log the request's delivery.
    for await (const chunk of context.llm.stream({ ...route, messages, signal })) {
      if (chunk.type === "text-delta") piece(chunk.text);
      if (chunk.type === "finish" && chunk.reason.failure) throw new Error(chunk.reason.failure.message);
    }
  },
  async confine({ argv, cwd, mode }) {
    return (await context.sandbox.confine(argv, { mode, workspaceRoot: cwd })).argv;
  },
  async sandboxUsable({ cwd }) {
    try {
      await context.sandbox.confine(["true"], { mode: "workspace-write", workspaceRoot: cwd });
      return true;
    } catch (error) {
      if (error.code === "SANDBOX_UNAVAILABLE") return false;
      throw error;
    }
  },
};

const running = new Map();

readline
  .createInterface({ input: socket })
  .on("error", () => {})
  .on("line", async (line) => {
    const { id, method, params, cancel, reply, value } = JSON.parse(line);
    if (reply !== undefined) return asked.get(reply)?.(value);
    if (cancel !== undefined) return running.get(cancel)?.abort();
    running.set(id, new AbortController());
    try {
      const call = { signal: running.get(id).signal, piece: (piece) => send({ id, piece }) };
      send({ id, value: await methods[method](params, call) });
    } catch (error) {
      send({ id, error: String(error?.message ?? error) });
    } finally {
      running.delete(id);
    }
  });

export function apply(ctx) {
  context = ctx;
  applyEnvironment(ctx);
  applyRepository(ctx);
  applySessions(ctx);
  applyCauses(ctx);
  applyLocalModels(ctx);
  applyHunks(ctx);
  applyJoining(ctx);
  applyProgress(ctx);
  applySteps(ctx);
  applyPolicy(ctx);
  applyCost(ctx);
  applyMcp(ctx);
  wrap(ctx, ctx.tools, "finishScheduledExecution", withOurFacts);
  for (const skill of skills.values()) ctx.skills.register(skill);
  for (const name of disposers.keys()) register(ctx, tools.get(name));
  ctx.on("tools/pre-execute", (exec, next) => gate(exec, next, tools.has(exec.name)));
  ctx.on("system-prompt/assemble", withoutRefused);
  ctx.systemPrompt.context({ name: "dsh-tui:context", order: CONTEXT_ORDER, interpolate: false, text: () => note });
  ctx.systemPrompt.section({
    name: "dsh-tui:surface",
    order: SURFACE_SECTION_ORDER,
    interpolate: false,
    text: () => surface,
  });
  send({ hello: true });
}
