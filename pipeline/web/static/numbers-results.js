// What the solvers find for the round: its solutions, or its every calculation.

import { round, rules } from "./numbers-round.js";
import { NO_SERVER, action, byId, counted, element, latestOnly, parse, post, received, say, send } from "./site.js";

const PANELS = ["solutions", "calculations"];
const LISTS = ["closer", "first", "further"];
const FURTHER_SHOWN = 10;

/** For the requests that a change of the round makes pointless. */
export const nextSignal = latestOnly();

export const pretty = (text) => text.replaceAll("*", "×").replaceAll(" / ", " ÷ ").replaceAll(" - ", " − ");
export const working = (steps) => element("ol", "steps", ...steps.map((step) => element("li", "", pretty(step))));

export function clearResults() {
  nextSignal();
  for (const id of PANELS) byId(id).hidden = true;
  byId("problem").replaceChildren();
}

function reveal(id) {
  for (const other of PANELS) byId(other).hidden = other !== id;
  byId(id).focus({ preventScroll: true });
  byId(id).scrollIntoView({ block: "nearest" });
}

// Solutions

byId("solve").onclick = action(async () => {
  // Negative steps make nothing that zero doesn't, so the solver has no such rule.
  const names = rules().map((name) => (name === "negatives" ? "zero" : name));
  const answer = await post("/api/numbers/solve", round(names), nextSignal());
  const more = answer.solutions > answer.best.length ? ` These are the best ${answer.best.length}.` : "";
  const lead = answer.distance
    ? `${answer.target} can't be made. The closest is ${answer.closest}, ${answer.distance} away.`
    : `${answer.target} has ${counted(answer.solutions, "solution")}.${more}`;
  const best = answer.best.map((each) =>
    element("details", "", element("summary", "", `${pretty(each.expression)} = ${answer.closest}`), working(each.steps)),
  );
  best[0].open = true;
  byId("solutions").replaceChildren(element("p", "lead", lead), ...best);
  reveal("solutions");
});

// Every calculation

async function* jsonLines(response, signal) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", piece; !(piece = await received(reader.read(), signal)).done; ) {
    const lines = (rest + piece.value).split("\n");
    rest = lines.pop();
    yield* lines.map(parse);
  }
}

function calculation({ candidate, expression, value, distance }) {
  const text = `${pretty(expression)} = ${value}${distance ? ` (${distance} away)` : ""}`;
  return element("li", "", element("span", "", `#${candidate.toLocaleString("en")}`), element("span", "", text));
}

function showStep(step) {
  Object.assign(byId("progress"), { max: step.size, value: step.candidates });
  for (const id of LISTS) byId(id).append(...step[id].map(calculation));
  while (byId("further").children.length > FURTHER_SHOWN) byId("further").firstChild.remove();
}

function showTotals(ending, { candidates, legal, solutions }, remark = "", tone = "") {
  const found = `${legal.toLocaleString("en")} legal, and ${counted(solutions, "match", "matches")}`;
  say(byId("totals"), `${ending} ${counted(candidates, "calculation")}: ${found}. ${remark}`, tone);
  byId("stop").hidden = true;
}

byId("brute").onclick = action(async () => {
  const signal = nextSignal();
  let last = { candidates: 0, legal: 0, solutions: 0 };
  // This is called at once, and so before a newer search clears the totals.
  signal.onabort = () => showTotals("Stopped after", last);
  for (const id of [...LISTS, "totals"]) byId(id).replaceChildren();
  byId("progress").value = 0;
  byId("stop").hidden = false;
  reveal("calculations");
  try {
    for await (const step of jsonLines(await send("/api/numbers/brute", round(), signal), signal)) {
      if (step.timed_out) return showTotals("Reached the server's time limit after", last);
      if (step.error) throw new Error(`${step.error[0].toUpperCase()}${step.error.slice(1)}.`);
      showStep((last = step));
    }
    if (last.candidates !== last.size) throw new Error(NO_SERVER);
    const isFar = !last.solutions && !byId("closer").children.length;
    const far = `None is less than ${byId("calculations").dataset.close} away. Solve finds the closest.`;
    showTotals("Tried all", last, isFar ? far : "");
  } catch (error) {
    if (signal.aborted) return;
    if (last.size) return showTotals("Failed after", last, error.message, "bad");
    byId("calculations").hidden = true;
    throw error;
  } finally {
    signal.onabort = null;
    if (!signal.aborted) byId("totals").scrollIntoView({ block: "nearest" });
  }
});
byId("stop").onclick = () => {
  nextSignal();
  byId("brute").focus({ preventScroll: true });
  byId("totals").scrollIntoView({ block: "nearest" });
};
