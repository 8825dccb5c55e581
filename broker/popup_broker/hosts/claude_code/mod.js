// popup-mcp's mod for Claude Code. `popup-mcp install --prompts` writes it, and `popup-mcp uninstall` removes it.
// It reports the session's events to a `popup-mcp link` process, and carries out the user's replies and Stop commands.
// It does not hook `tool.call`, because Claude Code would then keep slow tools from moving to the background.

const HOOK = { command: ["popup-mcp", "hook", "claude-code"], environment: {} };

const ABORT_MILLISECONDS = 5000;

// Resolves to the handle of the link's process once all earlier events are written. Null while there is no link.
/** @type {Promise<import('claude-code').Child | null> | null} */
let link = null;
let isAttended = false;
let turnId = "";
let onTurnEnd = () => {};
// For each tool, the number of unfinished calls that needed permission. The user may have added a note to those calls.
/** @type {Map<string, number>} */
const prompted = new Map();

/** @typedef {import('claude-code').EngineInterface} Engine */

/** @param {import('claude-code').On} on */
export function register(on) {
  on("session.start", ($, e, next) => {
    isAttended = e.isInteractive;
    startLink($);
    tell($, "session.start", {});
    return next(e);
  });
  on("turn.start", ($, e, next) => {
    if (e.agentId === undefined) {
      turnId = e.turnId;
      startLink($);
      tell($, "turn.start", e);
    }
    return next(e);
  });
  on("turn.complete", ($, e, next) => {
    if (e.agentId === undefined) {
      turnId = "";
      prompted.clear();
      onTurnEnd();
      tell($, "turn.complete", e);
    }
    return next(e);
  });
  on("session.append", { door: ["response", "command"] }, ($, e, next) => {
    if (e.agentId === undefined) tell($, e.door, e.door === "response" ? { content: e.message.content } : {});
    return next(e);
  });
  on("session.state", ($, e, next) => {
    tell($, "session.state", e);
    return next(e);
  });
  on("session.stop", ($, e, next) => {
    tell($, "session.stop", e);
    return next(e);
  });
  on("session.end", ($, e, next) => {
    tell($, "SessionEnd", { session_id: e.sessionId });
    return next(e);
  });
  on("classic.SessionStart", async ($, e, next) => {
    // `popup-mcp doctor` sets this variable, to see that Claude Code loads the mod and lets it start a program.
    const trial = await $.env.get("POPUP_MCP_TRIAL_EVENT");
    if (trial) await $.process.run(HOOK.command, { env: HOOK.environment, stdin: trial });
    return passOn($, e, next);
  });
  on("classic.UserPromptSubmit", passOn);
  on("classic.Elicitation", passOn);
  on("classic.ElicitationResult", passOn);
  on("classic.TaskCreated", passOn);
  on("classic.TaskCompleted", passOn);
  on("classic.PreCompact", passOn);
  on("classic.PostCompact", passOn);
  on("classic.SubagentStop", passOn);
  on("classic.Stop", passOn);
  on("classic.StopFailure", passOn);
  on("classic.PermissionRequest", ($, e, next) => {
    prompted.set(e.tool_name, (prompted.get(e.tool_name) ?? 0) + 1);
    return passOn($, e, next);
  });
  on("classic.PostToolUse", endCall);
  on("classic.PostToolUseFailure", endCall);
}

/** @type {($: Engine, e: any, next: (e: any) => any) => any} */
function passOn($, e, next) {
  tell($, e.hook_event_name, e);
  return next(e);
}

/**
 * Reports the end of a tool call, and adds the note that the user typed when approving it to the call's result.
 * The regular hook cannot do this in time, because Claude Code does not wait for it.
 * @type {($: Engine, e: any, next: (e: any) => any) => Promise<any>}
 */
async function endCall($, e, next) {
  const event = { ...e, tool_response: { backgroundTaskId: e.tool_response?.backgroundTaskId } };
  tell($, e.hook_event_name, event);
  const prompts = prompted.get(e.tool_name);
  if (!prompts || !isAttended) return next(e);
  prompted.set(e.tool_name, prompts - 1);
  const stdin = JSON.stringify({ ...event, popupWantsNote: true });
  const said = await $.process.run(HOOK.command, { env: HOOK.environment, stdin }).catch(() => null);
  const result = await next(e);
  if (!said?.stdout) return result;
  const note = JSON.parse(said.stdout).hookSpecificOutput.additionalContext;
  return { ...result, additionalContext: [...(result.additionalContext ?? []), note] };
}

