import { action, byId, counted, disable, followAddress, latestOnly, noteCompiling, post, remember, say } from "./site.js";

const [board, tray] = [byId("board"), byId("tray")];
const side = Number(byId("game").dataset.side);
const strips = [...tray.children];
const cells = [...board.children];
const [nextSolveSignal, nextPuzzleSignal] = [latestOnly(), latestOnly()];
const MOVES = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };
const LEAST_DRAG_PIXELS = 5;

/** The row and the column, from 0, of the first cell of each tile that is on the board. */
let places;
const earlier = [];
let chosen = null;

const wayOf = (strip) => (strip.classList.contains("down") ? "down" : "across");
const stripsOf = (way) => strips.filter((strip) => wayOf(strip) === way);
const puzzle = Object.fromEntries(["across", "down"].map((way) => [way, stripsOf(way).map((strip) => strip.value).join(" ")]));
const isInside = (at) => at >= 0 && at < side;
const indexOf = ([row, column]) => row * side + column;
const cellAt = (index) => [Math.floor(index / side), index % side];
const cellName = ([row, column]) => `r${row + 1}c${column + 1}`;
const covered = (strip, [row, column]) =>
  [...strip.value].map((_, step) => (wayOf(strip) === "down" ? [row + step, column] : [row, column + step]));

function fits(strip, place, among = places) {
  const taken = [...among].filter(([other]) => other !== strip).flatMap((placed) => covered(...placed).map(indexOf));
  return covered(strip, place).every((cell) => cell.every(isInside) && !taken.includes(indexOf(cell)));
}

// The board as text, such as `12@r1c1 / 35@r1c3`: the tiles across, and then those down

function placement(of) {
  const half = (way) =>
    stripsOf(way).filter((strip) => of.has(strip)).map((strip) => `${strip.value}@${cellName(of.get(strip))}`);
  return [...half("across"), "/", ...half("down")].join(" ");
}

/** A tile that the puzzle lacks, or that doesn't fit, is left out. */
function readPlacement(text) {
  const read = new Map();
  text.split("/").forEach((half, isDown) => {
    for (const [, value, row, column] of half.matchAll(/(\d+)@r(\d)c(\d)/g)) {
      const strip = stripsOf(isDown ? "down" : "across").find((each) => each.value === value && !read.has(each));
      const place = [row - 1, column - 1];
      if (strip && fits(strip, place, read)) read.set(strip, place);
    }
  });
  return read;
}

// Showing the board

function show({ news = "", isNewStep = false } = {}) {
  nextSolveSignal();
  const focused = document.activeElement;
  for (const strip of strips) {
    const place = places.get(strip);
    (place ? board : tray).append(strip);
    strip.style.setProperty("--row", place?.[0] ?? 0);
    strip.style.setProperty("--column", place?.[1] ?? 0);
    strip.ariaLabel = `${[...strip.value].join(" ")}, ${wayOf(strip)}, ${place ? `at row ${place[0] + 1}, column ${place[1] + 1}` : "in the tray"}`;
  }
  focused.focus({ preventScroll: true });
  choose(null);
  disable(byId("undo"), !earlier.length && "There is no move to undo.");
  byId("problem").replaceChildren();
  showVerdict(news, markDifferences());
  remember({ ...puzzle, ...(places.size && { placed: placement(places) }) }, { isNewStep });
}

/** Marks each digit whose mirror cell holds another, and names the pairs of cells. */
function markDifferences() {
  const digits = [];
  for (const [strip, place] of places) covered(strip, place).forEach((cell, step) => (digits[indexOf(cell)] = strip.children[step]));
  for (const digit of document.querySelectorAll(".differs")) digit.classList.remove("differs");
  return digits.flatMap((digit, index) => {
    const cell = cellAt(index);
    const mirror = cell.toReversed();
    const other = digits[indexOf(mirror)];
    if (!other || other.textContent === digit.textContent) return [];
    digit.classList.add("differs");
    return index < indexOf(mirror) ? `${cellName(cell)} and ${cellName(mirror)}` : [];
  });
}

function showVerdict(news, pairs) {
  const left = strips.length - places.size;
  const words = [news, left && `${counted(left, "tile")} to place.`, pairs.length && `Mirror cells differ: ${pairs.join("; ")}.`];
  const isSolved = board.classList.toggle("solved", !left && !pairs.length);
  if (isSolved) say(byId("verdict"), news || "Solved: each row reads as its column.", "good");
  else say(byId("verdict"), words.filter(Boolean).join(" "), pairs.length ? "bad" : "");
  // Not after every move, or the board would shift under the hand.
  if (news || !left) byId("verdict").scrollIntoView({ block: "nearest" });
}

function choose(strip) {
  chosen = strip;
  for (const each of strips) each.ariaPressed = each === strip;
}

// Moving tiles

function change(next, details) {
  if (places && placement(next) !== placement(places)) earlier.push(places);
  places = next;
  show(details);
}

