// The sudoku's cells: what they show, and what is typed into them.

import { byId, element } from "./site.js";

export const grid = byId("grid");
const cells = [...grid.querySelectorAll("input")];
export const names = cells.map((cell) => cell.name);
export const houses = cells.map((cell) => cell.dataset.houses.split(","));
export const symbols = grid.dataset.symbols.split(" ");

const MOVES = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -symbols.length, ArrowDown: symbols.length };
const BLANK = /[-.0]/;
const SEPARATOR = /[\s,|]/;

const digitOf = (text) => symbols.findIndex((symbol) => symbol.toUpperCase() === text.toUpperCase()) + 1;
const mayGoOn = (start) => symbols.some((symbol) => symbol !== start && symbol.startsWith(start));

function pencilMarks(game, place) {
  return symbols.map((symbol, index) => {
    const isRemoved = game.isPlaying && game.removed.includes(`${names[place]}-${symbol}`);
    const isMarked = game.marks[place]?.includes(index + 1);
    return element(isRemoved ? "s" : "span", "", isRemoved || isMarked ? symbol : "");
  });
}

/** `flagged` gives the names of the cells for each class. A `solution` covers the player's digits that differ from it. */
export function draw(game, { solution, flagged = {} }) {
  const digits = game.digits.map((digit, place) => (solution && solution[place] !== digit ? 0 : digit));
  const clashing = game.clashes(digits).map(({ place }) => place);
  cells.forEach((cell, place) => {
    cell.value = cell.defaultValue = symbols[digits[place] - 1] ?? "";
    cell.placeholder = solution && !cell.value ? symbols[solution[place] - 1] : "";
    cell.readOnly = game.isPlaying && game.clues[place] > 0;
    cell.className = Object.keys(flagged).filter((name) => flagged[name].includes(cell.name)).join(" ");
    cell.classList.toggle("own", game.isPlaying && !cell.readOnly);
    cell.setAttribute("aria-invalid", clashing.includes(place));
    cell.nextElementSibling?.replaceChildren(...(cell.value || solution ? [] : pencilMarks(game, place)));
  });
}

/** Calls `put` with a cell's place and its new digit, or `refuse` with why not. */
export function followTyping({ isPlaying, put, refuse }) {
  let place = 0;
  let begun = ""; // What has just been typed in this cell, if it may be the start of a longer number.

  const moveBy = (step) => cells[place + step]?.focus();
  // Clues are typed in a run, but a player stays on a cell.
  const moveOn = (step = 1) => isPlaying() || moveBy(step);

  function type(key) {
    const text = digitOf(begun + key) ? begun + key : key;
    if (!digitOf(text) && !BLANK.test(key) && !SEPARATOR.test(key)) {
      return refuse(`“${key}” is not one of ${symbols[0]} to ${symbols.at(-1)}, or a dot for a blank.`);
    }
    if (begun && text === key) moveOn(); // That number was whole after all.
    begun = mayGoOn(text) ? text : "";
    if (SEPARATOR.test(key)) return;
    put(place, digitOf(text));
    if (!begun) moveOn();
  }

  /** A phone's keyboard names no key, and its input can't be prevented. So that is undone, and typed again here. */
  function retype({ target, data }) {
    target.value = target.defaultValue;
    for (const key of data?.normalize("NFKC") ?? "") type(key);
  }

  function erase() {
    begun = "";
    put(place, 0);
  }

  cells.forEach((cell, index) => {
    cell.onfocus = cell.onclick = () => {
      [place, begun] = [index, ""];
      for (const other of cells) other.tabIndex = other === cell ? 0 : -1;
      cell.select();
    };
    cell.addEventListener("compositionend", retype);
    cell.oninput = (event) => {
      if (event.inputType.includes("Composition")) return; // Its text may yet change.
      if (event.inputType.startsWith("delete")) erase();
      else retype(event);
    };
    cell.onkeydown = (event) => {
      if (event.altKey || event.metaKey) return; // With an arrow, that is Back or Forward.
      if (event.key in MOVES) moveBy(MOVES[event.key]);
      else if (event.key === "Backspace" && !cell.value) moveOn(-1);
      else if (["Backspace", "Delete"].includes(event.key) && !cell.readOnly) erase();
      else return;
      event.preventDefault();
    };
  });
}
