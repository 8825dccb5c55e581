// The page's start, and which screen the address shows.

import { isTour, loadKey } from "./calls.js";
import { desk, follow, refresh } from "./desk.js";
import { fill, h } from "./dom.js";
import { loadDrafts } from "./drafts.js";
import { restartWait } from "./guard.js";
import { leftoverScreen } from "./leftover.js";
import { listScreen } from "./list.js";
import { pair, welcome } from "./pairing.js";
import { requestScreen } from "./request.js";
import { settle } from "./sending.js";
import { sessionScreen } from "./session.js";
import { loadWords, tr } from "./words.js";

/** @import { Screen } from "./shapes.js" */

const DOUBLE_TAP_MS = 400;

const main = h("main");
/** @type {Screen} */
let list;
/** @type {Screen | undefined} */
let screen;
// The address that is on screen, and whether its row was listed when it was opened.
let shown = { hash: "", isListed: false };
let isPairing = false;
let wasCurrent = false;

function update() {
  const code = /^#pair=(.+)/.exec(location.hash)?.[1];
  if (code || (!desk.isPaired && !isPairing)) startPairing(code);
  if (isPairing) return;
  if (isTour && desk.trouble?.isUncertain) {
    const advice = tr("You can close this tab. To use your own phone, install popup-mcp and open Settings → Phone.");
    if (main.isConnected) welcome(tr("The tour is over"), h("p", "quiet", advice));
    return;
  }
  if (!main.isConnected) fill(document.body, list.element, main);
  const [, encoded = "", part] = location.hash.split("/");
  // Unlike `decodeURIComponent`, this takes a damaged address too.
  const id = new URLSearchParams(`id=${encoded}`).get("id") ?? "";
  const row = desk.row(id);
  if ((location.hash || "#/") !== shown.hash || (row && !shown.isListed)) {
    const isFirst = !shown.hash;
    shown = { hash: location.hash || "#/", isListed: Boolean(row) };
    if (row) screen = row.type === "session" ? sessionScreen(row, part === "changes") : requestScreen(row);
    else screen = id ? leftoverScreen(id) : undefined;
    for (const dialog of document.querySelectorAll("dialog")) dialog.close();
    fill(main, screen?.element ?? h("p", "empty", tr("Choose something in the list.")));
    document.body.classList.toggle("reading", Boolean(screen));
    if (!isFirst) arrive((screen ?? list).element);
  }
  if (desk.isCurrent !== wasCurrent) restartWait();
  wasCurrent = desk.isCurrent;
  list.update();
  screen?.update();
}

/** @param {HTMLElement} element */
function arrive(element) {
  element.classList.add("arriving");
  setTimeout(() => element.classList.remove("arriving"), DOUBLE_TAP_MS);
  element.querySelector("h1")?.focus();
}

/** @param {string | undefined} code */
function startPairing(code) {
  // The code leaves the address, so that neither the browser's history nor a Home Screen icon keeps it.
  if (code) history.replaceState(null, "", "/");
  [isPairing, desk.isPaired] = [true, false];
  pair(code ?? "", localStorage.getItem("machine") ? (desk.trouble?.words ?? "") : "", () => {
    [isPairing, desk.isPaired, desk.trouble] = [false, true, undefined];
    list = listScreen();
    update();
    refresh();
  });
}

/** Keeps a copy of the page, with which the worker opens it when the desktop cannot be reached. */
async function install() {
  await navigator.serviceWorker.register("/worker.js");
  const loaded = performance.getEntriesByType("resource").map(({ name }) => name);
  const files = new Set(loaded.filter((name) => /\.(js|css|json|woff2)$/.test(name)));
  await (await caches.open("page")).addAll(["/", ...files]);
}

async function start() {
  await loadWords();
  if (!isSecureContext) {
    welcome(
      tr("This address is not secure"),
      h("p", "quiet", tr("The page needs HTTPS. Open the link that Add a phone shows.")),
    );
    return;
  }
  try {
    loadDrafts();
    await loadKey();
  } catch (error) {
    const advice = tr(
      "This browser does not let the page keep its key. Leave private browsing, or allow the site to store data.",
    );
    welcome(tr("Pair this phone"), h("p", "warning", advice), h("p", "quiet", String(error)));
    return;
  }
  list = listScreen();
  desk.changes.addEventListener("list", settle);
  desk.changes.addEventListener("change", update);
  addEventListener("hashchange", update);
  update();
  follow();
  // The page works without a worker, which browsers refuse under a certificate that they do not trust.
  install().catch(() => {});
}

start();