/** With no place, back to the tray. */
function move(strip, place) {
  if (place && !fits(strip, place)) return show({ news: "That tile doesn't fit there." });
  const next = new Map(places);
  if (place) next.set(strip, place);
  else next.delete(strip);
  change(next);
}

/** How many cells of that size the pointer is below, and to the right of, an element's corner. */
function offsetIn(element, { clientX, clientY }, cellSize) {
  const { left, top } = element.getBoundingClientRect();
  return [(clientY - top) / cellSize, (clientX - left) / cellSize];
}

const boardCellSize = () => board.getBoundingClientRect().width / side;

/** The place nearest to a tile that is held at the offset `grip`. Off the board there is none. */
function placeAt(event, grip = [0.5, 0.5]) {
  const pointer = offsetIn(board, event, boardCellSize());
  return pointer.every(isInside) ? pointer.map((at, axis) => Math.round(at - grip[axis])) : undefined;
}

/** A tap on the chosen tile is one on the cell under it, so that it can be moved along itself. */
function tap(strip, event) {
  if (chosen === strip) move(strip, placeAt(event));
  else choose(strip);
}

function highlight(strip, place) {
  const under = place && fits(strip, place) ? covered(strip, place).map(indexOf) : [];
  cells.forEach((cell, index) => cell.classList.toggle("under", under.includes(index)));
}

function drag(strip, start) {
  if (start.button || !start.isPrimary) return;
  nextSolveSignal(); // A solution that came now would take the tile out of the hand.
  const { width, height } = strip.getBoundingClientRect();
  const cellSize = Math.min(width, height);
  const grip = offsetIn(strip, start, cellSize);
  let hasMoved = false;
  strip.setPointerCapture(start.pointerId);
  strip.onpointermove = (event) => {
    const [x, y] = [event.pageX - start.pageX, event.pageY - start.pageY];
    if (!(hasMoved ||= Math.hypot(x, y) > LEAST_DRAG_PIXELS)) return;
    strip.classList.add("dragged");
    // It takes the board's size, so that it lands where it is seen.
    strip.style.transformOrigin = `${grip[1] * cellSize}px ${grip[0] * cellSize}px`;
    strip.style.transform = `translate(${x}px, ${y}px) scale(${boardCellSize() / cellSize})`;
    highlight(strip, placeAt(event, grip));
  };
  strip.onpointerup = strip.onpointercancel = (event) => {
    strip.onpointermove = strip.onpointerup = strip.onpointercancel = null;
    strip.classList.remove("dragged");
    strip.style.transform = "";
    highlight(strip);
    if (event.type === "pointercancel") return;
    if (hasMoved) move(strip, placeAt(event, grip));
    else tap(strip, event);
  };
}

/** The next place that way in which it fits, past any tile in between; from the tray, the first. */
function nextPlace(strip, [down, across]) {
  const [row, column] = places.get(strip) ?? [];
  const onward = cells.map((_, index) =>
    places.has(strip) ? [row + down * (index + 1), column + across * (index + 1)] : cellAt(index),
  );
  // Where its row or column is blocked, it goes on in reading order, so that it can reach any gap.
  const sign = down + across;
  const wrapped = cells.map((_, index) => cellAt(indexOf([row, column]) + sign * (index + 1)));
  return [...onward, ...(across ? wrapped : [])].find((place) => fits(strip, place));
}

for (const strip of strips) {
  strip.onpointerdown = (event) => drag(strip, event);
  strip.onkeydown = (event) => {
    const way = MOVES[event.key] ?? (["Enter", " "].includes(event.key) && MOVES.ArrowRight);
    if (!way && !["Delete", "Backspace"].includes(event.key)) return;
    event.preventDefault();
    const place = way ? nextPlace(strip, way) : undefined;
    if (way && !place) show({ news: "There is no room for that tile that way." });
    else move(strip, place);
  };
}
for (const area of [board, tray]) {
  area.onclick = (event) => chosen && !event.target.closest(".strip") && move(chosen, placeAt(event));
}

byId("undo").onclick = () => {
  places = earlier.pop();
  show();
  if (!earlier.length) byId("reset").focus();
};
byId("reset").onclick = () => change(new Map(), { isNewStep: true });
byId("solve").onclick = action(async () => {
  const { solutions, boards } = await post("/api/tiles/solve", puzzle, nextSolveSignal());
  if (!solutions) throw new Error("These tiles have no solution.");
  const news = solutions === 1 ? "This is the only solution." : `This is one of ${counted(solutions, "solution")}.`;
  board.scrollIntoView({ block: "nearest" });
  change(readPlacement(boards[0].placement), { news, isNewStep: true });
});

async function openPuzzle(path, body) {
  location.assign(`/tiles?${new URLSearchParams(await post(path, body, nextPuzzleSignal()))}`);
}
byId("new").onclick = action(() => openPuzzle("/api/tiles/new", { side: Number(byId("side").value) }), byId("unmade"));
byId("own").onsubmit = action(() => openPuzzle("/api/tiles/read", Object.fromEntries(new FormData(byId("own")))), byId("unread"));

followAddress((query) => change(readPlacement(query.get("placed") ?? "")));
noteCompiling();
