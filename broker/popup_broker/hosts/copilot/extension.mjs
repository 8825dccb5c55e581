// Lists this Copilot CLI session in the popup-mcp window, shows its prompts there, and carries replies back.
// `popup-mcp install --prompts copilot` writes this file, and `popup-mcp uninstall` removes it.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { joinSession } from "@github/copilot-sdk/extension";

const HOOK = { command: ["popup-mcp", "hook", "copilot"], environment: {} };

const LINK_RETRY_MS = 10_000;
const PASSED_ON = [
  /^(abort|user\.message|assistant\.(message|turn_start|turn_retry)|tool\.execution_(start|complete))$/,
  /^((permission|elicitation)\.\w+|session\.(idle|error|title_changed|task_complete|compaction_\w+))$/,
];

// Passing a permission handler makes Copilot ask the user whether this extension may answer prompts. The handler
// decides nothing, so the terminal shows each prompt too. If the user declines, only our hooks follow the session.
const session = await joinSession({ onPermissionRequest: () => ({ kind: "no-result" }) });
const openPrompts = new Map(); // Request id → the hook that shows it.
let link;
let linkStartedAt = -Infinity;
let backlog = Promise.resolve();

// Run tasks one at a time, so that events reach the link in order even if a task must first query Copilot.
const inOrder = (task) => {
  backlog = backlog.then(task).catch(() => {});
};

const startLink = () => {
  linkStartedAt = Date.now();
  link = spawn(HOOK.command[0], ["link", "copilot", "--attached", "--pid", `${process.ppid}`], {
    env: { ...process.env, ...HOOK.environment },
    stdio: ["pipe", "pipe", "ignore"],
    windowsHide: true,
    // Detach the link, because `/new` ends this extension. On Windows, detaching would open a console.
    detached: process.platform !== "win32",
  });
  for (const ending of ["error", "close"]) link.on(ending, () => (link = undefined));
  link.stdin.on("error", () => {});
  createInterface(link.stdout).on("line", (line) => obey(JSON.parse(line)));
  tellLink({ type: "popup.joined", sessionId: session.sessionId, cwd: process.cwd() });
};

const tellLink = (event) => {
  if (!link && Date.now() - linkStartedAt > LINK_RETRY_MS) startLink();
  link?.stdin.write(`${JSON.stringify({ event })}\n`);
};

const runningTasks = async () => (await session.rpc.tasks.list()).tasks.filter(({ status }) => status === "running");

const stop = async () => {
  // With only background work left, Copilot can go idle without reporting the abort.
  inOrder(() => tellLink({ type: "abort" }));
  await session.abort();
  // A command that was detached on purpose, such as a server, is meant to outlive the turn.
  const tasks = await runningTasks().catch(() => []);
  const attached = tasks.filter(({ attachmentMode }) => attachmentMode !== "detached");
  const results = await Promise.all(attached.map(({ id }) => session.rpc.tasks.cancel({ id }).catch(() => ({}))));
  return results.filter(({ cancelled }) => cancelled).length < tasks.length ? "commands-live-on" : undefined;
};

// Whether the terminal now shows another session. After `/new`, this extension lives on for some seconds, and a message
// sent then would run unseen. The request is sent directly, because `joinSession` does not expose the SDK's client.
const isLeft = async () => {
  const front = await session.connection?.sendRequest("session.getForeground", {}).catch(() => {});
  return Boolean(front) && front.sessionId !== session.sessionId;
};

const obey = async ({ order, action, text }) => {
  const settle = (fate, reason, detail) => tellLink({ type: "popup.receipt", order, fate, reason, detail });
  try {
    if (action === "stop") settle("done", await stop());
    else if (await isLeft()) settle("refused", "not-shown");
    else await session.send({ prompt: text }).then(() => settle("done"));
  } catch (error) {
    settle("refused", "host", `${error?.message ?? error}`);
  }
};

const answerPermission = (requestId, result) =>
  session.rpc.permissions.handlePendingPermissionRequest({ requestId, result });

const followUp = ({ success }, message) => success && message && session.send({ prompt: message, mode: "immediate" });

const answerQuestion = async (requestId, { message, ...result }) =>
  followUp(await session.rpc.ui.handlePendingElicitation({ requestId, result }), message);

const answerPlan = async (requestId, { message, ...response }) =>
  followUp(await session.rpc.ui.handlePendingExitPlanMode({ requestId, response }), message);

const ask = (data, answer) => {
  const { requestId } = data;
  const hook = spawn(HOOK.command[0], HOOK.command.slice(1), {
    env: { ...process.env, ...HOOK.environment, POPUP_MCP_COPILOT_PID: `${process.ppid}` },
    stdio: ["pipe", "pipe", "ignore"],
    windowsHide: true,
  });
  let output = "";
  const passOn = async () => openPrompts.delete(requestId) && output && answer(requestId, JSON.parse(output));
  openPrompts.set(requestId, hook);
  hook.on("error", () => {}).on("close", () => passOn().catch(() => {}));
  hook.stdout.setEncoding("utf8").on("data", (text) => (output += text));
  const event = { type: "popup.asked", sessionId: session.sessionId, cwd: process.cwd(), data };
  hook.stdin.on("error", () => {}).end(JSON.stringify(event));
};

const closePrompt = (id) => {
  openPrompts.get(id)?.kill();
  openPrompts.delete(id);
};

const handle = async ({ type, agentId, data }) => {
  if (type === "permission.requested" && data.promptRequest && !data.resolvedByHook) ask(data, answerPermission);
  // Leave an MCP server's form (one with a source) to the terminal, because it may ask for a secret.
  if (type === "elicitation.requested" && data.requestedSchema && !data.elicitationSource) ask(data, answerQuestion);
  if (type === "exit_plan_mode.requested") ask(data, answerPlan);
  if (/^(permission|elicitation|exit_plan_mode)\.completed$/.test(type)) closePrompt(data.requestId);
  if (type === "session.idle" && !agentId) [...openPrompts.keys()].forEach(closePrompt);
  if (type === "session.todos_changed") {
    tellLink({ type: "popup.todos", data: await session.rpc.plan.readSqlTodos() });
  } else if (type === "assistant.idle" && !agentId && !data.aborted) {
    // Report background tasks now, because Copilot sends `session.idle` only after they have ended.
    const tasks = await runningTasks();
    const description = tasks[0]?.command ?? tasks[0]?.description;
    const hasSubagent = tasks.some((task) => !task.command);
    if (tasks.length) tellLink({ type: "popup.background", data: { description, hasSubagent } });
  } else if (PASSED_ON.some((pattern) => pattern.test(type))) {
    tellLink({ type, agentId, data: { ...data, result: undefined, toolRequests: undefined } });
  }
};

session.on((event) => inOrder(() => handle(event)));
startLink();
inOrder(async () => {
  const { name } = await session.rpc.name.get();
  if (name) tellLink({ type: "session.title_changed", data: { title: name } });
});
