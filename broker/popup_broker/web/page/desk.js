// The desktop's list, kept current by long polls, and whether it can be trusted right now.

import { call, failure } from "./calls.js";
import { moment, tr } from "./words.js";

/** @import { Failure } from "./calls.js" */
/** @import { List, Row } from "./shapes.js" */

// A dead connection looks just like a quiet one. So a quiet poll is given up, for a call that must return at once.
const QUIET_MS = 10_000;
const PROMPT_MS = 5000;
const RETRY_MS = [250, 500, 1000, 2000];

export const desk = {
  /** @type {List | undefined} */
  list: undefined,
  /** @type {Failure | undefined} */
  trouble: undefined,
  isPaired: true,
  changes: new EventTarget(),

  // The clock is read too, because a laptop that sleeps tells the page nothing.
  get isCurrent() {
    return isFollowing && Date.now() - heardAt < QUIET_MS + PROMPT_MS;
  },
  get machine() {
    return this.list?.machine ?? localStorage.getItem("machine") ?? tr("The computer");
  },
  /** The desktop's time, in seconds. */
  get now() {
    return (this.list?.now ?? 0) + (Date.now() - heardAt) / 1000;
  },
  /** Why the page is not current. It is empty during the moment that a healthy connection takes to come back. */
  get troubleWords() {
    if (!this.trouble) return "";
    if (!this.trouble.isUncertain) return this.trouble.words;
    const values = { machine: this.machine, time: moment(heardAt || startedAt) };
    return navigator.onLine
      ? tr("{machine} cannot be reached since {time}. Trying again.", values)
      : tr("This phone is offline. {machine} was last reached at {time}.", values);
  },
  /**
   * While an agent has a request open, the list has only the request's row, which then stands in for the agent's.
   * @param {string} id
   * @returns {Row | undefined}
   */
  row(id) {
    const row = id ? this.list?.rows.find((one) => one.id === id) : undefined;
    const request = id && !row ? this.requestOf(id) : undefined;
    return request ? { ...request, id, type: "session", title: "", detail: "" } : row;
  },
  /** @param {string} session */
  requestOf(session) {
    return this.list?.rows.find((one) => one.type === "request" && one.session === session);
  },
};

const startedAt = Date.now();
let heardAt = 0;
let isFollowing = false;
let polling = new AbortController();

export function announce() {
  desk.changes.dispatchEvent(new Event("change"));
}

/** Drops the poll that is under way, and asks for the list afresh. Any list from now on is newer than this moment. */
export async function refresh() {
  polling.abort();
  polling = new AbortController();
  const { signal } = polling;
  let version;
  let failures = 0;
  while (!signal.aborted && desk.isPaired && !document.hidden) {
    const attempt = new AbortController();
    const stop = () => attempt.abort();
    // A slow network gets longer once it has failed.
    const timer = setTimeout(stop, version === undefined && !failures ? PROMPT_MS : QUIET_MS);
    signal.addEventListener("abort", stop);
    try {
      /** @type {List} */
      const list = await call("list", { version }, attempt.signal);
      if (signal.aborted) return;
      if (list.machine !== desk.list?.machine) localStorage.setItem("machine", list.machine);
      Object.assign(desk, { list, trouble: undefined });
      [version, failures, heardAt, isFollowing] = [list.version, 0, Date.now(), true];
      desk.changes.dispatchEvent(new Event("list"));
    } catch (error) {
      if (signal.aborted) return;
      // Only a call that should have returned at once shows that something is wrong.
      if (version === undefined) {
        desk.trouble = failure(error);
        desk.isPaired = desk.trouble.code !== "unknown-phone";
        isFollowing = false;
        announce();
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS[failures++] ?? RETRY_MS.at(-1)));
      }
      version = undefined;
    } finally {
      clearTimeout(timer);
      signal.removeEventListener("abort", stop);
    }
    announce();
  }
}

/** Stops trusting the list until the desktop has sent it again. */
export function doubt() {
  isFollowing = false;
  announce();
  refresh();
}

export function follow() {
  for (const name of ["pageshow", "online", "offline"]) addEventListener(name, doubt);
  for (const name of ["visibilitychange", "resume"]) document.addEventListener(name, doubt);
  setInterval(() => (isFollowing && !desk.isCurrent ? doubt() : announce()), 1000);
  refresh();
}
