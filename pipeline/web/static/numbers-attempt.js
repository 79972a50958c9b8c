// An attempt at the round against the clock, and its verdict.

import { pretty, working } from "./numbers-results.js";
import { round } from "./numbers-round.js";
import { action, byId, counted, disable, element, latestOnly, post } from "./site.js";

const [form, answer] = [byId("attempt"), byId("answer")];
const nextSignal = latestOnly();
/** When the time is up, as `Date.now` counts, so that it outlasts a reload. After the verdict it is 0. */
let ends = 0;
let ticking, changed;

const secondsLeft = () => Math.max(0, ends - Date.now()) / 1000;
export const isOpen = () => !form.hidden;
export const isRunning = () => secondsLeft() > 0;

/** Calls `onChange` when the answer changes, and when the clock stops. */
export function watchAttempt(onChange) {
  changed = onChange;
}

// In the address

export const attemptQuery = () => (isOpen() ? [["answer", answer.value], ...(ends ? [["ends", ends]] : [])] : []);
export const newAttemptQuery = () => [["answer", ""], ["ends", Date.now() + 1000 * byId("clock").max]];

export function closeAttempt() {
  nextSignal();
  clearInterval(ticking);
  ends = 0;
  form.hidden = true;
  for (const id of ["verdict", "play-problem"]) byId(id).replaceChildren();
}

export function openAttempt(query) {
  const { tiles, target } = round();
  byId("question").textContent = `Make ${target} from ${tiles.join(", ")}.`;
  ends = Number(query.get("ends")) || 0;
  Object.assign(answer, { value: query.get("answer"), readOnly: false });
  disable(byId("send"), "");
  form.hidden = false;
  byId("time").hidden = !ends;
  ticking = setInterval(tick, 100);
  tick();
  answer.focus();
}

// Playing

function tick() {
  const left = secondsLeft();
  byId("clock").value = left;
  byId("seconds").textContent = `${Math.ceil(left)} s`;
  if (left) return;
  clearInterval(ticking);
  if (!answer.readOnly) form.requestSubmit(); // Otherwise it is on its way.
  changed();
}

function showVerdict(words, { score, steps }) {
  const note = element("p", `note ${score ? "good" : "bad"}`, `${words} You score ${counted(score, "point")}.`);
  byId("verdict").replaceChildren(note, working(steps));
  note.scrollIntoView({ block: "nearest" });
}

// The field keeps the focus throughout, so that keys typed too late press no button.
form.onsubmit = action(async () => {
  const signal = nextSignal();
  const late = ends && !isRunning() ? "Time is up. " : "";
  answer.readOnly = true;
  const verdict = await post("/api/numbers/score", { ...round(), answer: answer.value }, signal).catch((error) => {
    if (signal.aborted) throw error;
    answer.readOnly = !isRunning();
    throw new Error(`${error.message} Your answer isn't scored: press Answer to send it again.`);
  });
  clearInterval(ticking);
  ends = 0;
  byId("time").hidden = true;
  disable(byId("send"), "This answer has been scored.");
  changed();
  showVerdict(late + pretty(verdict.words), verdict);
}, byId("play-problem"));

answer.oninput = () => changed();
// In a read-only field, a space would scroll the verdict away.
answer.onkeydown = (event) => {
  if (answer.readOnly && event.key === " ") event.preventDefault();
};
answer.onpaste = (event) => {
  // The field has one line, so steps on several would run together.
  const lines = event.clipboardData.getData("text").trim().split(/[,;]?\s*\n/);
  if (answer.readOnly || lines.length < 2 || !lines.every((line) => line.includes("="))) return;
  event.preventDefault();
  answer.setRangeText(lines.join(", "), answer.selectionStart, answer.selectionEnd, "end");
  changed();
};
