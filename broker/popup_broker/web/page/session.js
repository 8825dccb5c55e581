// The screen of one agent: its last turn, its changes, a reply, and Stop.

import { call, failure } from "./calls.js";
import { commenting, written } from "./comments.js";
import { desk } from "./desk.js";
import { counts, fileCount } from "./diff.js";
import { button, fill, h, icon, newId, sheet, write } from "./dom.js";
import { discard, draftOf, drafts, quoted, save, typedWords } from "./drafts.js";
import { textField } from "./fields.js";
import { attachments } from "./files.js";
import { guardedButton, restartWait } from "./guard.js";
import { drawParts } from "./parts.js";
import { drawContext, frame, linkTo, loader } from "./screen.js";
import { FATE_SHOWN_MS, fateWords, isSent, isUnderWay, noteEdit, send } from "./sending.js";
import { dotted, duration, tr } from "./words.js";

/** @import { Diff, Draft, Row, Screen, ShownSession } from "./shapes.js" */

/**
 * @param {Row} row
 * @param {boolean} showsChanges
 * @returns {Screen}
 */
export function sessionScreen(row, showsChanges) {
  const { id } = row;
  const { element, back, origin, title, tools, content, footer, tell } = frame();
  const draft = draftOf(id);
  const files = attachments(draft, edited);
  const sender = guardedButton(reply);
  const field = textField(tr("Reply"), draft.texts.reply ?? "", (text) => {
    draft.texts.reply = text;
    edited();
  });
  const quickReplies = h("div", "chips");
  const composer = h("fieldset", "choices", !showsChanges && quickReplies, field);
  const activity = h("p", "prose quiet");
  const turn = h("div", "stack");
  const askedFor = h("span", "quiet");
  const askedWords = h("span", "words", h("span", "title", tr("Answer its request")), askedFor);
  const toRequest = h("a", "card onward", askedWords, icon("forward"));
  const stopper = button(tr("Stop"), askToStop);
  const loading = loader(id, draw);
  /** @type {ShownSession | undefined} */
  let shown;
  let remark = "";
  let stopId = "";
  /** @type {unknown} */
  let stoppedTurn;
  // The replies that have left the field. Each has a draft of its own until the agent has it.
  const outgoing = [...drafts.values()].filter((one) => one.id.startsWith(`${id} `));
  const outbox = h("div", "choices");

  fill(footer, composer, sender.element);
  if (showsChanges) {
    Object.assign(back, { href: linkTo(id), className: "round" });
    fill(content, h("p", "quiet", tr("Reading…")));
    loadChanges();
  } else {
    fill(tools, stopper);
    fill(content, turn, toRequest, activity, outbox, files.element);
  }

  function edited() {
    [remark, stopId] = ["", ""];
    noteEdit(draft);
    draft.title = title.textContent;
    save(draft);
    update();
  }

  /** @param {string[]} paragraphs */
  function addToReply(paragraphs, separator = "\n\n") {
    field.value = [field.value.trimEnd(), ...paragraphs].filter(Boolean).join(separator);
    field.dispatchEvent(new Event("input"));
  }

  /** @param {ShownSession} next */
  function draw(next) {
    const looks = (/** @type {ShownSession | undefined} */ one) =>
      JSON.stringify([one?.context, one?.parts, one?.error, one?.changes]);
    const isSame = shown && looks(shown) === looks(next);
    if (!shown)
      fill(
        quickReplies,
        next.quickReplies.map((words) => button(words, () => addToReply([words], " "))),
      );
    shown = next;
    // A turn that could not be marked stays unread, which is harmless.
    if (next.unread) call("seen", { id }).catch(() => {});
    if (showsChanges || isSame) return;
    restartWait();
    const { changes } = next;
    const size = changes && h("span", "quiet", `${fileCount(changes.files)} · `, counts(changes));
    const words = h("span", "words", h("span", "title", tr("Review the changes")), size);
    fill(
      turn,
      drawContext(next.context),
      next.error && h("p", "prose danger", icon("warning"), next.error),
      drawParts(next.parts),
      Boolean(changes?.files) &&
        h("a", { className: "card onward", href: `${linkTo(id)}/changes` }, words, icon("forward")),
    );
  }

  /** Returns whether the comments still fit the changes. Those that do not are moved into the reply. */
  async function loadChanges() {
    try {
      /** @type {{ digest: string, part: Diff, warning: string }} */
      const { digest, part, warning } = await call("changes", { id });
      const strays = digest === draft.digest || isSent(draft) ? [] : quoted(draft.comments.splice(0));
      if (!isSent(draft)) draft.digest = digest;
      if (strays.length) {
        addToReply(strays);
        remark = tr("The files have changed since you commented, so your comments are now in the reply.");
      }
      if (showsChanges) {
        const parts = drawParts([part], commenting(draft.comments, edited), fill(tools));
        const hint = h("p", "quiet", tr("Tap a line to comment on it."));
        fill(content, h("div", "reviewed", warning && h("p", "quiet warning", warning), hint, parts));
      }
      return !strays.length;
    } catch (error) {
      remark = failure(error).words;
      if (showsChanges && !content.querySelector(".reviewed"))
        fill(content, button(tr("Try again"), loadChanges, "link"));
      return false;
    } finally {
      update();
    }
  }

  /** @param {boolean} [isRetry] */
  async function reply(isRetry) {
    const comments = written(draft.comments);
    [remark, stopId] = ["", ""];
    try {
      await send("reply", draft, { text: field.value, comments, changes: comments.length ? draft.digest : undefined });
      if (showsChanges && element.isConnected) location.replace(linkTo(id));
    } catch (error) {
      const refusal = failure(error);
      if (refusal.code !== "stale" || isRetry) remark = refusal.words;
      else if (await loadChanges()) await reply(true);
      update();
    }
  }

  function askToStop() {
    const fields = { own: newId(), id, turn: shown?.turn };
    const confirm = guardedButton(async () => {
      dialog.close();
      [remark, stopId, stoppedTurn] = ["", fields.own, fields.turn];
      await call("stop", fields, AbortSignal.timeout(15_000)).catch((error) => {
        remark = failure(error).words;
      });
      update();
    });
    confirm.set(tr("Send: {choice}", { choice: tr("Stop") }), desk.isCurrent, "danger");
    const dialog = sheet(tr("Stop this turn?"), tr("Close"), h("p", "quiet", title.textContent), confirm.element);
  }

  /** @returns {[string, string] | undefined} */
  function stopWords() {
    const { fate, words } = desk.list?.sent[stopId] ?? {};
    if (!fate) return undefined;
    if (fate === "undelivered") return [words || tr("The agent did not get it."), "danger"];
    return fate === "delivered" ? [`${tr("The turn was stopped.")} ${words}`, "success"] : [tr("Stopping…"), "info"];
  }

  /** Empties the field once the desktop has a reply, and puts a refused one back. */
  function followReplies() {
    const { sent } = draft;
    if (sent && !sent.isOutdated && !isUnderWay(draft) && ["saved", "queued", "delivered"].includes(sent.fate)) {
      outgoing.push({ ...draft, id: `${id} ${sent.own}` });
      save(outgoing[outgoing.length - 1]);
      refill({ texts: {}, comments: [], files: [], sent: undefined });
    }
    const refused = outgoing.find((one) => one.sent?.fate === "undelivered" && drafts.has(one.id));
    if (refused && !typedWords(draft) && !draft.files.length && !showsChanges) {
      refill({ ...refused, id });
      outgoing.splice(outgoing.indexOf(refused), 1);
      discard({ ...refused, files: [] });
    }
    const waiting = outgoing.filter(isSent).map(typedWords);
    if (outbox.textContent !== waiting.join(""))
      fill(
        outbox,
        waiting.map((words) => h("p", "card kept quiet", words)),
      );
  }

  /** @param {Partial<Draft>} fields */
  function refill(fields) {
    save(Object.assign(draft, fields));
    field.value = draft.texts.reply ?? "";
    field.removeAttribute("style");
    files.draw();
  }

  function update() {
    loading.update();
    const now = desk.row(id);
    const request = desk.requestOf(id);
    const { title: name, host, project, machine, state, since, detail } = now ?? shown ?? row;
    const standing = now ? [stateWords(state), duration(desk.now - since)] : [];
    write(title, name || (shown?.title ?? ""));
    write(origin, dotted(host, project, machine, ...standing));
    toRequest.hidden = !request;
    if (request) {
      toRequest.href = linkTo(request.id);
      write(askedFor, request.title);
    }
    const doing = now && (state === "working" || state === "waiting") ? detail : "";
    if (activity.textContent !== doing)
      fill(activity, doing && [icon(state === "working" ? "working" : "terminal"), doing]);

    // A queued reply can begin the next turn at once, and "stopped" would then seem to be about that turn.
    if ((request || doing) && shown?.turn !== stoppedTurn) stopId = "";
    followReplies();
    composer.disabled = content.disabled = isSent(draft);
    const count = written(draft.comments).length;
    const counted = count === 1 ? tr("1 comment") : count > 1 && tr("{count} comments", { count });
    const hasMessage = Boolean(field.value.trim() || count || draft.files.length);
    const isLive = desk.isCurrent && Boolean(now);
    sender.set(
      dotted(tr("Send"), counted),
      isLive && !request && Boolean(shown?.canReply) && hasMessage && !isSent(draft) && !files.isBusy,
    );
    files.element.hidden = !shown?.canReply;
    footer.hidden = !shown?.canReply && !hasMessage;
    stopper.style.visibility = isLive && shown?.canStop ? "" : "hidden";

    const absence = request
      ? hasMessage && tr("Answer its request first.")
      : !now && tr("This agent has left the list.");
    const last = outgoing.at(-1);
    const isNews = last && (isSent(last) || Date.now() - last.savedAt < FATE_SHOWN_MS);
    const fate = fateWords(draft) ?? (isNews ? fateWords(last) : undefined);
    const problem = remark || loading.fault;
    const hindrance = absence || (shown && !shown.canReply && shown.whyNot);
    tell(problem ? [problem, "warning"] : (stopWords() ?? fate ?? (hindrance && [hindrance, "info"])), hasMessage);
  }

  return { element, update };
}

/** @param {string} state */
function stateWords(state) {
  /** @type {Record<string, string>} */
  const words = {
    waiting: tr("Needs you"),
    working: tr("Working"),
    finished: tr("Finished"),
    failed: tr("Failed"),
    stopped: tr("Stopped"),
    ended: tr("Ended"),
  };
  return words[state];
}