/**
 * Queues an event for the link. Claude Code never waits for it, and events keep their order.
 * @type {($: Engine, name: string, fields: object) => void}
 */
function tell($, name, fields) {
  if (!link) return;
  const facts = Promise.all([$.session.id(), $.session.root()]).catch(() => []);
  link = link.then(async (token) => {
    const [session_id, root] = await facts;
    const event = { session_id, ...fields, hook_event_name: name, popupRoot: root ?? "" };
    if (token) await $.process.send({ token, text: `${JSON.stringify({ event })}\n` }).catch(() => {});
    return token;
  });
}

/** @type {($: Engine) => void} */
function startLink($) {
  if (link || !isAttended) return;
  const argv = [HOOK.command[0] ?? "", "link", "claude-code", "--attached"];
  const opened = $.process.open({ argv, env: HOOK.environment }).then(
    ({ token }) => token,
    () => null,
  );
  link = opened;
  // If the link ends, as it does when popup-mcp is upgraded, the next turn starts another.
  void opened
    .then((token) => token && readOrders($, token))
    .catch(() => {})
    .finally(() => (link = null));
}

/** @type {($: Engine, token: import('claude-code').Child) => Promise<void>} */
async function readOrders($, token) {
  let unread = "";
  try {
    for (;;) {
      const piece = await $.process.read({ token });
      if ("exit" in piece) return;
      if (piece.stream !== "stdout" || !("text" in piece)) continue;
      const lines = (unread + piece.text).split("\n");
      unread = lines.pop() ?? "";
      for (const line of lines) void obey($, JSON.parse(line));
    }
  } finally {
    await $.process.close({ token });
  }
}

/** @type {($: Engine, order: {order: string, session: string, text?: string, tasks: string[]}) => Promise<void>} */
async function obey($, { order, session, text, tasks }) {
  try {
    if (session !== (await $.session.id())) return tell($, "obeyed", { order, isOtherSession: true });
    const result = text === undefined ? await stop($, tasks) : await $.prompt.submit({ text, asUser: true });
    tell($, "obeyed", { ...result, order });
  } catch (error) {
    tell($, "obeyed", { order, drop: error instanceof Error ? error.message : String(error) });
  }
}

/**
 * Ends the running turn, if there is one, and the given background tasks.
 * @type {($: Engine, tasks: string[]) => Promise<{ended: string[], survivors: number}>}
 */
async function stop($, tasks) {
  if (!turnId && tasks.length === 0) throw new Error("the turn has ended, or began before the mod was loaded");
  if (turnId) {
    const before = await commandsLeftByAborts($);
    // Wait for the turn's end too, because Claude Code stores the command's result after `abort` has returned.
    const turnEnd = new Promise((resolve) => {
      onTurnEnd = () => resolve(null);
    });
    await $.turn.abort({ turnId });
    await Promise.race([turnEnd, $.clock.sleep(ABORT_MILLISECONDS)]);
    tasks = [...tasks, ...(await commandsLeftByAborts($)).filter((task) => !before.includes(task))];
  }
  const results = await Promise.allSettled(tasks.map((task_id) => $.tool.call({ tool: "TaskStop", task_id })));
  const ended = tasks.filter((_, place) => results[place]?.status === "fulfilled" && !results[place].value.deny);
  return { ended, survivors: tasks.length - ended.length };
}

/**
 * Returns the task ids of the commands that an aborted turn moved to the background instead of ending them.
 * @type {($: Engine) => Promise<string[]>}
 */
async function commandsLeftByAborts($) {
  /** @type {any[]} */
  const results = (await $.session.messages()).flatMap((message) => message.toolUses.map((use) => use.result));
  return results.filter((result) => result?.backgroundedByTurnAbort).map((result) => result.backgroundTaskId);
}
