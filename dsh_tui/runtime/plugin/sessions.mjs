// What DSH's API cannot do to a session: release it, keep it stopped, copy it to another directory,
// and put it into the archive or take it out.
import { randomUUID } from "node:crypto";
import fs from "node:fs/promises";

import { wrap } from "./wrap.mjs";

const FROM_SUBAGENTS = ["subagent-settled", "agent-message"];
const SEARCHED_OF_A_CALL = 2000;
const SEARCHED_OF_A_SESSION = 2_000_000;

let context;
// DSH holds a session's write lock until its handle is disposed, and its API drops the handle.
const handles = new Map();
// By the id of the session that is being copied.
const destinations = new Map();
let quietSelections = 0;
let saveSelection;

export function rootOf(session) {
  const { origin, parentSession } = session?.header ?? {};
  return origin === "subagent" ? rootOf(context.sessions.get(parentSession)) : (session?.id ?? "");
}

export function messageOf(kind, text) {
  return { id: randomUUID(), role: "user", source: { kind }, content: [{ type: "text", text }] };
}

async function agentOf(sessionId) {
  const { agent, error } = await context.get("sessionController").resolveAgent(sessionId);
  if (error) throw error;
  return agent;
}

async function keepHandle(open, options) {
  const cwd = options.meta?.isSeeded && destinations.get(options.meta.parentSession);
  const handle = await open(cwd ? { ...options, meta: { ...options.meta, cwd } } : options);
  handles.set(handle.agent.id, handle);
  return handle;
}

function isNewsOfHelpers({ source }) {
  return FROM_SUBAGENTS.includes(source.kind) || (source.kind === "tool-jobs" && source.summary?.startsWith("workflow "));
}

// Each DSH reads the archive once and writes it whole, so it would undo what another has archived since.
async function freshRegistry() {
  const registry = context.get("workspaceRegistry");
  const storage = [...context.loader.entries()].find(({ options }) => options.name.endsWith("/dsh-storage-json"));
  await registry.enqueueOperation(async () => {
    const saved = await fs.readFile(`${storage?.fiber?.config.root}/workspace.json`, "utf8").then(JSON.parse).catch(() => null);
    const archivedSessionIds = saved?.global?.archivedSessionIds;
    if (Array.isArray(archivedSessionIds)) registry.state = { ...registry.state, archivedSessionIds };
  });
  return registry;
}

function searchedText({ type, data }) {
  const textIn = (content) => content.filter((block) => block.type === "text").map((block) => block.text).join("\n");
  if (type === "user/message") return data.source?.kind === "user" ? textIn(data.content) : "";
  if (type === "assistant/message") return textIn(data.message.content);
  if (type === "tool/call") return data.arguments.slice(0, SEARCHED_OF_A_CALL);
  return type === "tool/result" ? textIn(data.message.content).slice(0, SEARCHED_OF_A_CALL) : "";
}

export const sessionMethods = {
  // What was said comes first, so that a snippet is of that if it can be.
  async searchedText({ sessionId }) {
    const seen = await context.get("sessionQuery").observeSession(sessionId, { projectionMode: "none" });
    try {
      const isCall = ({ type }) => type.startsWith("tool/");
      const events = [...seen.events.filter((event) => !isCall(event)), ...seen.events.filter(isCall)];
      return events.map(searchedText).filter(Boolean).join("\n").slice(0, SEARCHED_OF_A_SESSION).toWellFormed();
    } finally {
      seen[Symbol.dispose]();
    }
  },
  async tell({ sessionId, kind, text }) {
    const agent = await agentOf(sessionId);
    agent.followup(messageOf(kind, text));
    await context.sessions.flush(agent.session);
  },
  inform({ sessionId, kind, text }) {
    context.agents.get(sessionId)?.inject(messageOf(kind, text));
  },
  async release({ sessionId }) {
    await handles.get(sessionId)?.dispose();
  },
  // The news that a subagent was stopped would start its parent's next turn. Until something else
  // wakes the session, such news waits for that turn.
  keepAsleep({ sessionId }) {
    const family = context.agents.list().filter((agent) => rootOf(agent.session) === sessionId);
    for (const agent of family) {
      const send = Object.getPrototypeOf(agent).send.bind(agent);
      agent.send = (message, target, wakes) => {
        if (!wakes || agent.id !== sessionId || isNewsOfHelpers(message)) return send(message, "next-step", false);
        for (const member of family) delete member.send;
        return send(message, target, wakes);
      };
    }
  },
  async forkInto({ sessionId, directory }) {
    destinations.set(sessionId, directory);
    let copy;
    try {
      copy = (await context.get("sessionController").fork({ sessionId })).sessionId;
    } catch (error) {
      // The web UI's workspace of the original does not take a session of another directory.
      if (error.code !== "session/workspace-attach-failed") throw error;
      copy = error.details.sessionId;
    } finally {
      destinations.delete(sessionId);
    }
    await context.get("workingDirectory").set(await agentOf(copy), directory);
    return copy;
  },
  // DSH would also save it as the user's default.
  async selectModelForOne(request) {
    const defaults = Object.getPrototypeOf(context.get("agentDefaultModel"));
    if (quietSelections++ === 0) {
      saveSelection = defaults.saveSelection;
      defaults.saveSelection = async () => {};
    }
    try {
      await context.get("sessionController").selectModel(request);
    } finally {
      if (--quietSelections === 0) defaults.saveSelection = saveSelection;
    }
  },
  archived: async () => (await freshRegistry()).archivedSessionIds,
  async archive({ sessionId }) {
    await (await freshRegistry()).archiveSession(sessionId);
  },
  async unarchive({ sessionId }) {
    await (await freshRegistry()).unarchiveSession(sessionId);
  },
};

export function applySessions(ctx) {
  context = ctx;
  wrap(ctx, ctx.agents, "create", keepHandle);
  wrap(ctx, ctx.agents, "resume", keepHandle);
  ctx.on("agent/disposed", ({ agent }) => handles.delete(agent.id), { global: true });
}
