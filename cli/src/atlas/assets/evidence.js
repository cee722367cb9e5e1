// A form's fields, each with what the solver saw, and the log's remarks on the form.

import { bitsText, code, counted, describe, formLink, h, joined, link, prose, some, table } from "./dom.js";
import { bitAt, colourOf, owners, swatch } from "./diagram.js";
import { logOf, placeOf } from "./model.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {import("./model.js").Form} Form */
/** @typedef {import("./model.js").Field} Field */

const MOST_PROBES = 16;

const IDENTITY = [
  ["opcode", "The bits that differ between the family's opcodes. A manual's field may be wider."],
  ["fixed", "With the opcode, they identify the form."],
];

/** @type {(adoption: import("./model.js").Adoption, target: string) => Child[]} */
export const adoptionText = (adoption, target) => [
  h("b", {}, `Adopted ${bitsText(adoption.adopted)}: `),
  prose(adoption.reason),
  `. Probes moved ${adoption.seen.length ? bitsText(adoption.seen) : "no bits"}. `,
  `They moved the whole field in ${counted(adoption.donor_count, "form")}, such as `,
  joined(adoption.donors.map((it) => formLink(it, target)), ", "),
  ".",
];

/** @type {(form: Form, field: Field) => Child} */
function adoptionsOf(form, field) {
  if (field.adopted.length === 0) return [];
  const entries = (logOf(form)?.adoptions ?? []).filter((it) =>
    it.field === field.name && it.adopted.join() === field.adopted.join()
    && it.mnemonics.includes(form.mnemonic));
  if (entries.length === 0) {
    return h("p.adoption", {}, h("b", {}, `Adopted ${bitsText(field.adopted)}: `), "the log has no entry.");
  }
  return entries.map((it) => h("p.adoption", {}, ...adoptionText(it, form.target.name)));
}

/** @type {(form: Form, field: Field) => Child[]} */
function reading(form, field) {
  const sharing = form.layout.fields.filter((it) =>
    it !== field && it.bits.some((at) => field.bits.includes(at)));
  const remarks = [
    field.scale !== 1 && `scale ${field.scale}`,
    field.bias !== 0 && `bias ${field.bias}`,
    field.inverted.length > 0 && `inverted ${describe(field.inverted)}`,
    sharing.length > 0 && `shares bits with ${sharing.map((it) => it.name).join(", ")}`,
  ];
  return [
    [field.kind, ...remarks.filter(Boolean)].join("; "),
    field.takes.length > 0 && h("p.quiet", {}, field.takes.join(", "), field.span && `; ${field.span}`),
    field.parts.map(([name, bits]) => h("p.quiet", {}, code(name), ` ${bitsText(bits)}`)),
  ];
}

/**
 * The last probes of a choice are its spellings, and each is shown with its value.
 * @type {(field: Field) => Child}
 */
function probesOf({ probes, choices }) {
  const spelled = choices.filter(([, text]) => text);
  const each = probes.map((probe, at) => {
    const value = spelled[at + spelled.length - probes.length]?.[0];
    return h("code.probe", {}, probe, value !== undefined && h("span.quiet", {}, ` = ${value}`));
  });
  const silent = choices.filter(([, text]) => !text).map(([value]) => value);
  return [
    some(each, MOST_PROBES, (it) => it),
    silent.length > 0 && h("p.quiet", {}, `Nothing is written for ${silent.join(", ")}.`),
  ];
}

/**
 * @param {Form} form
 * @param {{name: string, colour: string, bits: number[]}} field
 * @param {Child[]} read How its bits are read.
 * @param {Child[]} evidence
 * @returns {HTMLElement}
 */
function fieldRow(form, { name, colour, bits }, read, evidence) {
  return h("tr", { "data-field": name, "data-bits": bits.join(" ") },
    h("th", { scope: "row" }, swatch(colour), link(placeOf(form, name), code(name))),
    h("td.bits", {}, describe(bits)),
    h("td", {}, ...read),
    h("td", {}, ...evidence));
}

/** @type {(form: Form, notes: import("./model.js").Note[] | undefined) => string[]} */
const messages = (form, notes = []) =>
  notes.filter((it) => it.mnemonics.includes(form.mnemonic)).map((it) => it.message);

/** @type {(form: Form) => HTMLElement} */
function unexplainedRow(form) {
  const { unexplained, spare } = form.layout;
  const ones = unexplained.filter((at) => bitAt(form, at));
  const written = ones.length ? `${bitsText(ones)} as 1, and any other as 0` : "them as 0";
  const disputed = messages(form, logOf(form)?.equivalences).filter((it) => it.includes("unexplained"));
  return fieldRow(form, { name: "unexplained", colour: "unexplained", bits: unexplained }, ["in no field"], [
    `No operand or modifier sets them. The assembler writes ${written}.`,
    spare.length > 0 && ` Sibling forms have an operand in ${bitsText(spare)}.`,
    disputed.map((it) => h("p.dispute", {}, prose(it), ".")),
  ]);
}

/** @type {(form: Form) => HTMLElement} */
export function fieldTable(form) {
  const rows = form.layout.fields.map((field) =>
    fieldRow(form, { ...field, colour: colourOf(field) }, reading(form, field), [
      probesOf(field),
      adoptionsOf(form, field),
    ]));
  const owned = owners(form);
  for (const [name, meaning] of IDENTITY) {
    const owner = owned.find((it) => it.colour === name);
    if (!owner) continue;
    const binary = owner.bits.map((at) => bitAt(form, at)).reverse().join("");
    rows.push(fieldRow(form, owner, [code(`0b${binary}`)], [meaning]));
  }
  if (form.layout.unexplained.length > 0) rows.push(unexplainedRow(form));
  return table("fields", ["Field", "Bits", "Read as", "Evidence: the probes that decided it"], rows);
}

/**
 * The log names mnemonics, so a remark may be on another of its shapes.
 * @type {(form: Form) => Child}
 */
export function remarksOn(form) {
  const log = logOf(form);
  /** @type {(label: string, ...text: Child[]) => HTMLElement} */
  const item = (label, ...text) => h("li", {}, h("span.tag", {}, label), " ", ...text, ".");
  const aliases = form.family.aliases.filter((it) => it.slice(0, 2).includes(form.mnemonic));
  const items = [
    ...messages(form, log?.warnings).map((it) => item("warning", prose(it))),
    ...messages(form, log?.oddities).map((it) => item("oddity", prose(it))),
    ...messages(form, log?.equivalences).map((it) => item("equivalence", prose(it))),
    ...aliases.map(([first, second, words]) => {
      const both = [first, second].map((it) => formLink(it, form.target.name));
      const subject = first === second ? "Two of its shapes" : joined(both, " and ");
      return item("alias", subject, " both assemble to ", code(words));
    }),
  ];
  return items.length > 0 && [h("h2", {}, "The solver's log on this mnemonic"), h("ul.remarks", {}, items)];
}
