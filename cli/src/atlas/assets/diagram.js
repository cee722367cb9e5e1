// Draws a form's bits. Words go in memory order, each with its highest bit on the left.

import { address, bitsText, h, runs } from "./dom.js";
import { placeOf } from "./model.js";

/** @typedef {import("./model.js").Form} Form */
/**
 * Some bits with one meaning.
 * @typedef {object} Owner
 * @property {string} name
 * @property {string} colour A key of `COLOURS`.
 * @property {number[]} bits
 * @property {string} [field] The row of the table of fields that explains it.
 * @property {boolean} [isRest] They are what a structured immediate has besides its parts.
 */

export const WORD = 32;

/** About how much text fits across one bit, with one word to a line. */
const LETTERS_PER_BIT = 3.4;

/** The classes that the style colours, and what each means. */
const COLOURS = new Map([
  ["fixed", "fixed"],
  ["opcode", "opcode"],
  ["vector", "vector register"],
  ["source", "source operand"],
  ["number", "number"],
  ["named", "choice or structured"],
  ["flag", "flag"],
  ["unexplained", "unexplained"],
]);

const COLOUR_OF_KIND = new Map([
  ["vector", "vector"],
  ["source", "source"],
  ["unsigned", "number"],
  ["signed", "number"],
  ["choice", "named"],
  ["structured", "named"],
]);

/** @type {(field: import("./model.js").Field) => string} */
export const colourOf = (field) => COLOUR_OF_KIND.get(field.kind) ?? "flag";

/** @type {(form: Form, position: number) => number} */
export const bitAt = (form, position) => (form.words[Math.floor(position / WORD)] >>> position % WORD) & 1;

/** @type {(word: number) => number[]} */
const positionsIn = (word) => Array.from({ length: WORD }, (_, at) => WORD * (word + 1) - 1 - at);

/**
 * A structured immediate's parts, unless they overlap because they belong to different spellings.
 * @type {(field: import("./model.js").Field) => [string, number[]][]}
 */
export function separateParts(field) {
  const all = field.parts.flatMap(([, bits]) => bits);
  return new Set(all).size === all.length ? field.parts : [];
}

/**
 * The owner of each position. Of two fields that share a bit, the first has it.
 * @type {(form: Form) => Owner[]}
 */
export function owners(form) {
  const { layout } = form;
  const all = form.words.flatMap((_, word) => positionsIn(word).reverse());
  /** @type {Owner[]} */
  const claims = [
    ...layout.fields.flatMap((it) => {
      const common = { colour: colourOf(it), field: it.name };
      const parts = separateParts(it).map(([name, bits]) => ({ ...common, name, bits }));
      return [...parts, { ...common, name: it.name, bits: it.bits, isRest: parts.length > 0 }];
    }),
    { name: "unexplained", colour: "unexplained", bits: layout.unexplained, field: "unexplained" },
    { name: "opcode", colour: "opcode", bits: form.family.opcode_bits, field: "opcode" },
    { name: "literal", colour: "number", bits: all.slice(8 * layout.size) },
  ];
  const isFree = (/** @type {number} */ at) => claims.every((it) => !it.bits.includes(at));
  const fixed = { name: "fixed", colour: "fixed", bits: all.filter(isFree), field: "fixed" };
  return all.map((at) => claims.find((it) => it.bits.includes(at)) ?? fixed);
}

/** @type {(form: Form, owner: Owner, run: number[], isLarge: boolean) => string} */
function caption(form, owner, run, isLarge) {
  if (owner.colour === "unexplained" || owner.isRest) return "";
  if (owner.colour === "fixed") return run.map((at) => bitAt(form, at)).join("");
  if (run.length === owner.bits.length) {
    return owner.colour === "opcode" ? `${isLarge ? "opcode" : "op"} ${form.opcode}` : owner.name;
  }
  const [high, low] = [run[0], run[run.length - 1]].map((at) => owner.bits.indexOf(at));
  return `${owner.name}[${high === low ? high : `${high}:${low}`}]`;
}

/**
 * What fits upright in a small diagram: a short name, or the `neg` of `src0_neg`.
 * @type {(name: string) => string}
 */
function abbreviation(name) {
  const [whole] = name.split("[");
  return [whole, whole.slice(whole.lastIndexOf("_") + 1)].find((it) => it.length <= 5) ?? "";
}

