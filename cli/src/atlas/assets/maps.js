// Tables of what each number means in each target: opcodes, and operand codes.

import { code, file, h, hex, link, notFound, runs, table, tabs } from "./dom.js";
import { familyNames, targets } from "./model.js";

/** @typedef {import("./dom.js").Child} Child */

/**
 * One cell for each run of targets that agree.
 * @type {(meanings: string[][], draw: (meaning: string, target: string) => Node) => HTMLElement[]}
 */
function mergedCells(meanings, draw) {
  const each = meanings.map((names, at) => ({ names, target: targets[at].name }));
  return runs(each, (a, b) => a.names.join("\n") === b.names.join("\n")).map((run) => {
    const [{ names, target }] = run;
    const attributes = { colspan: run.length, title: run.map((it) => it.target).join(", ") };
    const drawn = names.map((it) => h("div", { "data-field": it }, draw(it, target)));
    return h(names.length ? "td.used" : "td", attributes, drawn);
  });
}

/**
 * A name that breaks after its underscores.
 * @type {(name: string) => HTMLElement}
 */
const breakable = (name) =>
  h("code", {}, (name.match(/[^_]*_|[^_]+/g) ?? []).flatMap((it) => [it, h("wbr", {})]));

/** @type {(mnemonic: string, target: string) => HTMLElement} */
const mapLink = (mnemonic, target) => link({ form: mnemonic, target }, breakable(mnemonic));

/** @type {(keys: URLSearchParams) => Child[]} */
export function opcodePage(keys) {
  const family = keys.get("opcodes") || (familyNames.includes("vop2") ? "vop2" : familyNames[0]);
  if (!familyNames.includes(family)) return notFound(`No target has a family named ${family}.`);
  const maps = targets.map((target) => {
    /** @type {Map<number, string[]>} */
    const map = new Map();
    for (const { family: own, opcode, mnemonic } of target.forms) {
      if (own.name === family && !map.get(opcode)?.includes(mnemonic)) file(map, opcode, mnemonic);
    }
    return map;
  });
  const opcodes = [...new Set(maps.flatMap((map) => [...map.keys()]))].sort((a, b) => a - b);
  const rows = opcodes.map((opcode) =>
    h(keys.get("opcode") === String(opcode) ? "tr.chosen" : "tr", {},
      h("th", { scope: "row" }, opcode, h("span.quiet", {}, ` 0x${hex(opcode)}`)),
      mergedCells(maps.map((map) => map.get(opcode) ?? []), mapLink)));
  return [
    h("h1", {}, "Opcodes of ", code(family)),
    tabs("Family", familyNames.map((it) => [it, { opcodes: it }]), family),
    h("p.quiet", {}, "A cell spans the targets that agree. Point at a mnemonic to see where else it lies."),
    table("map", ["Opcode", ...targets.map((it) => it.name)], rows),
  ];
}

const FILE_PREFIXES = { scalar: "s", trap: "ttmp", vector: "v", accumulator: "a" };

/**
 * What the codes from `first` to `last` mean, which lie in one run or in none.
 * @type {(sources: import("./model.js").Source[], first: number, last: number) => string[]}
 */
function meaningOf(sources, first, last) {
  const source = sources.find((it) => it.code <= first && first < it.code + it.length);
  if (!source) return [];
  const ends = [...new Set([first, last])].map((it) => it - source.code);
  switch (source.means) {
    case "registers": return [ends.map((at) => `${FILE_PREFIXES[source.file]}${at}`).join(" … ")];
    case "integers": return [ends.map((at) => source.first + at * source.step).join(" … ")];
    case "literal": return ["a literal"];
    default: return [source.single];
  }
}

/** @type {() => Child[]} */
export function codePage() {
  const edges = targets.flatMap(({ sources }) => sources.flatMap((it) => [it.code, it.code + it.length]));
  const starts = [...new Set(edges)].sort((a, b) => a - b);
  const rows = starts.slice(0, -1).map((first, at) => {
    const last = starts[at + 1] - 1;
    return h("tr", {},
      h("th", { scope: "row" }, first === last ? first : `${first}-${last}`),
      mergedCells(targets.map((it) => meaningOf(it.sources, first, last)), breakable));
  });
  return [
    h("h1", {}, "Operand codes"),
    h("p.quiet", {}, "What the value of a source operand means. The assembler has no name for a gap."),
    table("map", ["Code", ...targets.map((it) => it.name)], rows),
  ];
}
