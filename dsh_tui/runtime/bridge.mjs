// Runs inside DSH and serves dsh-tui over an inherited socket pair, one JSON object per line.
// The socket has no path or port, so a command that the agent runs cannot reach it.
import net from "node:net";
import readline from "node:readline";

export const name = "dsh-tui-bridge";
export const inject = ["agents", "sandbox", "systemPrompt"];

const EXIT_GRACE_MS = 3000;
const SURFACE_SECTION_ORDER = 10100;

const socket = new net.Socket({ fd: Number(process.env.DSH_TUI_BRIDGE_FD) });
const send = (message) => socket.write(`${JSON.stringify(message)}\n`);

// The lifeline. The socket closes however our parent ends, and is followed by "close" on error.
socket.on("error", () => {});
socket.on("close", () => {
  process.kill(process.pid, "SIGTERM");
  setTimeout(() => process.kill(process.pid, "SIGKILL"), EXIT_GRACE_MS).unref();
});

// DSH holds a session's write lock until its handle is disposed, and its API drops the handle.
const handles = new Map();

function keepHandles(ctx) {
  const prototype = Object.getPrototypeOf(ctx.agents);
  for (const method of ["create", "resume"]) {
    const original = prototype[method];
    ctx.effect(() => {
      prototype[method] = async function (options) {
        const handle = await original.call(this, options);
        handles.set(handle.agent.id, handle);
        return handle;
      };
      return () => (prototype[method] = original);
    });
  }
  ctx.on("agent/disposed", ({ agent }) => handles.delete(agent.id), { global: true });
}

// DSH applies a plugin again when a service that it injects reloads, so state lives out here.
let context;
let surface = "";

const methods = {
  describeSurface({ text }) {
    surface = text;
  },
  async release({ sessionId }) {
    await handles.get(sessionId)?.dispose();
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

readline
  .createInterface({ input: socket })
  .on("error", () => {})
  .on("line", async (line) => {
    const { id, method, params } = JSON.parse(line);
    try {
      send({ id, value: await methods[method](params) });
    } catch (error) {
      send({ id, error: String(error) });
    }
  });

export function apply(ctx) {
  context = ctx;
  keepHandles(ctx);
  ctx.systemPrompt.section({
    name: "dsh-tui:surface",
    order: SURFACE_SECTION_ORDER,
    interpolate: false,
    text: () => surface,
  });
  send({ hello: true });
}
