// A sudoku and the progress on it, as the address holds them. A digit counts from 1, and 0 is a blank.

const NINE = [1, 2, 3, 4, 5, 6, 7, 8, 9];

export class Game {
  /** `houses` has, for each cell, the names of its row, its column and its box. */
  constructor(houses, query) {
    this.houses = houses;
    this.gap = houses.length > 81 ? " " : "";
    const puzzle = query.get("puzzle") ?? "";
    // Pencil marks take nine characters to a cell, and a cell with one mark is a clue.
    const words = puzzle.length === 729 && !this.gap ? puzzle.match(/.{9}/g) : [];
    const marks = words.map((word) => NINE.filter((digit) => word.includes(digit)));
    this.clues = marks.length ? marks.map((each) => (each.length === 1 ? each[0] : 0)) : this.read(puzzle);
    this.marks = marks.map((each) => ([1, 9].includes(each.length) ? null : each));
    this.own = this.read(query.get("digits") ?? "");
    /** The candidates that hints have ruled out, such as `r1c2-3`. */
    this.removed = query.get("removed")?.split(" ") ?? [];
    this.isPlaying = query.get("mode") === "play";
  }

  read(text) {
    const digits = text.split(this.gap).map(Number);
    return this.houses.map((_, place) => (digits[place] > 0 && digits[place] ** 2 <= this.houses.length ? digits[place] : 0));
  }

  write(digits) {
    return digits.map((digit) => digit || ".").join(this.gap);
  }

  get hasMarks() {
    return this.marks.some(Boolean);
  }

  get puzzle() {
    if (!this.hasMarks) return this.write(this.clues);
    const allowed = this.clues.map((clue, place) => (clue ? [clue] : (this.marks[place] ?? NINE)));
    return allowed.flatMap((each) => NINE.map((digit) => (each.includes(digit) ? digit : "."))).join("");
  }

  get query() {
    return {
      puzzle: this.puzzle,
      mode: this.isPlaying && "play",
      digits: this.own.some(Boolean) && this.write(this.own),
      removed: this.removed.join(" "),
    };
  }

  /** While clues are being entered, the player's own digits are set aside. */
  get digits() {
    return this.clues.map((clue, place) => clue || (this.isPlaying ? this.own[place] : 0));
  }

  get isComplete() {
    return this.isPlaying && this.digits.every(Boolean) && !this.clashes().length;
  }

  /** Each digit that is twice in a `house`, or with no house, that its cell's pencil marks don't allow. */
  clashes(digits = this.digits) {
    return digits.flatMap((digit, place) => {
      if (!digit) return [];
      const holds = (house) => digits.some((each, other) => each === digit && other !== place && this.houses[other].includes(house));
      const house = this.houses[place].find(holds);
      return house || this.marks[place]?.includes(digit) === false ? [{ place, digit, house }] : [];
    });
  }

  put(place, digit) {
    if (this.isPlaying) {
      this.own[place] = digit;
    } else if (digit !== this.clues[place] || this.marks[place]) {
      this.clues[place] = digit;
      this.marks[place] = null;
      this.removed = []; // They followed from other clues.
    }
  }

  clear() {
    this.own.fill(0);
    this.removed = [];
    if (this.isPlaying) return;
    this.clues.fill(0);
    this.marks = [];
  }
}
