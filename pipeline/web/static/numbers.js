// The numbers page: keeps its parts, its buttons and its address in step.

import { attemptQuery, closeAttempt, isOpen, isRunning, newAttemptQuery, openAttempt, watchAttempt } from "./numbers-attempt.js";
import { clearResults, nextSignal } from "./numbers-results.js";
import { isFree, restoreRound, round, roundQuery, rules, watchRound, whatIsMissing } from "./numbers-round.js";
import { action, byId, disable, followAddress, noteCompiling, post, remember } from "./site.js";

function update(isNewStep = false) {
  const running = isRunning() && "The clock is running: give your answer first.";
  const missing = whatIsMissing();
  const hasOtherRules = rules().some((name) => name !== "use_all");
  for (const id of ["entry", "deal"]) disable(byId(id), running);
  for (const id of ["solve", "play"]) disable(byId(id), running || missing);
  disable(byId("brute"), running || missing || (hasOtherRules && "Every calculation can be tried with no rule but Use all."));
  disable(byId("share"), missing);
  remember([...roundQuery(), ...attemptQuery()], { isNewStep });
}

function clear() {
  clearResults();
  closeAttempt();
  byId("shared").replaceChildren();
}

function restore(query) {
  clear();
  restoreRound(query);
  if (query.has("answer") && !whatIsMissing()) openAttempt(query);
  update();
}

function play(roundEntries) {
  const query = new URLSearchParams([...roundEntries, ...newAttemptQuery()]);
  remember(query, { isNewStep: true });
  restore(query);
  byId("attempt").scrollIntoView({ block: "nearest" });
}

byId("play").onclick = action(async () => {
  // A round that can't be scored is refused now, and not after its 30 seconds.
  if (isFree()) await post("/api/numbers/check", { ...round(), answer: null }, nextSignal());
  play(roundQuery());
}, byId("play-problem"));

byId("deal").onclick = action(async () => {
  const { tiles, target } = await post("/api/numbers/deal", { large: Number(byId("large").value) }, nextSignal());
  play(Object.entries({ tiles: tiles.join(" "), target }));
}, byId("play-problem"));

byId("share").onclick = async () => {
  const link = new URL(`?${new URLSearchParams(roundQuery())}`, location); // Without one's own answer.
  const isCopied = await navigator.clipboard?.writeText(link.href).then(() => true, () => false);
  byId("shared").textContent = `${isCopied ? "Copied" : "The link is"}: ${link}`;
};

watchRound((isNewStep) => {
  const dropsAnswer = isOpen();
  clear();
  update(isNewStep || dropsAnswer);
});
watchAttempt(update);
followAddress(restore);
noteCompiling();
