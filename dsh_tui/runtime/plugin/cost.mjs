// Tells dsh-tui of every model call's tokens, and holds a call back while its session is over its budget.
import { answerOf, owner } from "./asking.mjs";
import { rootOf } from "./sessions.mjs";
import { placeOf } from "./steps.mjs";

let context;
let isCounting = false;
// By its signal, the session for which a side question is asked.
export const sideQuestions = new WeakMap();
// The root sessions that have no budget, and so need not wait for a window that is suspended.
const unlimited = new Set();
// By root session, the question that all of its agents wait for.
const questions = new Map();

function payerOf(session) {
  const { parentSession, createdAt } = (context.sessions.get(rootOf(session)) ?? session).header;
  return { ...placeOf(session), parent: parentSession ?? "", created: createdAt };
}

async function askPerson(payer, question, signal) {
  let goesOn = false;
  let typed = "";
  try {
    const agent = context.agents.get(payer.session);
    const { answers } = await context.get("userQuestions").ask({ agent, questions: [question], signal });
    goesOn = answers[0].selected[0] === question.options[0].label;
    typed = answers[0].custom ?? "";
  } catch {
    // It was dismissed, or the turn was stopped.
  }
  return owner.request("budgetAnswered", { payer, goesOn, typed });
}

// Why the call must not be made, if it must not.
async function refusalOf(payer, signal) {
  const { session } = payer;
  const asked = owner.request("beforeModelCall", { payer });
  let answer = await (unlimited.has(session) ? answerOf(asked) : asked);
  if (answer?.hasBudget === false) unlimited.add(session);
  else if (answer) unlimited.delete(session);
  if (answer?.question) {
    if (!questions.has(session)) {
      questions.set(session, askPerson(payer, answer.question, signal).finally(() => questions.delete(session)));
    }
    answer = await questions.get(session);
  }
  return answer?.reason;
}

async function* counted(call, next) {
  const session = isCounting && context.sessions.get(call.sessionId ?? sideQuestions.get(call.signal));
  if (!session) return yield* next();
  const payer = payerOf(session);
  const agent = session.header.origin === "subagent" ? "subagent" : "agent";
  const purpose = call.purpose ?? (call.sessionId ? agent : "side-question");
  const message = call.sessionId && !call.purpose && (await refusalOf(payer, call.signal));
  call.signal?.throwIfAborted();
  if (message) return yield { type: "finish", reason: { kind: "error", failure: { code: "BUDGET", message } } };
  let usage = null;
  let hasAnswered = false;
  const tell = () => owner.request("modelCalled", { payer, provider: call.provider, model: call.model, purpose, usage });
  try {
    for await (const chunk of next()) {
      if (chunk.type === "usage") usage = chunk.usage;
      if (chunk.type !== "finish") hasAnswered = true;
      else if (hasAnswered) {
        // A call that broke off has counts of zero, like one to a server that never reports any.
        if (chunk.reason.failure && !usage?.inputTokens && !usage?.outputTokens) usage = null;
        // Before whatever follows the call.
        hasAnswered = false;
        tell();
      }
      yield chunk;
    }
  } finally {
    if (hasAnswered) tell();
  }
}

export const costMethods = {
  countCalls({ isOn }) {
    isCounting = isOn;
  },
};

export function applyCost(ctx) {
  context = ctx;
  ctx.on("llm/stream", counted, { global: true });
}
