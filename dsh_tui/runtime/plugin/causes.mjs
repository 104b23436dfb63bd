// Puts back what DSH drops from its reports: why a model's server cannot be reached, and that a
// write changed a file's line endings.
import { AsyncLocalStorage } from "node:async_hooks";
import diagnostics from "node:diagnostics_channel";
import fs from "node:fs/promises";

import { wrap } from "./wrap.mjs";

const CERTIFICATE = /CERT|UNABLE_TO_VERIFY|UNABLE_TO_GET_ISSUER/;
const PAYMENT_REQUIRED = /^402\b/;
const LARGEST_COMPARED = 2 * 1024 * 1024;

const modelCall = new AsyncLocalStorage();

diagnostics.subscribe("undici:client:connectError", ({ error, connectParams }) => {
  const call = modelCall.getStore();
  if (call) call.refusal = { code: String(error.code), text: `${connectParams.host}: ${error.syscall === "connect" ? error.code : error.message || error.code}` };
});

// On a connection that is used again, only this tells whose failure it was.
diagnostics.subscribe("undici:request:create", ({ request }) => {
  const call = modelCall.getStore();
  if (!call) return;
  call.host = URL.parse(request.origin)?.host;
  // Node would give up after five minutes, whatever patience the provider is set up with.
  request.headersTimeout = request.bodyTimeout = 0;
});

// A server's error comes as its status and its whole JSON body.
function inWords(message) {
  const [, lead, body] = /^([^{]*)(\{.*\})\s*$/s.exec(message) ?? [];
  try {
    const { error, message: said = error?.message ?? error } = JSON.parse(body);
    return typeof said === "string" ? lead + said : message;
  } catch {
    return message;
  }
}

// DSH tries again only for the codes that it knows, and trying again cannot mend a certificate.
function explained(given, { refusal, host }) {
  const failure = { ...given, message: inWords(given.message) };
  if (refusal && CERTIFICATE.test(refusal.code)) {
    // What follows a semicolon is Node's advice on its own flags.
    return { ...failure, code: "CERTIFICATE", message: refusal.text.split("; ")[0] };
  }
  if (refusal) return { ...failure, message: `${failure.message} (${refusal.text})` };
  if (host && ["TRANSPORT", "TIMEOUT"].includes(failure.code) && !failure.message.includes(host)) {
    return { ...failure, message: `${failure.message.replace(/^pi-ai /, "")} (${host})` };
  }
  return PAYMENT_REQUIRED.test(failure.message) ? { ...failure, code: "QUOTA" } : failure;
}

async function* withCause(_, next) {
  const call = {};
  const chunks = next()[Symbol.asyncIterator]();
  try {
    // The connection is made on the way to the first chunk.
    let step = await modelCall.run(call, () => chunks.next());
    for (; !step.done; step = await chunks.next()) {
      const chunk = step.value;
      const failure = chunk.type === "finish" && chunk.reason.failure;
      yield failure ? { ...chunk, reason: { ...chunk.reason, failure: explained(failure, call) } } : chunk;
    }
  } finally {
    await chunks.return?.();
  }
}

async function smallFile(path) {
  try {
    const found = await fs.stat(path);
    return found.isFile() && found.size <= LARGEST_COMPARED ? await fs.readFile(path, "utf8") : null;
  } catch {
    // The write says what is wrong with the path.
    return null;
  }
}

// DSH compares the two texts with CRLF turned into LF.
async function writeKeepingEndings(write, target, content, ...rest) {
  const before = await smallFile(target.targetKey);
  const outcome = await write(target, content, ...rest);
  const isSameFile = before !== null && before.replaceAll("\r\n", "\n") === outcome.before;
  return isSameFile ? { ...outcome, before, after: content } : outcome;
}

export function applyCauses(ctx) {
  ctx.on("llm/stream", withCause, { global: true });
  wrap(ctx, ctx.fs, "writeText", writeKeepingEndings);
}
