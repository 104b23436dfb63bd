// Every tool call is put to dsh-tui's policy, and the approvals that a rule has decided are answered here.
import { answerOf, owner } from "./asking.mjs";
import { rootOf } from "./sessions.mjs";
import { wrap } from "./wrap.mjs";

const WIDER_MODES = ["workspace-write", "danger-full-access"];

let context;
let isWatching = false;
// By call, the rules that decided it.
const decisions = new WeakMap();
// By agent and call id: "allowed" if its approvals are granted, "asked" if the first one goes to the person.
const standings = new WeakMap();
// The root sessions for which no rule but the built-in ones stops anything.
const unlimited = new Set();

// The live state of a session and of those that it is a subagent of. A fork has a parent too, but no bond to it.
export function chainOf(session) {
  if (!session) return [null];
  const mode = context.get("sandboxPolicy")?.resolve({ session }).mode ?? "";
  const planning = Boolean(context.get("sessionProjections").stateOf(session, "plan")?.active);
  const { origin, parentSession } = session.header;
  return [{ mode, planning }, ...(origin === "subagent" ? chainOf(context.sessions.get(parentSession)) : [])];
}

export function ask(method, { name, arguments: args, callId, agent, signal }) {
  const session = agent?.session;
  const caller = {
    session_id: session?.id ?? "",
    directory: (session && context.get("sessionProjections").stateOf(session, "workingDirectory")) ?? session?.header.cwd ?? "",
    root_id: rootOf(session),
    root: context.sessions.get(rootOf(session))?.header.cwd ?? "",
    chain: chainOf(session),
    can_ask: Boolean(session) && context.get("approval")?.effectivePolicy(session) === "ask",
  };
  return owner.request(method, { name, args, callId, caller }, signal);
}

export function decisionOf(exec) {
  return decisions.get(exec);
}

// A window that is suspended holds a call only if a rule might stop it.
async function verdictOn(exec, isOurs) {
  const root = rootOf(exec.agent?.session);
  const asked = ask("gate", exec);
  const canPass = !isOurs && unlimited.has(root) && !/\bgit\b/.test(String(exec.arguments?.command));
  const verdict = await (canPass ? answerOf(asked) : asked);
  if (verdict) noteLimits(root, verdict);
  return verdict ?? { kind: "allow" };
}

function noteLimits(root, { hasLimits }) {
  if (hasLimits === false) unlimited.add(root);
  else unlimited.delete(root);
}

// The window may be suspended before the turn's first call.
function askAhead(session, { type }) {
  if (!isWatching || type !== "turn/start") return;
  ask("limits", { agent: { session } }).then((answer) => noteLimits(rootOf(session), answer));
}

// One card is enough for a call that a rule asks about and that also wants to leave the sandbox.
function withEscalation(reason, { sandbox_permissions: mode, justification } = {}) {
  return WIDER_MODES.includes(mode) ? `escalate sandbox to ${mode}: ${reason} ${justification ?? ""}` : reason;
}

export async function gate(exec, next, isOurs) {
  if (!isWatching && !isOurs) return next();
  const { kind, reason, decided } = await verdictOn(exec, isOurs);
  decisions.set(exec, decided);
  standings.get(exec.agent)?.delete(exec.callId);
  if (kind !== "allow" && kind !== "ask") return { kind: "deny", reason };
  // Another plugin may be stricter, but cannot be laxer.
  const theirs = await next();
  const isAsked = kind === "ask" && (theirs.kind === "allow" || theirs.kind === "ask");
  if (exec.agent && (isAsked || decided?.effect === "allow")) {
    if (!standings.has(exec.agent)) standings.set(exec.agent, new Map());
    standings.get(exec.agent).set(exec.callId, isAsked ? "asked" : "allowed");
  }
  return isAsked ? { kind, reason: withEscalation(reason, exec.arguments ?? {}) } : theirs;
}

// With full access, DSH would reject the question unseen. It looks at the policy before it first waits.
function askRegardless(decide, request, session) {
  const approval = Object.getPrototypeOf(context.get("approval"));
  const { effectivePolicy } = approval;
  approval.effectivePolicy = () => "ask";
  try {
    return decide(request, session);
  } finally {
    approval.effectivePolicy = effectivePolicy;
  }
}

async function decideByRule(decide, request, session) {
  const calls = standings.get(request.agent);
  const standing = calls?.get(request.callId);
  if (!standing || request.signal?.aborted) return decide(request, session);
  if (standing === "allowed") return "allowed-once";
  calls.delete(request.callId);
  const outcome = await askRegardless(decide, request, session);
  if (outcome === "allowed-once" && request.reason?.startsWith("escalate sandbox to ")) calls.set(request.callId, "allowed");
  return outcome;
}

// A search of a folder must not show the lines of a file that may not be read.
async function withoutHiddenFiles(exec, next) {
  const result = await next();
  const matches = exec.name === "grep" && isWatching && result.value?.matches;
  if (!matches?.length || unlimited.has(rootOf(exec.agent?.session))) return result;
  const question = decisions.get(exec)?.effect === "ask" ? "denied" : "hidden";
  const { paths } = await ask(question, { ...exec, arguments: [...new Set(matches.map(({ path }) => path))] });
  if (!paths) throw new Error("The user's rules could not be applied to what was found.");
  const hidden = new Set(paths);
  return hidden.size ? { ...result, value: { matches: matches.filter(({ path }) => !hidden.has(path)) } } : result;
}

export const policyMethods = {
  watchCalls({ isOn }) {
    isWatching = isOn;
  },
};

export function applyPolicy(ctx) {
  context = ctx;
  ctx.on("tools/execute", withoutHiddenFiles);
  ctx.on("session/event", askAhead, { global: true });
  ctx.on("tools/result", ({ agent, callId }) => void standings.get(agent)?.delete(callId), { global: true });
  ctx.inject(["approval"], (inner) => wrap(inner, inner.approval, "decide", decideByRule));
}
