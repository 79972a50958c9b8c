import { action, byId, counted, element, latestOnly, noteCompiling, parse, post, send } from "./site.js";

const deck = [...document.querySelectorAll("#deck button")];
const digitRows = [...byId("digits").children];
const ruleBoxes = [...document.querySelectorAll("#rules input")];
const target = byId("target");
const roundSize = Number(byId("picks").dataset.size);
const nextSignal = latestOnly();
let picked = [];
let clock;

// The round

const isFree = () => byId("free").checked;
const tiles = () => (isFree() ? (byId("tiles").value.match(/[^\s,]+/g) ?? []) : picked.map((tile) => tile.value));
const rules = () => (isFree() ? ruleBoxes.filter((box) => box.checked).map((box) => box.name) : []);
const isShowTarget = () => /^\d+$/.test(target.value) && +target.value >= target.dataset.least && +target.value <= target.dataset.greatest;
const targetDigits = () => (/^\d{1,3}$/.test(target.value) ? target.value : "").padStart(3, "0").split("");
const round = (names = rules()) => ({ tiles: tiles(), target: target.value, ...Object.fromEntries(names.map((name) => [name, true])) });
// Negative steps make nothing that zero doesn't, so the solver has no such rule.
const roundToSolve = () => round(rules().map((name) => (name === "negatives" ? "zero" : name)));

function changed() {
  nextSignal();
  clearInterval(clock);
  for (const id of ["solutions", "calculations", "attempt"]) byId(id).hidden = true;
  for (const id of ["verdict", "problem", "shared"]) byId(id).replaceChildren();
  const shown = isFree() ? tiles() : Array.from({ length: roundSize }, (_, place) => tiles()[place] ?? "");
  byId("picks").replaceChildren(...shown.map((tile) => element("li", "", ...(tile ? [tile] : []))));
  byId("deck-entry").hidden = isFree();
  byId("free-entry").hidden = !isFree();
  for (const tile of deck) tile.disabled = tile.classList.toggle("picked", picked.includes(tile)) || picked.length === roundSize;
  byId("undo").disabled = !picked.length;
  digitRows.forEach((row, place) => {
    for (const button of row.querySelectorAll("button")) {
      button.ariaPressed = /^\d{1,3}$/.test(target.value) && button.value === targetDigits()[place];
    }
  });
  const isReady = isFree() ? tiles().length && target.value.trim() : picked.length === roundSize && isShowTarget();
  for (const id of ["solve", "share", "play"]) byId(id).disabled = !isReady;
  byId("brute").disabled = !isReady || rules().some((name) => name !== "use_all");
  const query = new URLSearchParams({ tiles: tiles().join(" "), target: target.value });
  for (const name of rules()) query.append("rule", name);
  history.replaceState(null, "", isReady ? `?${query}` : location.pathname);
}

/** From the deck if it is a round of the show, and else as a free entry. */
function setRound(wanted, wantedTarget, names = []) {
  picked = [];
  for (const value of wanted) picked.push(deck.find((tile) => tile.value === String(value) && !picked.includes(tile)));
  target.value = wantedTarget;
  const fits = picked.length === roundSize && picked.every(Boolean) && isShowTarget() && !names.length;
  byId(fits ? "from-deck" : "free").checked = true;
  if (!fits) picked = [];
  byId("tiles").value = wanted.join(" ");
  for (const box of ruleBoxes) box.checked = names.includes(box.name);
  changed();
}

for (const tile of deck) {
  tile.onclick = () => {
    picked.push(tile);
    changed();
    // A disabled button would drop the keyboard's place.
    const after = [...deck.slice(deck.indexOf(tile)), ...deck].find((other) => !other.disabled);
    (after ?? digitRows[0].querySelector("button")).focus({ preventScroll: true });
  };
}
digitRows.forEach((row, place) => {
  for (const button of row.querySelectorAll("button")) {
    button.onclick = () => {
      target.value = targetDigits().with(place, button.value).join("");
      changed();
    };
  }
});
byId("undo").onclick = () => {
  const tile = picked.pop();
  changed();
  if (!picked.length) tile.focus();
};
byId("clear").onclick = () => {
  picked = [];
  target.value = "";
  changed();
};
byId("free").onchange = () => {
  if (picked.length) byId("tiles").value = picked.map((tile) => tile.value).join(" ");
  changed();
};
for (const input of [target, byId("tiles"), byId("from-deck"), ...ruleBoxes]) input.oninput = changed;
for (const input of [target, byId("tiles")]) input.onkeydown = (event) => event.key === "Enter" && byId("solve").click();
byId("share").onclick = async () => {
  const isCopied = await navigator.clipboard?.writeText(location.href).then(() => true, () => false);
  byId("shared").textContent = `${isCopied ? "Copied" : "The link is"}: ${location.href}`;
};

