// The pages about whole targets: the overview, the comparison of two, and the solver's log.

import { code, counted, describe, figure, file, formLink, h, joined, link, notFound } from "./dom.js";
import { prose, row, some, table, tabs } from "./dom.js";
import { adoptionText } from "./evidence.js";
import { PROPERTIES, familyNames, formsByName, isRenumbered, mnemonics, moves } from "./model.js";
import { positions, release, targetNamed, targets } from "./model.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {import("./model.js").Target} Target */

const SAMPLES = ["v_cndmask_b32_e64", "s_waitcnt", "s_load_dwordx4", "buffer_load_dword", "v_add_f32_dpp"];

const SHORTCUTS = [
  ["/", "search"],
  ["↑ ↓ Enter", "choose a result"],
  ["j k", "next and previous result"],
  ["[ ]", "previous and next target or family"],
  ["t", "light or dark"],
];

/** @type {(target: Target, key: string) => Child} */
function tally(target, key) {
  const count = target.forms.filter((it) => PROPERTIES.get(key)?.[1](it)).length;
  return count ? link({ in: target.name, only: key }, figure(count)) : "0";
}

/** @type {(target: Target) => HTMLElement} */
function targetRow(target) {
  const { name, forms } = target;
  const isKnown = forms.some((it) => it.verdict.state !== "unknown");
  const drawn = row(name, target.assembler, target.wave, link({ in: name }, figure(forms.length)),
    tally(target, "adopted"), tally(target, "unexplained"));
  const title = forms[0]?.verdict.reason;
  const unknown = h("td.quiet", { colspan: 2, title }, "unknown to the translator");
  const known = ["translates", "refused"].map((key) => h("td", {}, tally(target, key)));
  drawn.append(...(isKnown ? known : [unknown]));
  return drawn;
}

/** @type {(family: string) => HTMLElement} */
function familyRow(family) {
  const counts = targets.map(({ name, forms }) => {
    const count = forms.filter((it) => it.family.name === family).length;
    return count > 0 && link({ in: name, of: family }, figure(count));
  });
  return row(link({ opcodes: family }, code(family)), ...counts);
}

/** @type {() => Child[]} */
export function overviewPage() {
  const forms = targets.reduce((sum, it) => sum + it.forms.length, 0);
  const samples = SAMPLES.filter((it) => formsByName.has(it)).map((it) => formLink(it));
  const headings = ["Forms", "With adopted bits", "With unexplained bits", "Translate", "Do not"];
  return [
    h("h1", {}, "AMD GPU instruction encodings"),
    h("p.lead", {},
      `${counted(forms, "form")} of ${counted(mnemonics.length, "mnemonic")} `,
      `in ${counted(targets.length, "target")}. `,
      "Every bit here was inferred from an assembler's answers, and each field shows the probes behind it.",
      samples.length > 0 && [" Try ", ...joined(samples, ", "), "."]),
    table("figures.targets", ["Target", "Assembler", "Wave", ...headings], targets.map(targetRow)),
    h("dl.terms", {},
      h("dt", {}, "Form"),
      h("dd", {}, "A mnemonic with one shape of operands. Bit 32 is the lowest of its second word."),
      h("dt", {}, "Adopted"),
      h("dd", {}, "No legal instruction of the form moves the bit, so it comes from the form's family."),
      h("dt", {}, "Unexplained"),
      h("dd", {}, "The bit is in no field and identifies nothing. The hardware may still read it."),
      h("dt", {}, "Translates"),
      h("dd", {}, `wavelift ${release} translates an example of the form. It may refuse other operands.`),
      h("dt", {}, "Keys"),
      h("dd", {}, joined(SHORTCUTS.map(([key, use]) => h("span", {}, h("kbd", {}, key), ` ${use}`)), " · "))),
    h("h2", {}, "Forms in each family"),
    table("figures.families", ["Family", ...targets.map((it) => it.name)], familyNames.map(familyRow)),
  ];
}

/**
 * Compares the first shape of each mnemonic, as `wavelift diff` does.
 * @type {(from: Target, to: Target) => Child[]}
 */
