// Tells popup-mcp's plugin which session opencode's terminal shows, so that no reply goes to an agent that nobody sees.
// `popup-mcp install --prompts opencode` writes this file, and `popup-mcp uninstall` removes it.
import { createEffect, createRoot } from "solid-js";

const tui = async (api) => {
  // plugin.js runs on another thread. Send it the shown session's id when it asks, and on every change.
  const channel = new BroadcastChannel("popup-mcp");
  channel.unref?.();
  let shown = null;
  const tell = () => channel.postMessage({ shown });
  channel.onmessage = tell;
  const stopWatching = createRoot((dispose) => {
    createEffect(() => {
      const { name, params } = api.route.current;
      // Ignore other pages, such as a diff, because they only cover the session for a while.
      if (name === "home" || name === "session") shown = params?.sessionID ?? null;
      tell();
    });
    return dispose;
  });
  api.lifecycle.onDispose(() => {
    stopWatching();
    channel.postMessage({ shown: null });
    channel.close();
  });
};

export default { id: "popup-mcp", tui };
