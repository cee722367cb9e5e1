// The data that `data.rs` writes, linked up and indexed.

import { byId, file } from "./dom.js";

/**
 * @typedef {object} Field
 * @property {string} name
 * @property {number[]} bits Least significant first.
 * @property {string} kind
 * @property {number} scale
 * @property {number} bias
 * @property {number[]} inverted
 * @property {number[]} adopted
 * @property {string[]} probes
 * @property {[string, number[]][]} parts
 * @property {[number, string][]} choices
 * @property {string[]} takes
 * @property {string | null} span
 */
/** @typedef {{size: number, fields: Field[], unexplained: number[], spare: number[]}} Layout */
/** @typedef {{state: "translates" | "refused" | "unknown", reason?: string}} Verdict */
/** @typedef {{name: string, opcode_bits: number[], aliases: [string, string, string][]}} Family */
/** @typedef {{message: string, mnemonics: string[]}} Note */
/**
 * @typedef {object} Adoption
 * @property {string} field
 * @property {number[]} seen
 * @property {number[]} adopted
 * @property {string[]} donors
 * @property {number} donor_count
 * @property {string} reason
 * @property {string[]} mnemonics
 */
/**
 * @typedef {object} Log
 * @property {Adoption[]} adoptions
 * @property {Note[]} equivalences
 * @property {Note[]} oddities
 * @property {Note[]} warnings
 * @property {{mnemonic: string, field: string, reason: string, readings: string[]}[]} refused
 */
/**
 * @typedef {{code: number, length: number} & (
 *   {means: "registers", file: "scalar" | "trap" | "vector" | "accumulator"}
 *   | {means: "integers", first: number, step: number}
 *   | {means: "float", single: string}
 *   | {means: "special", single: string}
 *   | {means: "literal"})} Source
 */
/**
 * @typedef {object} StoredTarget
 * @property {string} name
 * @property {string} assembler
 * @property {number} wave
 * @property {Source[]} sources
 * @property {Family[]} families
 * @property {[string, number, number, number, number, string, number[]][]} forms
 * @property {[string, Log][]} logs
 * @property {{example: string, reason: string}[]} unprobed
 */
/**
 * @typedef {object} Stored
 * @property {string} wavelift
 * @property {StoredTarget[]} targets
 * @property {Field[]} fields
 * @property {(Omit<Layout, "fields"> & {fields: number[]})[]} layouts
 * @property {Verdict[]} verdicts
 */
/** @typedef {Omit<StoredTarget, "forms"> & {forms: Form[], shapes: Map<string, Form[]>}} Target */
/**
 * @typedef {object} Form
 * @property {string} mnemonic
 * @property {Target} target
 * @property {Family} family
 * @property {number} opcode
 * @property {Layout} layout
 * @property {Verdict} verdict
 * @property {string} example
 * @property {number[]} words The example's, with its literal if it has one.
 */

/** @type {Stored} */
const stored = JSON.parse(byId("data").textContent ?? "");

export const release = stored.wavelift;

/** @type {Layout[]} */
const layouts = stored.layouts.map((it) => ({ ...it, fields: it.fields.map((at) => stored.fields[at]) }));

/** @type {Target[]} The oldest first. */
export const targets = stored.targets.map((it) => {
  /** @type {Target} */
  const target = { ...it, forms: [], shapes: new Map() };
  target.forms = it.forms.map(([mnemonic, family, opcode, layout, verdict, example, words]) => ({
    mnemonic, target, opcode, example, words,
    family: it.families[family], layout: layouts[layout], verdict: stored.verdicts[verdict],
  }));
  for (const form of target.forms) file(target.shapes, form.mnemonic, form);
  return target;
});

/** @type {Map<string, Form[]>} Each mnemonic's forms in all targets. */
export const formsByName = new Map();
for (const form of targets.flatMap((it) => it.forms)) file(formsByName, form.mnemonic, form);

export const mnemonics = [...formsByName.keys()].sort();

export const familyNames = [...new Set(targets.flatMap((it) => it.families.map(({ name }) => name)))].sort();

/** @type {(name: string | null) => Target | undefined} */
export const targetNamed = (name) => targets.find((it) => it.name === name);

/**
 * The mnemonic without the suffix that names its encoding.
 * @type {(mnemonic: string) => string}
 */
export const operation = (mnemonic) => mnemonic.replace(/(_e32|_e64)?(_sdwa|_dpp)?$/, "");

/** @type {Map<string, string[]>} Each operation's mnemonics. */
export const encodings = new Map();
for (const mnemonic of mnemonics) file(encodings, operation(mnemonic), mnemonic);

/** @type {(form: Form) => Log | undefined} */
export const logOf = (form) => form.target.logs.find(([family]) => family === form.family.name)?.[1];

/** @type {(form: Form) => Form[]} */
export const shapesOf = (form) => form.target.shapes.get(form.mnemonic) ?? [];

/**
 * @param {Form} form
 * @param {string} [field]
 * @returns {import("./dom.js").Place}
 */
export function placeOf(form, field) {
  const shape = shapesOf(form).indexOf(form);
  return { form: form.mnemonic, target: form.target.name, shape: shape ? shape + 1 : undefined, field };
}

/**
 * The shape of the same mnemonic in `target` that is most like this one.
 * @type {(form: Form, target: Target) => Form | undefined}
 */
export function counterpart(form, target) {
  if (target === form.target) return form;
  /** @type {(it: Form) => string[]} */
  const traits = (it) => [it.family.name, `${it.layout.size}`, ...it.layout.fields.map(({ name }) => name)];
  const own = new Set(traits(form));
  /** @type {(other: Form) => number} */
  const likeness = (other) => traits(other).reduce((sum, it) => sum + (own.has(it) ? 1 : -1), 0);
  return [...(target.shapes.get(form.mnemonic) ?? [])].sort((a, b) => likeness(b) - likeness(a))[0];
}

/**
 * The positions of each field, the opcode among them.
 * @type {(form: Form) => Map<string, number[]>}
 */
export const positions = (form) =>
  new Map(form.layout.fields.map((it) => [it.name, it.bits])).set("opcode", form.family.opcode_bits);

/** @typedef {{name: string, from: number[], to: number[]}} Move With no bits where a side lacks it. */

/** @type {(before: Map<string, number[]>, after: Map<string, number[]>) => Move[]} */
export function moves(before, after) {
  const names = [...new Set([...after.keys(), ...before.keys()])];
  const all = names.map((name) => ({ name, from: before.get(name) ?? [], to: after.get(name) ?? [] }));
  return all.filter(({ from, to }) => from.join() !== to.join());
}

/** @type {(before: Form, after: Form) => boolean} */
export const isRenumbered = (before, after) =>
  before.opcode !== after.opcode || before.family.name !== after.family.name;

/** @type {Map<string, [string, (form: Form) => boolean]>} What a search can ask for, by its key. */
export const PROPERTIES = new Map([
  ["translates", ["Translates", (form) => form.verdict.state === "translates"]],
  ["refused", ["Does not translate", (form) => form.verdict.state === "refused"]],
  ["adopted", ["Has adopted bits", (form) => form.layout.fields.some((it) => it.adopted.length > 0)]],
  ["unexplained", ["Has unexplained bits", (form) => form.layout.unexplained.length > 0]],
]);