// Solving

const pretty = (text) => text.replaceAll("*", "×").replaceAll(" / ", " ÷ ").replaceAll(" - ", " − ");
const working = (steps) => element("ol", "steps", ...steps.map((step) => element("li", "", pretty(step))));

function reveal(id) {
  for (const other of ["solutions", "calculations"]) byId(other).hidden = other !== id;
  byId(id).focus({ preventScroll: true });
  byId(id).scrollIntoView({ block: "nearest" });
}

byId("solve").onclick = action(async () => {
  const answer = await post("/api/numbers/solve", roundToSolve(), nextSignal());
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

async function* jsonLines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", piece; !(piece = await reader.read()).done; ) {
    const lines = (rest + piece.value).split("\n");
    rest = lines.pop();
    yield* lines.map(parse);
  }
}

function calculation({ candidate, expression, value, distance }) {
  const text = `${pretty(expression)} = ${value}${distance ? ` (${distance} away)` : ""}`;
  return element("li", "", element("span", "", `#${candidate.toLocaleString("en")}`), element("span", "", text));
}

byId("brute").onclick = action(async () => {
  const lists = ["closer", "first", "further"];
  for (const id of [...lists, "totals"]) byId(id).replaceChildren();
  byId("progress").value = 0;
  byId("stop").hidden = false;
  reveal("calculations");
  let last = { candidates: 0, legal: 0, solutions: 0 };
  const signal = nextSignal();
  try {
    for await (last of jsonLines(await send("/api/numbers/brute", round(), signal))) {
      Object.assign(byId("progress"), { max: last.size, value: last.candidates });
      for (const id of lists) byId(id).append(...last[id].map(calculation));
      while (byId("further").children.length > 10) byId("further").firstChild.remove();
    }
  } catch (error) {
    if (!last.size && !signal.aborted) throw error; // After that, the totals tell that it stopped.
  } finally {
    byId("stop").hidden = true;
    const tried = `${last.candidates === last.size ? "Tried all" : "Stopped after"} ${counted(last.candidates, "calculation")}`;
    byId("totals").textContent = `${tried}: ${last.legal.toLocaleString("en")} legal, and ${counted(last.solutions, "match", "matches")}.`;
  }
});
byId("stop").onclick = () => {
  nextSignal();
  byId("brute").focus();
};

// Playing

function play() {
  changed();
  const ends = performance.now() + 1000 * byId("clock").max;
  const tick = () => {
    const left = Math.max(0, ends - performance.now()) / 1000;
    byId("clock").value = left;
    byId("seconds").textContent = `${Math.ceil(left)} s`;
    if (!left) byId("attempt").requestSubmit();
  };
  clock = setInterval(tick, 100);
  tick();
  byId("question").textContent = `Make ${target.value} from ${tiles().join(", ")}.`;
  byId("attempt").hidden = false;
  byId("answer").value = "";
  byId("answer").focus();
}

function judgement({ right, reason, value, distance, fault }) {
  if (right) return `Right: it makes ${value}.`;
  if (fault === "no_answer") return "No answer.";
  return distance ? `It makes ${value}, ${distance} away.` : `Wrong: ${pretty(reason)}.`;
}

byId("play").onclick = play;
byId("deal").onclick = action(async () => {
  const dealt = await post("/api/numbers/deal", { large: Number(byId("large").value) });
  setRound(dealt.tiles, dealt.target);
  play();
});
byId("answer").onpaste = (event) => {
  // The field has one line, so steps on several would run together.
  const lines = event.clipboardData.getData("text").trim().split(/[,;]?\s*\n/);
  if (lines.length < 2 || !lines.every((line) => line.includes("="))) return;
  event.preventDefault();
  const field = event.target;
  field.setRangeText(lines.join(", "), field.selectionStart, field.selectionEnd, "end");
};
byId("attempt").onsubmit = action(async () => {
  clearInterval(clock);
  const late = byId("clock").value ? "" : "Time is up. ";
  const verdict = await post("/api/numbers/score", { ...round(), answer: byId("answer").value }, nextSignal());
  const words = `${late}${judgement(verdict)} You score ${counted(verdict.score, "point")}.`;
  byId("attempt").hidden = true;
  byId("verdict").replaceChildren(element("p", `note ${verdict.score ? "good" : "bad"}`, words), working(verdict.steps));
  byId("solve").focus({ preventScroll: true });
});

const linked = new URLSearchParams(location.search);
if (linked.has("tiles")) setRound(linked.get("tiles").match(/[^\s,]+/g) ?? [], linked.get("target") ?? "", linked.getAll("rule"));
else changed();
noteCompiling();
