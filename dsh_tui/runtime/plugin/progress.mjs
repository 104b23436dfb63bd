// Work that takes long: moving a command to the background, and how far a compaction's summary is.
import { wrap } from "./wrap.mjs";

// By job id, for as long as a call waits for the job.
const waits = new Map();
// By session id, the characters of the summary so far.
const summaries = new Map();

// The shell tool leaves a command running as a job when its wait ends before the command does.
async function waitUntilMoved(wait, id, timeoutMs, caller, signal) {
  if (!signal) return wait(id, timeoutMs, caller);
  const moved = new AbortController();
  waits.set(id, moved);
  try {
    return await wait(id, timeoutMs, caller, AbortSignal.any([signal, moved.signal]));
  } catch (error) {
    if (signal.aborted || !moved.signal.aborted) throw error;
    return await wait(id, 1, caller, signal);
  } finally {
    waits.delete(id);
  }
}

async function* counted({ sessionId }, chunks) {
  try {
    for await (const chunk of chunks) {
      summaries.set(sessionId, (summaries.get(sessionId) ?? 0) + (chunk.text?.length ?? 0));
      yield chunk;
    }
  } finally {
    summaries.delete(sessionId);
  }
}

export const progressMethods = {
  moveToBackground({ jobId }) {
    waits.get(jobId)?.abort();
  },
  summaryLength: ({ sessionId }) => summaries.get(sessionId) ?? 0,
};

export function applyProgress(ctx) {
  wrap(ctx, ctx.jobs, "wait", waitUntilMoved);
  ctx.on("llm/stream", (call, next) => (call.purpose === "compaction" ? counted(call, next()) : next()), { global: true });
}
