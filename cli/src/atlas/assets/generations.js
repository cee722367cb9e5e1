// One mnemonic in every target, with what changed from each to the next.

import { bitsText, code, describe, formLink, h, joined, link, runs } from "./dom.js";
import { adoptedBits, bitAt, owners, ruler, separateParts, smallDiagram } from "./diagram.js";
import { counterpart, encodings, isRenumbered, moves, operation, placeOf } from "./model.js";
import { positions, targets } from "./model.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {import("./model.js").Form} Form */
/** @typedef {{name: string, text: Child[]}} Change The name is that of what to underline. */

const VERDICT_WORDS = { translates: "✓ translates", refused: "✕ refused", unknown: "" };

/** @type {(form: Form) => HTMLElement} */
export const verdictBadge = ({ verdict }) =>
  h(`span.verdict.${verdict.state}`, { title: verdict.reason }, VERDICT_WORDS[verdict.state]);

/** @type {(form: Form) => Map<string, number[]>} */
const withParts = (form) => new Map([...form.layout.fields.flatMap(separateParts), ...positions(form)]);

/**
 * The first word's fixed bits down to the first that is not, which is how manuals give a prefix.
 * @type {(form: Form) => string}
 */
function prefix(form) {
  const word = owners(form).slice(0, 32).map((it, at) => (it.colour === "fixed" ? bitAt(form, at) : " "));
  return word.reverse().join("").split(" ")[0];
}

/** @type {(from: number[], to: number[]) => string} */
function movement(from, to) {
  if (from.every((at, weight) => to[weight] === at)) return "wider";
  return to.every((at, weight) => from[weight] === at) ? "narrower" : "moved";
}

/** @type {(before: Form, after: Form) => Change[]} */
function changes(before, after) {
  /** @type {Change[]} */
  const found = [];
  /** @type {(name: string, label: string, ...text: Child[]) => void} */
  const add = (name, label, ...text) => {
    found.push({ name, text: [h("b", {}, label), " ", ...text] });
  };
  if (isRenumbered(before, after)) {
    const isAcross = before.family.name !== after.family.name;
    const [from, to] = [before, after].map((it) => `${isAcross ? `${it.family.name} ` : ""}${it.opcode}`);
    add("opcode", "renumbered", `${from} → ${to}`);
  }
  const [old, fresh] = [before, after].map(prefix);
  if (!old.startsWith(fresh) && !fresh.startsWith(old)) add("fixed", "prefix", `${old} → ${fresh}`);
  if (before.layout.size !== after.layout.size) {
    add("", "size", `${before.layout.size} → ${after.layout.size} bytes`);
  }
  for (const { name, from, to } of moves(withParts(before), withParts(after))) {
    if (from.length === 0) add(name, "new", code(name), ` in ${bitsText(to)}`);
    else if (to.length === 0) add("", "gone", code(name));
    else add(name, movement(from, to), code(name), ` ${describe(from)} → ${describe(to)}`);
  }
  for (const field of after.layout.fields) {
    const was = before.layout.fields.find((it) => it.name === field.name);
    if (!was) continue;
    const [from, to] = [was, field].map((it) => `${it.kind}${it.scale === 1 ? "" : ` × ${it.scale}`}`);
    if (from !== to) add(field.name, "read as", code(field.name), ` ${from} → ${to}`);
  }
  return found;
}

/**
 * Equal for two forms whose rows would show the same.
 * @type {(form: Form) => string}
 */
function drawing(form) {
  const bits = owners(form).map((it, at) =>
    (["fixed", "opcode"].includes(it.colour) ? bitAt(form, at) : [it.name, it.colour]));
  return JSON.stringify([bits, adoptedBits(form)]);
}

/** @type {(mnemonic: string, absent: import("./model.js").Target[]) => HTMLElement} */
function absentRow(mnemonic, absent) {
  const others = (encodings.get(operation(mnemonic)) ?? []).flatMap((name) => {
    const holder = absent.find((it) => it.shapes.has(name));
    return holder ? [formLink(name, holder.name)] : [];
  });
  return h("div.generation.absent", {},
    h("div.who", {}, joined(absent.map((it) => h("span", {}, it.name)))),
    h("p", {}, "No form has this name.", others.length > 0 && [" See ", ...joined(others, ", "), "."]));
}

/** @type {(forms: Form[], chosen: Form, before: Form | undefined, across: number) => HTMLElement} */
function presentRow(forms, chosen, before, across) {
  const shown = forms.includes(chosen) ? chosen : forms[0];
  const found = before ? changes(before, shown) : [];
  const names = forms.map((it) =>
    h("span", {}, link(placeOf(it), it.target.name), it.verdict.state !== "unknown" && verdictBadge(it)));
  const list = found.map((it) => h("li", {}, ...it.text));
  return h("div.generation", { "aria-current": shown === chosen },
    h("div.who", {}, joined(names)),
    h("div", {},
      smallDiagram(shown, across, new Set(found.map((it) => it.name))),
      list.length > 0 && h("ul.changes", { "aria-label": `Since ${before?.target.name}` }, list)));
}

/**
 * Neighbours with the same layout share a row.
 * @type {(form: Form) => HTMLElement}
 */
export function generations(form) {
  const all = targets.map((target) => ({ target, found: counterpart(form, target) }));
  const across = all.some((it) => it.found && it.found.words.length > 1) ? [0, 1] : [0];
  const groups = runs(all, ({ found: a }, { found: b }) =>
    (a && b ? drawing(a) === drawing(b) && changes(a, b).length === 0 : a === b));
  /** @type {Form | undefined} */
  let before;
  const rows = groups.map((group) => {
    const forms = group.flatMap((it) => it.found ?? []);
    if (forms.length === 0) return absentRow(form.mnemonic, group.map((it) => it.target));
    const drawn = presentRow(forms, form, before, across.length);
    before = forms[forms.length - 1];
    return drawn;
  });
  const rulers = h("div.diagram.small", {}, across.map((word) => h("div.word", {}, ruler(word, 4))));
  const head = h("div.generation.rulers", { "aria-hidden": true }, h("div", {}), rulers);
  return h("div.generations", { style: `--across: ${across.length}` }, head, rows);
}