/** @type {(at: number, length?: number) => string} */
const columns = (at, length = 1) => `grid-column: ${WORD - (at % WORD)} / span ${length}`;

/** @typedef {{isLarge: boolean, across: number, changed: Set<string>}} Look With `across` words to a line. */

/** @type {(form: Form, owned: Owner[], word: number, look: Look) => Node[]} */
function segments(form, owned, word, { isLarge, across, changed }) {
  const each = runs(positionsIn(word), (a, b) => {
    const { bits } = owned[a];
    return owned[a] === owned[b] && bits.indexOf(a) === bits.indexOf(b) + 1;
  });
  return each.map((run) => {
    const owner = owned[run[0]];
    const text = caption(form, owner, run, isLarge);
    const isTight = text.length > (run.length * LETTERS_PER_BIT) / across && run.length <= across + 1;
    const shown = isTight && !isLarge ? abbreviation(text) : text;
    const marks = { tight: isTight, rest: owner.isRest, changed: changed.has(owner.name) };
    const classes = [owner.colour, ...Object.entries(marks).flatMap(([mark, is]) => (is ? [mark] : []))];
    const attributes = {
      href: owner.field && address(placeOf(form, owner.field)),
      // The table of fields has the same links, in an order that suits a keyboard.
      tabindex: -1,
      title: owner.isRest ? `${owner.name}: in none of its parts` : `${owner.name}: ${bitsText(owner.bits)}`,
      style: columns(run[0], run.length),
      "data-field": owner.field,
      "data-bits": run.join(" "),
    };
    return h(`a.segment.${classes.join(".")}`, attributes, h("span", {}, shown));
  });
}

/** @type {(form: Form) => number[]} */
export const adoptedBits = (form) => form.layout.fields.flatMap((it) => it.adopted);

/** @type {(form: Form, word: number) => Node[]} */
function adoptionMarks(form, word) {
  const adopted = adoptedBits(form);
  const here = positionsIn(word).filter((at) => adopted.includes(at));
  return here.map((at) => h("span.adopted", { style: columns(at), "data-bit": at }));
}

/** @type {(word: number, step: number) => Node[]} */
export const ruler = (word, step) =>
  positionsIn(word)
    .filter((at) => at % step === 0 || at % WORD === WORD - 1)
    .map((at) => h("span.position", { style: columns(at) }, at));

/**
 * Each word on a line of its own, with its positions above and the example's bits below.
 * @type {(form: Form) => HTMLElement}
 */
export function largeDiagram(form) {
  const owned = owners(form);
  const words = form.words.map((_, word) => {
    const values = positionsIn(word).map((at) => {
      const isConstant = ["fixed", "opcode"].includes(owned[at].colour);
      return h(`span.value.${isConstant ? "constant" : ""}`, { "data-bit": at }, bitAt(form, at));
    });
    const drawn = segments(form, owned, word, { isLarge: true, across: 1, changed: new Set() });
    return h("div.word", {}, ruler(word, 1), drawn, adoptionMarks(form, word), values);
  });
  const label = `The bits of ${form.mnemonic}; the table of fields says the same`;
  return h("div.diagram.large", { role: "img", "aria-label": label }, words);
}

/**
 * `across` words to a line, with a bar under the fields named in `changed`. The first line's
 * positions are left to the caller.
 * @type {(form: Form, across: number, changed: Set<string>) => HTMLElement}
 */
export function smallDiagram(form, across, changed) {
  const owned = owners(form);
  const words = form.words.map((_, word) => {
    const drawn = segments(form, owned, word, { isLarge: false, across, changed });
    return h("div.word", {}, word >= across && ruler(word, 4), drawn, adoptionMarks(form, word));
  });
  return h("div.diagram.small", { role: "img", "aria-label": `The bits on ${form.target.name}` }, words);
}

/** @type {(colour: string) => HTMLElement} */
export const swatch = (colour) => h(`span.swatch.${colour}`, {});

/** @type {() => HTMLElement} */
export function legend() {
  const keys = [...COLOURS].map(([colour, meaning]) => h("li", {}, swatch(colour), meaning));
  const adopted = h("li", {}, h("span.swatch.source", {}, h("span.adopted", {})), "adopted");
  return h("ul.legend", { "aria-label": "Colours" }, keys, adopted);
}
