// Adds to each hunk of an edit's or a write's result the line at which it starts, which DSH leaves out,
// and says when nothing has changed.
import { wrap } from "./wrap.mjs";

function standsAt(lines, index, wanted) {
  return wanted.every((line, offset) => lines[index + offset] === line);
}

// Between two hunks both texts are the same, so a hunk lies equally far from the last one on both sides.
function numbered(hunks, before, after) {
  const oldLines = before.split("\n");
  const newLines = after.split("\n");
  let oldIndex = 0;
  let newIndex = 0;
  return hunks.map((hunk) => {
    const removed = hunk.oldText?.split("\n") ?? [];
    const added = after === "" ? [] : hunk.newText.split("\n");
    while (!(standsAt(oldLines, oldIndex, removed) && standsAt(newLines, newIndex, added))) {
      if (oldIndex >= oldLines.length) return hunk;
      oldIndex += 1;
      newIndex += 1;
    }
    const placed = { ...hunk, oldStart: oldIndex + 1, newStart: newIndex + 1 };
    oldIndex += removed.length;
    newIndex += added.length;
    return placed;
  });
}

function withLineNumbers(materialize, result) {
  const { before, after } = result.value ?? {};
  const hunks = result.meta?.diffs;
  if (!Array.isArray(hunks) || typeof before !== "string" || typeof after !== "string") return materialize(result);
  // DSH has no hunks either for a file that was too large to compare.
  const unchanged = before === after ? { unchanged: true } : {};
  return materialize({ ...result, meta: { ...result.meta, ...unchanged, diffs: numbered(hunks, before, after) } });
}

export function applyHunks(ctx) {
  wrap(ctx, ctx.tools, "materializeFinalResult", withLineNumbers);
}
