// Tells dsh-tui when a call that may change files begins and ends, and holds the call meanwhile.
import { randomUUID } from "node:crypto";

import { answerOf, owner } from "./asking.mjs";
import { rootOf } from "./sessions.mjs";
import { wrap } from "./wrap.mjs";

let context;
let tools;
// By call, the step that is open for it.
const open = new Map();
const running = new Set();
// By call, the files that it has changed.
const changed = new WeakMap();
// By job id, the call that started it, and its step once that call has returned.
const jobs = new Map();

// The person's newest message and the newest turn. A subagent's steps count as those of its root session.
export function placeOf(session) {
  const root = context.sessions.get(rootOf(session)) ?? session;
  let message;
  let turn;
  for (let seq = root.seq - 1; seq >= 0 && !(message && turn); seq--) {
    const { type, data } = root.eventAt(seq);
    if (type === "turn/start") turn ??= data.turn;
    if (type === "user/message" && data.source.kind === "user") message ??= data.id;
  }
  return { directory: root.header.cwd, session: root.id, message: message ?? root.id, turn: turn ?? 0 };
}

function tell(event, step) {
  return owner.request(event, { ...step, sent: Date.now(), unheld: owner.isAway || Boolean(step.unheld) });
}

// A call that is cancelled does not wait for a first checkpoint.
function begin(exec, path) {
  const step = { ...placeOf(exec.agent.session), id: randomUUID(), path };
  open.set(exec, step);
  const { signal } = exec;
  return new Promise((resolve) => {
    if (signal.aborted) resolve();
    signal.addEventListener("abort", resolve);
    answerOf(tell("stepBegun", step)).then((answer) => {
      step.hasBegun = true;
      step.unheld = !answer;
      signal.removeEventListener("abort", resolve);
      resolve();
    });
  });
}

async function end(exec) {
  const step = open.get(exec);
  if (!open.delete(exec)) return;
  const isOfCall = (job) => job.session === exec.agent.session && job.callId === exec.callId && !job.step;
  const job = [...jobs.values()].find(isOfCall);
  if (job) job.step = step;
  const told = tell("stepEnded", { ...step, goesOn: Boolean(job) });
  if (step.hasBegun) changed.set(exec, (await answerOf(told))?.changed);
}

function cannotWrite({ name, agent, arguments: args }) {
  const mode = context.get("sandboxPolicy")?.resolve({ session: agent.session }).mode;
  return name === "bash" && mode === "read-only" && args?.sandbox_permissions === undefined;
}

async function aroundCall(exec, next) {
  if (!tools || !exec.agent || tools.harmless.test(exec.name) || cannotWrite(exec)) return next();
  running.add(exec);
  try {
    if (!tools.file.test(exec.name)) await begin(exec);
    return await next();
  } finally {
    running.delete(exec);
    await end(exec);
  }
}

async function beforeWrite(target, exec, next) {
  const intent = await next();
  if (exec?.agent && tools?.file.test(exec.name) && !open.has(exec)) await begin(exec, context.fs.processPath(target));
  return intent;
}

// What the person changes while the agent waits for them is not the agent's work.
// A nested call's id starts with that of the call around it, which waits too.
async function aroundWait(ask, question) {
  const isWaiting = ({ agent, callId }) => agent === question.agent && `${question.callId}:`.startsWith(`${callId}:`);
  const paused = [...open].filter(([exec, step]) => isWaiting(exec) && !step.path).map(([exec]) => exec);
  for (const exec of paused) await end(exec);
  try {
    return await ask(question);
  } finally {
    for (const exec of paused) if (running.has(exec)) await begin(exec);
  }
}

function hear(session, { type, data }) {
  if (!tools) return;
  if (type === "user/message" && data.source.kind === "user" && session.header.origin !== "subagent") {
    tell("messageTaken", { ...placeOf(session), message: data.id });
  } else if (type === "job/registered") {
    jobs.set(data.jobId, { session, callId: data.toolCall?.callId });
  } else if (type === "job/settled") {
    const step = jobs.get(data.jobId)?.step;
    jobs.delete(data.jobId);
    if (step) tell("stepEnded", { ...step, goesOn: false });
  }
}

// For a new owner, which knows nothing of the commands and jobs that are under way.
export async function beginStepsAgain() {
  const commands = [...open.values()].filter((step) => step.hasBegun && !step.path);
  const ofJobs = [...jobs.values()].map(({ step }) => step).filter(Boolean);
  const again = async (step) => {
    step.id = randomUUID();
    const begun = tell("stepBegun", step);
    if (ofJobs.includes(step)) tell("stepEnded", { ...step, goesOn: true });
    await begun;
  };
  await Promise.all([...commands, ...ofJobs].map(again));
}

export function changedFilesOf(exec) {
  return changed.get(exec);
}

export const stepMethods = {
  watchSteps({ fileTools, harmlessTools }) {
    owner.isAway = false;
    tools = { file: new RegExp(`^(${fileTools})$`), harmless: new RegExp(`^(${harmlessTools})$`) };
  },
};

export function applySteps(ctx) {
  context = ctx;
  ctx.on("tools/execute", aroundCall, { prepend: true });
  ctx.on("fs/write-intent", beforeWrite, { prepend: true });
  ctx.on("fs/edit-intent", beforeWrite, { prepend: true });
  ctx.on("session/event", hear, { global: true });
  ctx.inject(["approval"], (inner) => wrap(inner, inner.approval, "request", aroundWait));
}
