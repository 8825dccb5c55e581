// The screen of one request or notice: read, choose, then send.

import { call, failure } from "./calls.js";
import { written } from "./comments.js";
import { desk } from "./desk.js";
import { button, fill, h, icon, sheet, write } from "./dom.js";
import { draftOf, save, typedWords } from "./drafts.js";
import { textField } from "./fields.js";
import { attachments } from "./files.js";
import { guardedButton, restartWait } from "./guard.js";
import { drawInput, response } from "./inputs.js";
import { closedWords } from "./leftover.js";
import { drawParts } from "./parts.js";
import { drawReview } from "./review.js";
import { drawContext, frame, linkTo, loader } from "./screen.js";
import { fateWords, isSent, noteEdit, send } from "./sending.js";
import { plain, runs } from "./text.js";
import { duration, tr } from "./words.js";

/** @import { Control } from "./inputs.js" */
/** @import { Row, Screen, ShownRequest } from "./shapes.js" */

/**
 * @param {Row} row
 * @returns {Screen}
 */
export function requestScreen(row) {
  const { id } = row;
  const { element, origin, title, tools, content, footer, tell } = frame();
  const draft = draftOf(id);
  const files = attachments(draft, edited);
  const sender = guardedButton(answer, pointOutLack);
  const fileList = h("div", "tools");
  const others = h("a", { className: "chip", href: "#/" });
  const loading = loader(id, draw);
  /** @type {ShownRequest | undefined} */
  let shown;
  /** @type {Control[]} */
  let controls = [];
  /** @type {HTMLFieldSetElement | undefined} */
  let decision;
  let remark = "";

  write(title, row.title);
  fill(tools, fileList, others);
  fill(content, h("p", "quiet", tr("Reading…")));
  fill(footer, sender.element);

  function edited() {
    remark = "";
    noteEdit(draft);
    save(draft);
    update();
  }

  /** @param {ShownRequest} next */
  function draw(next) {
    if (next.digest === shown?.digest) return;
    if (draft.digest && draft.digest !== next.digest) {
      draft.chosen = {};
      remark = tr("This request has changed. Read it again, and choose again.");
    }
    Object.assign(draft, { digest: next.digest, title: next.title });
    shown = next;
    const { view } = next;
    const inputs = view.deskOnly ? [] : (view.inputs ?? []);
    controls = inputs.map((input) =>
      input.type === "comments"
        ? drawReview(input, draft, edited, fileList, next.secondReview)
        : drawInput(input, draft, edited),
    );
    // A review can be very long, so its decision stays in sight.
    const pinned = inputs.some(({ type }) => type === "comments")
      ? controls.find(({ input }) => input.required)
      : undefined;
    decision = pinned && h("fieldset", {}, pinned.element);
    write(title, next.topic || next.title);
    fill(
      content,
      drawContext(next.context),
      plain(view.title) !== title.textContent && h("h2", { className: view.tone ?? "", dir: "auto" }, runs(view.title)),
      view.tone === "danger" &&
        next.type === "request" &&
        h("p", "prose danger", icon("warning"), tr("This may be hard to undo.")),
      drawParts(view.parts, undefined, view.parts?.some(({ type }) => type === "diff") ? fill(fileList) : undefined),
      view.deskOnly ? deskOnly(next) : controls.filter((one) => one !== pinned).map((one) => one.element),
      !view.deskOnly &&
        h("div", "last", view.takesFiles && files.element, view.cancel && button(view.cancel, askToCancel, "link")),
      next.session && h("a", { className: "link last", href: linkTo(next.session) }, tr("See or stop the agent")),
    );
    if (next.type === "notice") fill(footer, button(tr("Dismiss"), dismiss, "send"));
    else if (view.deskOnly) footer.remove();
    else fill(footer, decision, sender.element);
    restartWait();
  }

  function canSend() {
    return Boolean(shown) && desk.isCurrent && loading.isFresh && !isSent(draft);
  }

  function update() {
    loading.update();
    const isOpen = Boolean(desk.row(id));
    const { choice, lacking } = response(shown?.view.blank, controls);
    const label = choice ? tr("Send: {choice}", { choice: plain(choice.label) }) : tr("Send");
    const count = written(draft.comments).length;
    sender.set(count ? `${label} (${count})` : label, canSend() && !lacking && !files.isBusy, choice?.tone);
    for (const part of [content, decision]) if (part) part.disabled = isSent(draft);
    element.classList.toggle("closed", !isOpen);

    const left = isOpen && shown?.deadline ? Math.max(0, Math.round(shown.deadline - desk.now)) : undefined;
    const countdown = left !== undefined && (left < 120 ? tr("{count} s", { count: left }) : duration(left));
    write(origin, row.detail);
    const more = (desk.list?.counts.waiting ?? 0) - (isOpen && row.type === "request" ? 1 : 0);
    write(others, tr("{count} more", { count: more }));
    // The chip keeps its room, so that a new request cannot make the title wrap.
    others.style.visibility = more > 0 ? "" : "hidden";
    others.hidden = fileList.children.length > 0;

    const hasWords = Boolean(typedWords(draft));
    const problem = remark || loading.fault;
    const closed =
      !isOpen && (!draft.sent || draft.sent.fate === "missing") && !isSent(draft) && closedWords(id, hasWords);
    const timing = countdown && tr("The agent waits {time} longer.", { time: countdown });
    tell(
      closed
        ? [closed, "warning"]
        : problem
          ? [problem, "warning"]
          : (fateWords(draft) ?? (timing && [timing, "info"])),
      draft.savedAt > 0,
    );
  }

  function pointOutLack() {
    const { lacking } = response(shown?.view.blank, controls);
    if (!canSend() || !lacking) return;
    remark = lacking.lack ?? "";
    lacking.control.element.scrollIntoView({ block: "nearest" });
    update();
  }

  /** @param {object} fields */
  async function deliver(fields) {
    if (!canSend()) return;
    remark = "";
    try {
      await send("answer", draft, { digest: shown?.digest, ...fields });
      const hasArrived = draft.sent?.fate === "saved" || draft.sent?.fate === "delivered";
      if (hasArrived && location.hash === linkTo(id)) location.replace("#/");
    } catch (error) {
      remark = failure(error).words;
      update();
    }
  }

  function answer() {
    deliver({ status: "ok", value: response(shown?.view.blank, controls).value });
  }

  function askToCancel() {
    const label = shown?.view.cancel ?? "";
    const reason = textField(tr("Tell the agent why, if you like."), draft.texts.cancel ?? "", (text) => {
      draft.texts.cancel = text;
      edited();
    });
    const confirm = guardedButton(() => {
      dialog.close();
      deliver({ status: "cancelled", reason: reason.value.trim() || undefined, files: [] });
    });
    confirm.set(tr("Send: {choice}", { choice: label }), canSend());
    // A prompt that goes back to its terminal carries no words.
    const takesReason = label === tr("Cancel");
    const warning = h("p", "quiet", tr("Nothing that you wrote here is sent."));
    const heading = takesReason ? tr("Cancel without answering?") : tr("Answer in the terminal?");
    const dialog = sheet(
      heading,
      tr("Close"),
      Boolean(typedWords(draft)) && warning,
      takesReason && reason,
      confirm.element,
    );
  }

  async function dismiss() {
    try {
      await call("seen", { id });
      location.replace("#/");
    } catch (error) {
      remark = failure(error).words;
    }
  }

  return { element, update };
}

/**
 * The questions of a request that only the window can answer, with no way to type.
 * @param {ShownRequest} shown
 */
function deskOnly({ view }) {
  const questions = (view.inputs ?? [])
    .filter(({ note }) => note)
    .map(({ label }) => h("h2", { dir: "auto" }, runs(label)));
  return [...questions, h("p", "card kept prose", icon("lock"), view.deskOnly)];
}
