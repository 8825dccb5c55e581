// Lists opencode's sessions in the popup-mcp window, shows their prompts there, and carries the person's replies back.
// `popup-mcp install --prompts opencode` writes this file, and `popup-mcp uninstall` removes it.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

const HOOK = { command: ["popup-mcp", "hook", "opencode"], environment: {} };

const LINK_RETRY_MS = 10_000;
const MOST_SUBJECT_CHARACTERS = 400;

// opencode calls the plugin once for each project folder, and all of those calls share the state below.
const sessions = new Map(); // Session id → its `info`, its `project`, and the person's `lastMessage`.
const openPrompts = new Map(); // Request id → its `kind`, `sessionID`, and the `hook` that shows it.
const callArguments = new Map(); // Call id → its arguments, which opencode omits from MCP calls' events.
const endingTurns = new Map(); // Session id → the function to call once that session is idle.
const unconfirmed = new Map(); // Order id of a reply that opencode has not stored yet → its session's id.
let shown; // The last report from terminal.js. Its `id` names the session on screen, or is null if none is shown.
let link, channel;
let linkStartedAt = -Infinity;
let backlog = Promise.resolve();

// Run tasks one at a time, so that events reach the link in order. opencode never waits for a task or sees its error.
const inOrder = (task) => {
  backlog = backlog.then(task).catch(() => {});
};

const start = (words, detached = false) => {
  const env = { ...process.env, ...HOOK.environment };
  const child = spawn(HOOK.command[0], words, { env, stdio: ["pipe", "pipe", "ignore"], windowsHide: true, detached });
  child.on("error", () => {});
  child.stdin.on("error", () => {});
  return child;
};

const tellLink = (event) => {
  if (!link && Date.now() - linkStartedAt > LINK_RETRY_MS) {
    linkStartedAt = Date.now();
    // Detach the link, so that it can clean up after the terminal closes. On Windows, detaching would open a console.
    link = start(["link", "opencode", "--attached", "--pid", `${process.pid}`], process.platform !== "win32");
    for (const ending of ["error", "close"]) link.on(ending, () => (link = undefined));
    createInterface(link.stdout).on("line", (line) => obey(line).catch(() => {}));
    inOrder(tellShown);
  }
  link?.stdin.write(`${JSON.stringify({ event })}\n`);
};

const settle = (order, fate, reason, detail) => tellLink({ type: "popup.receipt", order, fate, reason, detail });
const wordsOf = (error) => `${error?.data?.message ?? error?.message ?? error?.name ?? error}`;

// Posts directly to opencode's server, because the plugin's typed client lacks methods for some endpoints.
const post = (session, url, body) =>
  session.project.client._client.post({ url, body, headers: { "Content-Type": "application/json" } });

const sessionOf = async (id, project) => {
  if (!sessions.has(id)) {
    const { data: info } = await project.client.session.get({ path: { id } });
    if (info && !sessions.has(id)) sessions.set(id, { info, project });
  }
  return sessions.get(id);
};

// Returns the top-level session: the session itself, or for a subagent its topmost ancestor.
const rootOf = async (id, project) => {
  const session = await sessionOf(id, project);
  return session?.info.parentID ? rootOf(session.info.parentID, project) : session;
};

const titleOf = ({ title }) => (/^New session - /.test(title) ? "" : title);
const describe = ({ info }) => ({ id: info.id, directory: info.directory, title: titleOf(info) });

const tellShown = async () => {
  const session = shown?.id && (await rootOf(shown.id, shown.project));
  if (session || (shown && link)) tellLink({ type: "popup.shown", session: session ? describe(session) : null });
};

// Sends a message with the same agent and model as the user's last one, or opencode would switch from Plan to Build.
const say = async (session, text, { agent, metadata } = {}) => {
  const { id } = session.info;
  const stored = session.lastMessage ? [] : (await session.project.client.session.messages({ path: { id } })).data;
  const last = session.lastMessage ?? stored.findLast(({ info }) => info.role === "user")?.info;
  const { variant = last?.variant, ...model } = last?.model ?? {};
  const parts = [{ type: "text", text, metadata }];
  const body = { parts, agent: agent ?? last?.agent, ...(last && { model, variant }) };
  return post(session, `/session/${id}/prompt_async`, body);
};

const sendReply = async (session, order, text) => {
  if (!shown?.id || (await rootOf(shown.id, shown.project)) !== session) return settle(order, "refused", "not-shown");
  unconfirmed.set(order, session.info.id);
  const { error } = await say(session, text, { metadata: { popupOrder: order } });
  if (error) throw error;
};

const stop = async (session, order) => {
  // Reject the session's open prompts first, because an abort would leave their dialogs in the terminal.
  for (const [id, { kind, sessionID }] of [...openPrompts]) {
    if ((await rootOf(sessionID, session.project)) !== session) continue;
    await post(session, `/${kind}/${id}/${kind === "permission" ? "reply" : "reject"}`, { reply: "reject" });
  }
  const { error } = await post(session, `/session/${session.info.id}/abort`, {});
  if (error) throw error;
  inOrder(() => settle(order, "done"));
};

const obey = async (line) => {
  const { order, action, session: id, text } = JSON.parse(line);
  try {
    await (action === "stop" ? stop : sendReply)(sessions.get(id), order, text);
  } catch (error) {
    unconfirmed.delete(order);
    settle(order, "refused", "host", wordsOf(error));
  }
};