function differences(from, to) {
  /** @type {HTMLElement[]} */
  const renumbered = [];
  /** @type {Map<string, string[]>} */
  const moved = new Map();
  for (const name of mnemonics) {
    const [before, after] = [from, to].map((it) => it.shapes.get(name)?.[0]);
    if (!before || !after) continue;
    if (isRenumbered(before, after)) {
      const numbers = [before, after].map((it) => `${it.family.name} ${it.opcode}`);
      renumbered.push(row(formLink(name, to.name), ...numbers));
    }
    for (const it of moves(positions(before), positions(after))) {
      file(moved, JSON.stringify([after.family.name, it.name, describe(it.from), describe(it.to)]), name);
    }
  }
  const movedRows = [...moved.keys()].sort().map((key) => {
    /** @type {string[]} */
    const [family, field, ...bits] = JSON.parse(key);
    return row(family, code(field), ...bits, some(moved.get(key) ?? [], 1, (it) => formLink(it, to.name)));
  });
  /** @type {(name: string, count: number, title: string, content: Child) => HTMLElement} */
  const section = (name, count, title, content) =>
    h(`details.${name}`, { open: name !== "renumbered" || count < 50 },
      h("summary", {}, `${figure(count)} ${title}`), count > 0 && content);
  /** @type {(name: string, has: Target, lacks: Target) => HTMLElement} */
  const onlyIn = (name, has, lacks) => {
    const names = mnemonics.filter((it) => has.shapes.has(it) && !lacks.shapes.has(it));
    return section(name, names.length, name, some(names, 24, (it) => formLink(it, has.name)));
  };
  const pair = [from.name, to.name];
  return [
    onlyIn("added", to, from),
    onlyIn("removed", from, to),
    section("renumbered", renumbered.length, "renumbered", table("", ["Mnemonic", ...pair], renumbered)),
    section("moved", moved.size, "fields moved", table("", ["Family", "Field", ...pair, "In"], movedRows)),
  ];
}

/** @type {(keys: URLSearchParams) => Child[]} */
export function diffPage(keys) {
  const latest = targets.slice(-2).map((it) => it.name);
  const names = [keys.get("diff") || latest[0], keys.get("to") || latest[latest.length - 1]];
  const [from, to] = names.map(targetNamed);
  if (!from || !to) return notFound(`There is no target named ${names[from ? 1 : 0]}.`);
  return [
    h("h1", {}, `From ${from.name} to ${to.name}`),
    h("div.pair", {},
      "From", tabs("From", targets.map((it) => [it.name, { diff: it.name, to: to.name }]), from.name),
      "To", tabs("To", targets.map((it) => [it.name, { diff: from.name, to: it.name }]), to.name)),
    h("p.quiet", {}, "Mnemonics are matched by name, so one that was renamed is both removed and added."),
    ...differences(from, to),
  ];
}

/** @type {(keys: URLSearchParams) => Child[]} */
export function logPage(keys) {
  const target = targetNamed(keys.get("log") || targets[0].name);
  if (!target) return notFound(`There is no target named ${keys.get("log")}.`);
  /** @type {(names: string[]) => HTMLElement} */
  const subjects = (names) => h("p", {}, "In ", some(names, 3, (it) => formLink(it, target.name)));
  /** @type {(title: string, meaning: string, rows: HTMLElement[]) => Child} */
  const section = (title, meaning, rows) => [
    h("h2", {}, `${title}: ${rows.length || "none"}`),
    h("p.quiet", {}, meaning),
    rows.length > 0 && h("table.log", {}, h("tbody", {}, rows)),
  ];
  /** @type {(key: "equivalences" | "oddities" | "warnings") => HTMLElement[]} */
  const notes = (key) => target.logs.flatMap(([family, log]) =>
    log[key].map((it) => row(family, [prose(it.message), subjects(it.mnemonics)])));
  const adoptions = target.logs.flatMap(([family, log]) => log.adoptions.map((it) =>
    row([`${family} `, code(it.field)], h("div", {}, ...adoptionText(it, target.name), subjects(it.mnemonics)))));
  const refused = target.logs.flatMap(([family, log]) => log.refused.map((it) =>
    row([`${family} `, code(it.mnemonic), ` ${it.field}`],
      [prose(it.reason), it.readings.map((text) => h("p.quiet", {}, text))])));
  const unprobed = target.unprobed.map((it) => row([code(it.example), h("p.quiet", {}, prose(it.reason))]));
  return [
    h("div.title", {},
      h("h1", {}, `Solver log of ${target.name}`),
      tabs("Target", targets.map((it) => [it.name, { log: it.name }]), target.name)),
    section("Refused", "Forms with no single reading. They are not in the tables.", refused),
    section("Warnings", "Fields that disagree with their family.", notes("warnings")),
    section("Adoptions", "Widths that come from the family, and not from probes.", adoptions),
    section("Equivalences", "Readings that no legal instruction tells apart.", notes("equivalences")),
    section("Oddities", "What the assembler takes, and then leaves out of the bytes.", notes("oddities")),
    section("Not probed", "What the disassembler prints, and the solver cannot probe.", unprobed),
  ];
}
