// The page of one form.

import { address, code, formLink, h, hex, joined, link, notFound, tabs } from "./dom.js";
import { largeDiagram, legend } from "./diagram.js";
import { fieldTable, remarksOn } from "./evidence.js";
import { generations, verdictBadge } from "./generations.js";
import { counterpart, encodings, formsByName, operation, placeOf, shapesOf, targets } from "./model.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {import("./model.js").Form} Form */

/** @type {(form: Form) => Child} */
function shapeList(form) {
  const shapes = shapesOf(form);
  const each = shapes.map((it) =>
    h("a", { href: address(placeOf(it)), "aria-current": it === form }, code(it.example)));
  return shapes.length > 1 && [
    h("h2", {}, `Its ${shapes.length} shapes on ${form.target.name}`),
    h("nav.shapes", { "aria-label": "Shapes" }, each),
  ];
}

/** @type {(form: Form) => HTMLElement} */
function facts(form) {
  const { family, layout, opcode, target, verdict } = form;
  const hasLiteral = 4 * form.words.length > layout.size;
  const others = (encodings.get(operation(form.mnemonic)) ?? [])
    .filter((it) => it !== form.mnemonic && target.shapes.has(it));
  const translation = [verdict.state !== "unknown" && verdictBadge(form), verdict.reason].filter(Boolean);
  return h("ul.facts", {},
    h("li", {}, link({ opcodes: family.name, opcode }, family.name)),
    h("li", {}, `${layout.size} bytes${hasLiteral ? " and a literal" : ""}`),
    family.opcode_bits.length > 0 && h("li", {}, `opcode ${opcode} (0x${hex(opcode)})`),
    others.length > 0 && h("li", {}, "also ", joined(others.map((it) => formLink(it, target.name)), ", ")),
    h("li.translation", {}, joined(translation, ": ")));
}

/** @type {(form: Form) => HTMLElement} */
function exampleOf(form) {
  const bytes = form.words.flatMap((word) => hex(word, 8).match(/../g)?.reverse() ?? []);
  return h("p.example", {},
    h("code.text", {}, form.example),
    h("code.bytes", { title: "In memory order, as `wavelift decode` takes them" }, bytes.join("")));
}

/** @type {(keys: URLSearchParams) => Child[]} */
export function formPage(keys) {
  const [mnemonic, target] = [keys.get("form") ?? "", keys.get("target")];
  const all = formsByName.get(mnemonic) ?? [];
  if (all.length === 0) {
    const meant = (encodings.get(operation(mnemonic.toLowerCase())) ?? []).map((it) => formLink(it));
    const hint = meant.length > 0 && h("p", {}, "See ", joined(meant, ", "), ".");
    return [...notFound(`No target has a form named ${mnemonic}.`), hint];
  }
  const shapes = all.filter((it) => it.target.name === (target ?? all[0].target.name));
  const form = shapes[Number(keys.get("shape") ?? 1) - 1];
  if (!form) {
    const message = `${target ?? all[0].target.name} has no ${shapes.length ? "such shape of " : ""}`;
    return [...notFound(`${message}${mnemonic}.`), generations(all[0])];
  }
  /** @type {[string, import("./dom.js").Place | undefined][]} */
  const choices = targets.map((it) => {
    const other = counterpart(form, it);
    return [it.name, other && placeOf(other)];
  });
  return [
    h("div.title", {}, h("h1", {}, code(mnemonic)), tabs("Target", choices, form.target.name)),
    facts(form),
    h("div.card", {}, exampleOf(form), largeDiagram(form), legend()),
    targets.length > 1 && [h("h2", {}, "Across generations"), generations(form)],
    h("h2", {}, `Fields on ${form.target.name}`),
    fieldTable(form),
    remarksOn(form),
    shapeList(form),
  ];
}

/**
 * Marks a field's row and its bits in the large diagram; with no name, unmarks them all.
 * @type {(view: HTMLElement, mark: string, name: string | null | undefined) => HTMLElement | undefined}
 */
export function markField(view, mark, name) {
  /** @type {(selector: string) => HTMLElement[]} */
  const all = (selector) => Array.from(view.querySelectorAll(selector));
  const marked = all(".fields tr").find((it) => it.dataset.field !== undefined && it.dataset.field === name);
  const bits = marked?.dataset.bits?.split(" ") ?? [];
  for (const it of all("[data-field]")) it.classList.toggle(mark, it.dataset.field === name);
  for (const it of all(".large .value")) it.classList.toggle(mark, bits.includes(it.dataset.bit ?? ""));
  return marked;
}