// Resolves to the hook's reply, or to undefined if it has none.
const runHook = (event, prompt) =>
  new Promise((resolve) => {
    let output = "";
    prompt.hook = start(HOOK.command.slice(1));
    prompt.hook.on("error", () => resolve()).on("close", () => resolve(output));
    prompt.hook.stdout.setEncoding("utf8").on("data", (text) => (output += text));
    prompt.hook.stdin.end(JSON.stringify(event));
  }).then((output) => (output ? JSON.parse(output) : undefined));

const ask = async (event, session, root) => {
  const { id, sessionID, tool } = event.properties;
  const { directory, worktree } = session.project;
  const prompt = { kind: event.type.split(".")[0], sessionID };
  const about = { session: root.info.id, title: titleOf(root.info), directory, worktree };
  openPrompts.set(id, prompt);
  const popup = { ...about, arguments: callArguments.get(tool?.callID), takesNote: true };
  const reply = await runHook({ ...event, popup }, prompt);
  if (!reply || !openPrompts.has(id)) return;
  if (prompt.kind === "permission") {
    const { note, ...body } = reply;
    const { error } = await post(session, `/permission/${id}/reply`, body);
    return note && !error && say(session, note);
  }
  // If the answer ends the turn, wait until the session is idle, or the agent would never read the message.
  const mayWrite = reply.endsTurn && new Promise((resolve) => endingTurns.set(sessionID, resolve));
  const { error } = await post(session, `/question/${id}/reply`, { answers: reply.answers });
  if (error || !reply.message) return endingTurns.delete(sessionID);
  await mayWrite;
  return say(session, reply.message, { agent: reply.agent });
};

const closePrompt = (id) => {
  openPrompts.get(id)?.hook?.kill();
  openPrompts.delete(id);
};

// Returns the fields of a message part that the link needs, or undefined. Omits tool output and file content.
const essenceOf = ({ id, messageID, type, text, time, reason, tool, callID, state }) => {
  if (type === "text") return time?.end && text ? { id, messageID, type, text } : undefined;
  if (type !== "tool") return /^(step-|compaction)/.test(type) ? { messageID, type, reason } : undefined;
  if (state.status === "error") callArguments.delete(callID);
  if (state.status === "running" && state.metadata?.output) return undefined;
  const texts = Object.entries(state.input ?? {}).filter(([, value]) => typeof value === "string");
  const input = Object.fromEntries(texts.map(([name, value]) => [name, value.slice(0, MOST_SUBJECT_CHARACTERS)]));
  return { id, type, tool, state: { status: state.status, input } };
};

const handle = async (event, project) => {
  const { type, properties } = event;
  const { sessionID, info, part } = properties;
  if (/^session\.(created|updated|deleted)$/.test(type)) {
    sessions.set(info.id, Object.assign(sessions.get(info.id) ?? {}, { info, project }));
  }
  const session = sessionID && (await sessionOf(sessionID, project));
  const root = session && (await rootOf(sessionID, project));
  if (!root) return;
  // opencode calls the plugin anew when it reloads its configuration.
  session.project = project;
  const pass = (facts, as = type) =>
    tellLink({ type: as, properties: { sessionID, ...facts }, session: describe(root) });
  switch (type) {
    case "permission.asked":
    case "question.asked": {
      const { command, url } = properties.metadata ?? {};
      pass({ ...properties, metadata: { command, url } });
      return void ask(event, session, root).catch(() => {});
    }
    case "permission.replied":
    case "question.replied":
    case "question.rejected":
      closePrompt(properties.requestID);
      return pass({ requestID: properties.requestID });
    case "session.status":
      return pass({ ...properties, title: session.info.title });
    case "session.idle":
      for (const [id, prompt] of openPrompts) if (prompt.sessionID === sessionID) closePrompt(id);
      endingTurns.get(sessionID)?.();
      return endingTurns.delete(sessionID);
    case "session.error":
      for (const [order, id] of unconfirmed) {
        if (id === sessionID && unconfirmed.delete(order)) settle(order, "refused", "host", wordsOf(properties.error));
      }
      return pass({ error: { name: properties.error?.name, data: { message: wordsOf(properties.error) } } });
    case "message.updated":
      // Keep only the newest user message. opencode also updates older ones when it counts their file changes.
      if (info.role === "user" && !(info.time.created < session.lastMessage?.time.created)) session.lastMessage = info;
      return info.summary === true && pass({ messageID: info.id }, "popup.summary");
    case "message.part.updated":
      if (unconfirmed.delete(part.metadata?.popupOrder)) settle(part.metadata.popupOrder, "done");
      return essenceOf(part) && pass({ part: essenceOf(part) });
    case "session.updated":
    case "session.deleted":
      return link && pass({});
    case "todo.updated":
    case "popup.message":
      return pass(properties);
  }
};

export const PopupMcp = async (project) => {
  // `opencode run` has nobody to ask, and rejects its prompts by itself.
  if (process.argv.includes("run")) return {};

  // On this channel, terminal.js reports which session the terminal shows.
  channel ??= new BroadcastChannel("popup-mcp");
  channel.unref?.();
  channel.onmessage = ({ data }) => {
    shown = { id: data.shown, project };
    inOrder(tellShown);
  };
  channel.postMessage({});

  const take = (event) => {
    if (!event.type.endsWith(".delta")) inOrder(() => handle(event, project));
  };
  return {
    event: async ({ event }) => take(event),
    "chat.message": async ({ sessionID }, { parts }) => {
      const texts = parts.filter((part) => part.type === "text" && !part.synthetic).map((part) => part.text);
      if (texts.length) take({ type: "popup.message", properties: { sessionID, text: texts.join("\n") } });
    },
    "tool.execute.before": async ({ callID }, { args }) => void callArguments.set(callID, args),
    "tool.execute.after": async ({ callID }) => void callArguments.delete(callID),
  };
};
