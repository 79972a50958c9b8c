import { action, byId, counted, disable, followAddress, latestOnly, noteCompiling, post, remember, say } from "./site.js";
import { Game } from "./sudoku-game.js";
import { draw, followTyping, grid, houses, names, symbols } from "./sudoku-grid.js";

const TYPING_PAUSE_MILLISECONDS = 300;
const COMPLETE = "The puzzle is complete. Well done!";
const STALLED = "The hints stop here: this expert puzzle needs a harder technique than they know. Try a digit, and ask again.";
const range = `${symbols[0]}-${symbols.at(-1)}`;
const [nextAnswer, nextLevel, nextPuzzle] = [latestOnly(), latestOnly(), latestOnly()];

let game;
/** The puzzle whose level was last asked for, and if it has none, why. */
let rated = {};

// What the page shows

function clashText({ place, digit, house }) {
  const symbol = symbols[digit - 1];
  return house ? `two ${symbol}s in ${house}` : `no ${symbol} among the pencil marks of ${names[place]}`;
}

function progress() {
  const [clash] = game.clashes();
  if (clash) return { text: `There is a clash: ${clashText(clash)}.`, tone: "bad" };
  return game.isComplete ? { text: COMPLETE, tone: "good" } : { text: "" };
}

const offerHint = () => disable(byId("hint"), rated.why ?? (game.isComplete && "No cell is left for a hint."));

/** Replaces the last answer, and any that is on its way. */
function show(view = progress()) {
  nextAnswer();
  draw(game, view);
  say(byId("verdict"), view.text, view.tone);
  byId("problem").textContent = "";
  byId(game.isPlaying ? "play" : "enter").checked = true;
  byId("entering").hidden = game.isPlaying;
  byId("playing").hidden = !game.isPlaying;
  byId("kept").hidden = !game.own.some(Boolean);
  byId("marked").hidden = !game.hasMarks;
  disable(byId("unsolve"), !view.solution && "No solution is shown.");
  offerHint();
  if (rated.puzzle !== game.puzzle) showLevel();
}

function announce(view) {
  show(view);
  byId("verdict").scrollIntoView({ block: "nearest" });
}

async function showLevel() {
  const [signal, { puzzle }] = [nextLevel(), game];
  const note = (text, why) => {
    rated = { puzzle, why };
    byId("rating").textContent = text;
    offerHint();
  };
  note("");
  await new Promise((resolve) => setTimeout(resolve, TYPING_PAUSE_MILLISECONDS));
  try {
    const { level = "", unrated } = await post("/api/sudoku/level", { puzzle }, signal);
    note(level, unrated);
  } catch (error) {
    if (signal.aborted) return;
    note(`The level is unknown. ${error.message}`);
    rated = {}; // So that the next change asks again.
  }
}

// The address

function rewriteAddress(changes, options) {
  const query = { ...Object.fromEntries(new URLSearchParams(location.search)), ...changes };
  remember(Object.entries(query).filter(([, value]) => value), options);
}

const save = (options) => rewriteAddress(game.query, options);

/** Back returns to the puzzle that this one replaces. */
async function open(route, body, query) {
  const { puzzle } = await post(`/api/sudoku/${route}`, body, nextPuzzle());
  location.assign(`/sudoku?${new URLSearchParams({ puzzle, ...query })}`);
}

// Solutions and hints

function failure({ status, guesses, dropped }) {
  if (status === "gave_up") return `The solver gave up after ${counted(guesses, "guess", "guesses")}.`;
  // The solver's own words for a clash have numbers, and the grid may have other symbols.
  if (status === "invalid") return `There is no solution: ${clashText(game.clashes(game.clues)[0])}.`;
  if (dropped.length) return `There is no solution. The typo may be at ${dropped.join(", or ")}.`;
  return `There is no solution. More than one clue${game.hasMarks ? ", or a pencil mark," : ""} must be wrong.`;
}

