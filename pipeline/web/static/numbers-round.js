// The round that is entered: its tiles, target and rules.

import { byId, counted, disable, element } from "./site.js";

const deck = [...document.querySelectorAll("#deck button")];
const digitRows = [...byId("digits").children];
const ruleBoxes = [...document.querySelectorAll("#rules input")];
const target = byId("target");
const { least, greatest } = target.dataset;
const roundSize = Number(byId("picks").dataset.size);
let picked = [];

const words = (text) => text.match(/[^\s,]+/g) ?? [];
const isShowTarget = () => /^\d+$/.test(target.value) && +target.value >= least && +target.value <= greatest;
const targetDigits = () => (/^\d{1,3}$/.test(target.value) ? [...target.value.padStart(3, "0")] : null);

export const isFree = () => byId("free").checked;
const tiles = () => (isFree() ? words(byId("tiles").value) : picked.map((tile) => tile.value));
export const rules = () => (isFree() ? ruleBoxes.filter((box) => box.checked).map((box) => box.name) : []);
export const round = (names = rules()) => ({
  tiles: tiles(),
  target: target.value,
  ...Object.fromEntries(names.map((name) => [name, true])),
});

/** What the round still needs, or "" if it is complete. */
export function whatIsMissing() {
  const left = roundSize - picked.length;
  const needs = isFree()
    ? [!tiles().length && "Type some tiles.", !target.value.trim() && "Type a target."]
    : [
        left && `Pick ${counted(left, picked.length ? "more tile" : "tile")}.`,
        !isShowTarget() && `Set a target from ${least} to ${greatest}.`,
      ];
  return needs.filter(Boolean).join(" ");
}

function show() {
  const shown = isFree() ? tiles() : Array.from({ length: roundSize }, (_, place) => tiles()[place] ?? "");
  byId("picks").replaceChildren(...shown.map((tile) => element("li", "", ...(tile ? [tile] : []))));
  byId("deck-entry").hidden = isFree();
  byId("free-entry").hidden = !isFree();
  for (const tile of deck) {
    const isPicked = tile.classList.toggle("picked", picked.includes(tile));
    disable(tile, isPicked ? "This tile is picked." : picked.length === roundSize && `A round has ${roundSize} tiles.`);
  }
  disable(byId("undo"), !picked.length && "No tile is picked.");
  digitRows.forEach((row, place) => {
    for (const button of row.querySelectorAll("button")) button.ariaPressed = button.value === targetDigits()?.[place];
  });
}

// In the address

/** A round of the show needs no `entry`, and nor does an empty deck. */
export function roundQuery() {
  const given = Object.entries({ tiles: tiles().join(" "), target: target.value }).filter(([, value]) => value);
  const entry = isFree() ? "free" : given.length && whatIsMissing() && "deck";
  return [...given, ...rules().map((name) => ["rule", name]), ...(entry ? [["entry", entry]] : [])];
}

export function restoreRound(query) {
  const wanted = words(query.get("tiles") ?? "");
  byId("tiles").value = wanted.join(" ");
  target.value = query.get("target") ?? "";
  for (const box of ruleBoxes) box.checked = query.getAll("rule").includes(box.name);
  picked = [];
  for (const value of wanted) picked.push(deck.find((tile) => tile.value === value && !picked.includes(tile)));
  const isInDeck = picked.length <= roundSize && picked.every(Boolean) && !query.has("rule");
  const isShowRound = picked.length === roundSize && isShowTarget();
  const entry = query.get("entry") ?? (isShowRound || !wanted.length ? "deck" : "free");
  byId(isInDeck && entry === "deck" ? "from-deck" : "free").checked = true;
  if (isFree()) picked = [];
  show();
}

// Entering it

/** Calls `onChange` after each change, with whether it is one that Back should undo. */
export function watchRound(onChange) {
  const changed = ({ isNewStep = false } = {}) => {
    show();
    onChange(isNewStep);
  };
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
        target.value = (targetDigits() ?? [..."000"]).with(place, button.value).join("");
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
    changed({ isNewStep: true });
  };
  byId("from-deck").onchange = byId("free").onchange = () => {
    if (isFree() && picked.length) byId("tiles").value = picked.map((tile) => tile.value).join(" ");
    changed({ isNewStep: true });
  };
  for (const input of [target, byId("tiles"), ...ruleBoxes]) input.oninput = () => changed();
  for (const input of [target, byId("tiles")]) input.onkeydown = (event) => event.key === "Enter" && byId("solve").click();
}
