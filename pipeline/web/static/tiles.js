import { action, byId, counted, latestOnly, noteCompiling, post, say } from "./site.js";

const [board, tray] = [byId("board"), byId("tray")];
const side = Number(byId("game").dataset.side);
const strips = [...tray.children];
const cells = [...board.children];
const nextSignal = latestOnly();
const MOVES = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };
const LEAST_DRAG_PIXELS = 5;

/** The row and the column, from 0, of the first cell of each tile that is on the board. */
let places = new Map();
const earlier = [];
let chosen = null;

const wayOf = (strip) => (strip.classList.contains("down") ? "down" : "across");
const indexOf = ([row, column]) => row * side + column;
const covered = (strip, [row, column]) =>
  [...strip.value].map((_, step) => (wayOf(strip) === "down" ? [row + step, column] : [row, column + step]));

function fits(strip, place) {
  const taken = [...places].filter(([other]) => other !== strip).flatMap((placed) => covered(...placed).map(indexOf));
  return covered(strip, place).every((cell) => cell.every((at) => at >= 0 && at < side) && !taken.includes(indexOf(cell)));
}

// Showing the board

function placement() {
  const half = (way) =>
    [...places].filter(([strip]) => wayOf(strip) === way).map(([strip, [row, column]]) => `${strip.value}@r${row + 1}c${column + 1}`);
  return [...half("across"), "/", ...half("down")].join(" ");
}

function show(news = "") {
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
  byId("undo").disabled = !earlier.length;
  return action(() => markDifferences(news))();
}

async function markDifferences(news) {
  const answer = await post("/api/tiles/differences", { placement: placement() }, nextSignal());
  const differing = answer.cells.map(([row, column]) => indexOf([row - 1, column - 1]));
  for (const strip of strips) {
    const under = places.has(strip) ? covered(strip, places.get(strip)).map(indexOf) : [];
    [...strip.children].forEach((digit, step) => digit.classList.toggle("differs", differing.includes(under[step])));
  }
  const left = strips.length - places.size;
  const pairs = answer.cells.filter(([row, column]) => row < column).map(([row, column]) => `r${row}c${column} and r${column}c${row}`);
  const words = [news, left && `${counted(left, "tile")} to place.`, pairs.length && `Mirror cells differ: ${pairs.join("; ")}.`];
  const isSolved = board.classList.toggle("solved", !left && !pairs.length);
  if (isSolved) say(byId("verdict"), news || "Solved: each row reads as its column.", "good");
  else say(byId("verdict"), words.filter(Boolean).join(" "), pairs.length ? "bad" : "");
}

function choose(strip) {
  chosen = strip;
  for (const each of strips) each.ariaPressed = each === strip;
}

// Moving tiles

function change(next, news) {
  earlier.push(places);
  places = next;
  return show(news);
}

/** With no place, back to the tray. */
function move(strip, place) {
  if (place && !fits(strip, place)) return show("That tile doesn't fit there.");
  if (String(place) === String(places.get(strip))) return show();
  const next = new Map(places);
  if (place) next.set(strip, place);
  else next.delete(strip);
  return change(next);
}

/** Where a tile would begin, if its digit number `step` were under the pointer. */
function placeAt({ clientX, clientY }, strip, step) {
  const { left, top, width } = board.getBoundingClientRect();
  const [row, column] = [clientY - top, clientX - left].map((pixels) => Math.floor((pixels / width) * side));
  if (![row, column].every((at) => at >= 0 && at < side)) return undefined;
  return wayOf(strip) === "down" ? [row - step, column] : [row, column - step];
}

function highlight(strip, place) {
  const under = place && fits(strip, place) ? covered(strip, place).map(indexOf) : [];
  cells.forEach((cell, index) => cell.classList.toggle("under", under.includes(index)));
}

function drag(strip, start) {
  if (start.button || !start.isPrimary) return;
  const step = Math.max(0, [...strip.children].indexOf(start.target));
  let hasMoved = false;
  strip.setPointerCapture(start.pointerId);
  strip.onpointermove = (event) => {
    const [x, y] = [event.pageX - start.pageX, event.pageY - start.pageY];
    if (!(hasMoved ||= Math.hypot(x, y) > LEAST_DRAG_PIXELS)) return;
    strip.classList.add("dragged");
    strip.style.translate = `${x}px ${y}px`;
    highlight(strip, placeAt(event, strip, step));
  };
  strip.onpointerup = strip.onpointercancel = (event) => {
    strip.onpointermove = strip.onpointerup = strip.onpointercancel = null;
    strip.classList.remove("dragged");
    strip.style.translate = "";
    highlight(strip);
    if (event.type === "pointercancel") return;
    if (hasMoved) move(strip, placeAt(event, strip, step));
    else choose(chosen === strip ? null : strip);
  };
}

/** The next place that way in which it fits, past any tile in between; from the tray, the first. */
function nextPlace(strip, [down, across]) {
  const [row, column] = places.get(strip) ?? [];
  const onward = cells.map((_, index) =>
    places.has(strip) ? [row + down * (index + 1), column + across * (index + 1)] : [Math.floor(index / side), index % side],
  );
  // Where its row or column is blocked, it goes on in reading order, so that it can reach any gap.
  const sign = down + across;
  const wrapped = cells.map((_, index) => indexOf([row, column]) + sign * (index + 1)).map((at) => [Math.floor(at / side), at % side]);
  return [...onward, ...(across ? wrapped : [])].find((place) => fits(strip, place));
}

for (const strip of strips) {
  strip.onpointerdown = (event) => drag(strip, event);
  strip.onkeydown = (event) => {
    const way = MOVES[event.key] ?? (["Enter", " "].includes(event.key) && MOVES.ArrowRight);
    if (!way && !["Delete", "Backspace"].includes(event.key)) return;
    event.preventDefault();
    const place = way ? nextPlace(strip, way) : undefined;
    if (way && !place) show("There is no room for that tile that way.");
    else move(strip, place);
  };
}
for (const area of [board, tray]) {
  area.onclick = (event) => chosen && !event.target.closest(".strip") && move(chosen, placeAt(event, chosen, 0));
}

byId("undo").onclick = () => {
  places = earlier.pop();
  show();
  if (!earlier.length) byId("reset").focus();
};
byId("reset").onclick = () => places.size && change(new Map());
byId("solve").onclick = action(async () => {
  const values = (way) => strips.filter((strip) => wayOf(strip) === way).map((strip) => strip.value);
  const { solutions, boards } = await post("/api/tiles/solve", { across: values("across"), down: values("down") });
  if (!solutions) throw new Error("these tiles have no solution");
  const next = new Map();
  boards[0].placement.split("/").forEach((half, isDown) => {
    for (const [, value, row, column] of half.matchAll(/(\d+)@r(\d)c(\d)/g)) {
      const isThisOne = (strip) => strip.value === value && wayOf(strip) === (isDown ? "down" : "across") && !next.has(strip);
      next.set(strips.find(isThisOne), [row - 1, column - 1]);
    }
  });
  await change(next, solutions === 1 ? "This is the only solution." : `This is one of ${counted(solutions, "solution")}.`);
});

const open = (puzzle) => location.assign(`/tiles?${new URLSearchParams(puzzle)}`);
const typed = () => Object.fromEntries(new FormData(byId("own")));
byId("new").onclick = action(async () => open(await post("/api/tiles/new", { side: Number(byId("side").value) })));
byId("own").onsubmit = action(async () => open(await post("/api/tiles/read", typed())), byId("unread"));

show();
noteCompiling();
