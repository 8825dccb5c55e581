// Signed calls to the desktop, as docs/phone-protocol.md describes them.

import { stored } from "./database.js";
import { newId } from "./dom.js";
import { language, tr } from "./words.js";

// A call that could not leave in this time is dropped, so that no consent goes out after a night in the background.
const MOST_DELAY_MS = 10_000;

// `popup-mcp tour` opens the page with this query. Its relay never comes back once it has gone.
export const isTour = location.search === "?tour";

/** @type {CryptoKeyPair} */
let keys;
let publicKey = "";
let ticket = "";

export class Failure extends Error {
  /**
   * @param {string} code the desktop's error, or `unreachable`
   * @param {string} [detail]
   */
  constructor(code, detail = "") {
    super(code);
    this.code = code;
    this.detail = detail;
  }

  /** Whether the call may have taken effect all the same. */
  get isUncertain() {
    return this.code === "unreachable" || this.code === "hub";
  }

  get words() {
    /** @type {Record<string, string>} */
    const known = {
      unreachable: isTour
        ? tr("The tour is over")
        : tr("The computer cannot be reached. Check that it is awake, and that this phone is on its network or VPN."),
      hub: tr("popup-mcp on the computer did not reply."),
      "unknown-phone": tr("This phone is not paired, or was removed at the desk."),
      host: tr("The computer expects another address than this one. Open the link that Add a phone shows."),
      "code-wrong": tr("That code is wrong. Check it against the one on the computer."),
      "code-used": tr("That code has been used. Choose Add a phone on the computer for a new one."),
      "code-expired": tr("That code has expired. Choose Add a phone on the computer for a new one."),
      declined: tr("This phone was declined at the computer."),
      gone: tr("This no longer waits for an answer."),
      stale: tr("This has changed since it was shown. Nothing was sent."),
      answered: tr("Another answer came first. Yours was not sent."),
      "desk-only": tr("This can be answered only at the desk."),
      "too-large": tr("It is too large."),
      rate: tr("Too many calls at once. Try again in a moment."),
      refused: this.detail,
    };
    const code = this.code === "origin" ? "host" : this.code;
    return known[code] ?? tr("The computer refused: {detail}", { detail: this.detail || code });
  }
}

/**
 * Any error as a `Failure`.
 * @param {unknown} error
 */
export function failure(error) {
  return error instanceof Failure ? error : new Failure("page", String(error));
}

/** Loads this phone's key, or makes one that cannot be exported. */
export function loadKey() {
  // Two tabs that start at once must end up with the same key.
  return navigator.locks.request("key", async () => {
    const found = await stored("readonly", (store) => store.get("key"));
    keys = found ?? (await crypto.subtle.generateKey({ name: "ECDSA", namedCurve: "P-256" }, false, ["sign"]));
    if (!found) await stored("readwrite", (store) => store.put(keys, "key"));
    publicKey = urlSafe(await crypto.subtle.exportKey("raw", keys.publicKey));
  });
}

/** @param {ArrayBuffer} bytes */
export function urlSafe(bytes) {
  return btoa(String.fromCharCode(...new Uint8Array(bytes)))
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replaceAll("=", "");
}

/**
 * @param {string} name
 * @param {object} fields
 * @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
export async function call(name, fields, signal = AbortSignal.timeout(60_000)) {
  const body = JSON.stringify({ ...fields, language });
  const began = Date.now();
  for (let tries = 0; ; tries++) {
    const headers = await signed(name, body);
    if (tries && Date.now() - began > MOST_DELAY_MS) throw new Failure("unreachable");
    let reply;
    let data;
    try {
      reply = await fetch(`/api/${name}`, { method: "POST", headers, body, signal });
      data = reply.status === 413 ? { error: "too-large" } : await reply.json();
    } catch {
      // A proxy's own error page is not JSON, and ends here too.
      throw new Failure("unreachable");
    }
    ticket = reply.headers.get("Popup-Ticket") || ticket;
    if (reply.ok) return data;
    if (data.error !== "ticket" || tries === 2)
      throw new Failure(data.error ?? "unreachable", data.words ?? data.detail);
  }
}

/**
 * @param {string} name
 * @param {string} body
 */
async function signed(name, body) {
  const [used, nonce] = [ticket, newId()];
  const text = new TextEncoder().encode(["popup-mcp 1", location.origin, name, used, nonce, body].join("\n"));
  return {
    "Content-Type": "application/json",
    "Popup-Key": publicKey,
    "Popup-Ticket": used,
    "Popup-Nonce": nonce,
    "Popup-Signature": urlSafe(await crypto.subtle.sign({ name: "ECDSA", hash: "SHA-256" }, keys.privateKey, text)),
  };
}
