// For `popup-mcp doctor`: loads the installed plugin, and gives it the test event from stdin. The last argument is
// the event's type: a permission prompt should reach a hook, and a list of to-dos should reach the link.
import { readFileSync, statSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [path, type] = process.argv.slice(2);
const { PopupMcp } = await import(pathToFileURL(path));
const client = { session: { get: async () => ({ data: { id: "doctor" } }) } };
const plugin = await PopupMcp({ client, directory: process.cwd(), worktree: process.cwd() });
const properties = { sessionID: "doctor", metadata: JSON.parse(readFileSync(0, "utf8")) };
await plugin.event({ event: { type, properties } });
const hasArrived = () => statSync(process.env.POPUP_MCP_HOOK_TRIAL, { throwIfNoEntry: false })?.size;
setInterval(() => hasArrived() && process.exit(), 50).unref();
