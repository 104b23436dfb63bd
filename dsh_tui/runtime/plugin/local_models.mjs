// What a small model on a slow server needs, and DSH's settings cannot give it.
import { wrap } from "./wrap.mjs";

const SMALL_CONTEXT = 32768;

// pi-ai keeps 4,096 tokens of the context unused, and cuts a reply to one token once the rest is full.
// Without a size it leaves the limit to the server, which names an overflow.
function withoutReserve(stream, options, snapshot) {
  const streamSimple = (model, ...rest) => {
    const isSmall = model.contextWindow <= SMALL_CONTEXT && model.maxTokens <= model.contextWindow / 2;
    return snapshot.models.streamSimple(isSmall ? { ...model, contextWindow: 0 } : model, ...rest);
  };
  const models = new Proxy(snapshot.models, {
    get: (real, name) => (name === "streamSimple" ? streamSimple : real[name].bind(real)),
  });
  return stream(options, { ...snapshot, models });
}

export function applyLocalModels(ctx) {
  let wrapped;
  async function* afterWrapping(_, next) {
    await (wrapped ??= ctx.loader
      .import("@deepseek-ai/dsh-llm-pi-ai")
      .then(({ PiAiAdapter }) => wrap(ctx, Object.create(PiAiAdapter.prototype), "streamWithSnapshot", withoutReserve)));
    yield* next();
  }
  ctx.on("llm/stream", afterWrapping, { global: true });
}
