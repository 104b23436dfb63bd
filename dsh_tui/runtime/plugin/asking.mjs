// Requests to dsh-tui, which may be suspended, or stuck behind a terminal that has stopped reading.

const PING_AFTER_MS = 500;
const PATIENCE_MS = 3000;

export const owner = { request: undefined, isAway: false, held: undefined };

async function settlesWithin(promise, milliseconds) {
  let timer;
  const late = new Promise((resolve) => (timer = setTimeout(resolve, milliseconds, false)));
  return Promise.race([promise.then(() => true), late]).finally(() => clearTimeout(timer));
}

// For as long as the window shows signs of life. It gives nothing if the agent has to go on without it.
export async function answerOf(told) {
  while (!owner.isAway) {
    if (await settlesWithin(told, PING_AFTER_MS)) return told;
    // A background host is about to take over, and will answer.
    if (owner.held) continue;
    const pong = owner.request("ping", {});
    if (!(await settlesWithin(pong, PATIENCE_MS)) && !owner.held) {
      owner.isAway = true;
      pong.then(() => (owner.isAway = false));
    }
  }
}
