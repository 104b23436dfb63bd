// A fast model sends hundreds of pieces a second, and DSH and the window pay for each. They are joined
// into one for each frame. A piece that follows a pause is not held.

const FRAME_MS = 80;
const TEXT_OF = { "text-delta": "text", "reasoning-delta": "text", "tool-call-delta": "argumentsDelta" };
const DUE = Symbol("due");

function continues(held, chunk) {
  const isSameCall = chunk.id === held.id && (chunk.name === undefined || chunk.name === held.name);
  return chunk.type === held.type && chunk.index === held.index && isSameCall;
}

async function* joined(chunks) {
  const source = chunks[Symbol.asyncIterator]();
  let held, coming, due, timer;
  let passed = -Infinity;

  function release() {
    const chunk = held;
    clearTimeout(timer);
    held = undefined;
    passed = performance.now();
    return chunk;
  }

  try {
    while (true) {
      coming ??= source.next();
      let next;
      try {
        next = await (held ? Promise.race([due, coming]) : coming);
      } catch (error) {
        coming = undefined;
        if (held) yield release();
        throw error;
      }
      if (next === DUE) {
        yield release();
        continue;
      }
      coming = undefined;
      const { done, value: chunk } = next;
      if (held && !done && continues(held, chunk)) {
        held[TEXT_OF[held.type]] += chunk[TEXT_OF[held.type]];
        continue;
      }
      if (held) yield release();
      if (done) return;
      const isPiece = chunk.type in TEXT_OF;
      const wait = passed + FRAME_MS - performance.now();
      if (isPiece && wait > 0) {
        held = { ...chunk };
        due = new Promise((resolve) => (timer = setTimeout(resolve, wait, DUE)));
      } else {
        // The first piece of a block is never held.
        passed = isPiece ? performance.now() : -Infinity;
        yield chunk;
      }
    }
  } finally {
    clearTimeout(timer);
    // A generator ends only once it has answered, which a silent provider may never let it do.
    if (coming) coming.then(() => source.return?.()).catch(() => {});
    else await source.return?.();
  }
}

export function applyJoining(ctx) {
  ctx.on("llm/stream", (_, next) => joined(next()), { global: true });
}
