import { action, byId, counted, latestOnly, noteCompiling, post, say } from "./site.js";

const grid = byId("grid");
const cells = [...grid.querySelectorAll("input")];
const symbols = grid.dataset.symbols.toUpperCase().split(" ");
const side = symbols.length;
const nextSignal = latestOnly();
const MOVES = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -side, ArrowDown: side };
// Where a number may have two digits, a space only parts it from the next.
const BLANK = symbols.some((symbol) => symbol.length > 1) ? /[0.]$/ : /[0. ]$/;

const mayGoOn = (start) => symbols.some((symbol) => symbol !== start && symbol.startsWith(start));
const digits = () => cells.map((cell) => symbols.indexOf(cell.value.toUpperCase()) + 1);
const open = ({ puzzle }) => location.assign(`/sudoku?${new URLSearchParams({ puzzle })}`);

function hideSolution() {
  for (const cell of cells) Object.assign(cell, { placeholder: "", className: "" });
  byId("unsolve").disabled = true;
  say(byId("verdict"), "");
}

async function markClashes() {
  const { clashes } = await post("/api/sudoku/clashes", { cells: digits() }, nextSignal());
  cells.forEach((cell, place) => (cell.ariaInvalid = clashes.includes(place)));
  if (clashes.length) say(byId("verdict"), `${counted(clashes.length, "cell")} clash.`, "bad");
}

function changed() {
  delete grid.dataset.marked;
  hideSolution();
  action(markClashes)();
}

cells.forEach((cell, place) => {
  const moveBy = (step) => cells[place + step]?.focus();
  cell.onfocus = () => {
    for (const other of cells) other.tabIndex = other === cell ? 0 : -1;
    cell.select();
  };
  cell.oninput = () => {
    const typed = cell.value.toUpperCase();
    const next = cells[place + 1];
    if (next && typed.length > 1 && !symbols.includes(typed) && mayGoOn(typed.slice(0, -1))) {
      // That number was whole after all, and the key belongs to the next cell.
      [cell.value, next.value] = [typed.slice(0, -1), ""];
      next.focus();
      next.value = typed.slice(-1);
      return next.oninput();
    }
    cell.value = [typed, typed.slice(-1)].find((text) => symbols.includes(text)) ?? "";
    if (cell.value ? !mayGoOn(cell.value) : BLANK.test(typed)) moveBy(1);
    changed();
  };
  cell.onkeydown = (event) => {
    const step = event.key === "Backspace" && !cell.value ? -1 : event.key === " " && cell.value ? 1 : MOVES[event.key];
    if (event.key === "Enter") byId("solve").click();
    if (!step) return;
    event.preventDefault();
    moveBy(step);
  };
  cell.onpaste = (event) => {
    const text = event.clipboardData.getData("text");
    if (text.trim().length > 2) action(async () => open(await post("/api/sudoku/read", { puzzle: text })))(event);
  };
});

function verdict({ status, guesses, problem, dropped }) {
  if (status === "unique") return [`The solution is unique. It took ${guesses ? counted(guesses, "guess", "guesses") : "no guess"}.`, "good"];
  if (status === "multiple") return ["There are several solutions. This is one of them."];
  if (status === "invalid") return [`There is no solution: ${problem}.`, "bad"];
  if (status !== "unsolvable") return [`The solver gave up after ${counted(guesses, "guess", "guesses")}.`, "bad"];
  const typos = dropped.length ? `The typo may be at ${dropped.join(", or ")}.` : "More than one clue must be wrong.";
  return [`There is no solution. ${typos}`, "bad"];
}

byId("solve").onclick = action(async () => {
  hideSolution();
  await markClashes();
  const puzzle = grid.dataset.marked ?? digits().map((digit) => digit || ".").join(side > 9 ? " " : "");
  const answer = await post("/api/sudoku/solve", { puzzle }, nextSignal());
  const solution = answer.solution?.split(side > 9 ? " " : "");
  cells.forEach((cell, place) => {
    cell.placeholder = solution && !cell.value ? symbols[solution[place] - 1] : "";
    cell.className = answer.dropped.includes(cell.name) ? "suspect" : "";
  });
  byId("unsolve").disabled = !solution;
  say(byId("verdict"), ...verdict(answer));
});
byId("unsolve").onclick = () => {
  hideSolution();
  byId("solve").focus();
};
byId("clear").onclick = () => {
  for (const cell of cells) cell.value = "";
  changed();
};
byId("side").onchange = () => (byId("new").disabled = !("made" in byId("side").selectedOptions[0].dataset));
byId("new").onclick = action(async () => open(await post("/api/sudoku/new", { side: Number(byId("side").value) })));
byId("paste").onsubmit = action(async () => open(await post("/api/sudoku/read", { puzzle: byId("text").value })), byId("unread"));

byId("side").onchange();
action(markClashes)();
noteCompiling();