function solved(answer) {
  if (!["unique", "multiple"].includes(answer.status)) return { text: failure(answer), tone: "bad", flagged: { suspect: answer.dropped } };
  const [solution, { digits }] = [game.read(answer.solution), game];
  const suspect = names.filter((_, place) => digits[place] && digits[place] !== solution[place]);
  const guesses = answer.guesses ? counted(answer.guesses, "guess", "guesses") : "no guess";
  const isUnique = answer.status === "unique";
  let text = isUnique ? `The solution is unique. It took ${guesses}.` : "There are several solutions. This is one of them.";
  if (suspect.length) text += ` It differs from your digits in ${counted(suspect.length, "marked cell")}: hide it to see yours again.`;
  return { text, tone: isUnique ? "good" : "", solution, flagged: { suspect } };
}

function takeHint({ wrong, step }) {
  if (wrong.length) {
    const text = `A hint can't build on a wrong digit. Change or erase ${wrong.join(", ")}.`;
    return { text, tone: "bad", flagged: { suspect: wrong } };
  }
  if (!step) return game.isComplete ? progress() : { text: STALLED };
  if (step.placed) game.put(names.indexOf(step.placed[0]), step.placed[1]);
  game.removed.push(...step.removed.map((candidate) => candidate.join("-")));
  save();
  const flagged = { hinted: step.cells, changed: (step.placed ? [step.placed] : step.removed).map(([name]) => name) };
  const text = `${step.text} (${step.technique})`;
  return game.isComplete ? { text: `${text} ${COMPLETE}`, tone: "good", flagged } : { text, flagged };
}

// The controls

function setMode(isPlaying) {
  game.isPlaying = isPlaying;
  save();
  show();
}

followTyping({
  isPlaying: () => game.isPlaying,
  refuse: (text) => announce({ text, tone: "bad" }),
  put(place, digit) {
    game.put(place, digit);
    save();
    (game.isComplete ? announce : show)();
  },
});
grid.onkeydown = ({ key }) => {
  if (key === "Enter" && !game.isPlaying) byId("solve").click();
};
grid.onpaste = (event) => {
  const puzzle = event.clipboardData.getData("text");
  if (puzzle.trim().length > 2) action(() => open("read", { puzzle }))(event);
};
byId("mode").onchange = () => setMode(byId("play").checked);

byId("solve").onclick = action(async () => {
  show();
  announce(solved(await post("/api/sudoku/solve", { puzzle: game.puzzle }, nextAnswer())));
});
byId("hint").onclick = action(async () => {
  setMode(true);
  const { puzzle, digits, removed } = game;
  announce(takeHint(await post("/api/sudoku/hint", { puzzle, cells: digits, removed }, nextAnswer())));
});
byId("unsolve").onclick = () => {
  show();
  byId("solve").focus();
};
byId("clear").onclick = () => {
  const before = location.href;
  game.clear();
  save({ isNewStep: true });
  const cleared = `${game.isPlaying ? "Your digits are" : "The grid is"} cleared. To undo that, go Back in your browser.`;
  announce({ text: location.href === before ? "There is nothing to clear." : cleared });
};

byId("side").onchange = () => {
  const { value, text, dataset } = byId("side").selectedOptions[0];
  disable(byId("new"), !("made" in dataset) && `A new ${text} puzzle takes too long to make.`);
  disable(byId("level"), value !== "9" && "Only 9 × 9 puzzles have levels.");
};
byId("new").onclick = action(() => {
  const level = byId("level").disabled ? "" : byId("level").value;
  return open("new", { side: Number(byId("side").value), level: level || null }, { mode: "play", level });
}, byId("unmade"));
byId("paste").onsubmit = action(() => open("read", { puzzle: byId("text").value }), byId("unread"));

// A link may have its puzzle in any notation. From here on, the address has the one that `Game` reads.
rewriteAddress({ side: "", puzzle: grid.dataset.puzzle, symbols: range !== `1-${symbols.length}` && range });
followAddress((query) => {
  game = new Game(houses, query);
  show();
});
// Back may restore the form's choices after this script has run.
(onpageshow = byId("side").onchange)();
noteCompiling();
