// The search box, its filters and its results.

import { address, byId, counted, h } from "./dom.js";
import { PROPERTIES, familyNames, formsByName, mnemonics, operation, placeOf, targets } from "./model.js";

/** @typedef {import("./model.js").Form} Form */

/** The ids of the controls, which are also their keys in an address. */
export const SEARCH_KEYS = ["q", "in", "of", "only"];

/** Results are drawn this many at a time, as they are scrolled to. */
const BATCH = 80;

const resultList = byId("results");

/** @type {(id: string) => HTMLInputElement} */
export const control = (id) => /** @type {HTMLInputElement} */ (byId(id));

/** @type {Form[][]} For each mnemonic that was found, its forms that match. */
let results = [];
/** The index of the first result that is drawn. */
let firstDrawn = 0;
/** The index of the result that Enter opens. */
let active = -1;
/** @type {string | null} The target that the reader last looked at. */
let preferred = null;

/**
 * The words of a query. Of a pasted instruction, only the mnemonic counts.
 * @type {(query: string) => string[]}
 */
function wordsOf(query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  return /[,([]/.test(query) ? words.slice(0, 1) : words;
}

/**
 * Whether a word names the form's family, target or opcode.
 * @type {(word: string) => (form: Form) => boolean}
 */
function describes(word) {
  const opcode = /^(\d+|0x[\da-f]+)$/.test(word) ? Number(word) : NaN;
  const isTarget = targets.some((it) => it.name === word);
  const isSeries = !isTarget && /^gfx./.test(word);
  return ({ family, target, opcode: own }) =>
    family.name === word || family.name.endsWith(`_${word}`) || own === opcode
    || target.name === word || (isSeries && target.name.startsWith(word));
}

/** @type {() => Form[][]} */
function findForms() {
  const [query, target, family, only] = SEARCH_KEYS.map((id) => control(id).value);
  const words = wordsOf(query).map((word) => ({ word, fits: describes(word) }));
  const has = PROPERTIES.get(only)?.[1] ?? (() => true);
  /** @type {Form[][][]} The whole name; the whole operation; a family or a start; anywhere. */
  const ranks = [[], [], [], []];
  for (const mnemonic of mnemonics) {
    const name = mnemonic.toLowerCase();
    const rest = words.filter(({ word }) => !name.includes(word));
    const forms = (formsByName.get(mnemonic) ?? []).filter((it) =>
      (!target || it.target.name === target) && (!family || it.family.name === family) && has(it)
      && rest.every(({ fits }) => fits(it)));
    if (forms.length === 0) continue;
    const rank = [
      words.some(({ word }) => word === name),
      words.some(({ word }) => word === operation(name)),
      words.every(({ word, fits }) => name.startsWith(word) || forms.some(fits)),
      true,
    ];
    ranks[rank.indexOf(true)].push(forms);
  }
  return ranks.flat();
}

/** @type {(forms: Form[]) => string} */
const addressOf = (forms) => address(placeOf(forms.find((it) => it.target.name === preferred) ?? forms[0]));

/** @type {(forms: Form[], at: number) => HTMLElement} */
function resultRow(forms, at) {
  const holders = targets.filter((target) => forms.some((it) => it.target === target));
  const strip = targets.map((it) => h(holders.includes(it) ? "i.on" : "i", {}));
  const title = `${forms[0].mnemonic}: ${holders.map((it) => it.name).join(", ")}`;
  return h("a", { href: addressOf(forms), id: `result-${at}`, role: "option", tabindex: -1, title },
    h("code", {}, forms[0].mnemonic), h("span.strip", {}, strip));
}

/** @type {(start: number, end: number) => HTMLElement[]} */
const resultRows = (start, end) => results.slice(start, end).map((forms, at) => resultRow(forms, start + at));

/** @type {(index: number) => void} */
function drawAround(index) {
  firstDrawn = Math.max(index - BATCH, 0);
  resultList.replaceChildren(...resultRows(firstDrawn, index + BATCH));
}

/** @type {() => void} */
function drawNearEdges() {
  const { scrollTop, clientHeight, scrollHeight, children } = resultList;
  const end = firstDrawn + children.length;
  if (scrollTop < clientHeight && firstDrawn > 0) {
    const start = Math.max(firstDrawn - BATCH, 0);
    resultList.prepend(...resultRows(start, firstDrawn));
    resultList.scrollTop = scrollTop + resultList.scrollHeight - scrollHeight;
    firstDrawn = start;
  } else if (scrollTop + 2 * clientHeight > scrollHeight) {
    resultList.append(...resultRows(end, end + BATCH));
  }
}

/** @type {(index: number) => void} */
function activate(index) {
  resultList.querySelector("[aria-selected]")?.removeAttribute("aria-selected");
  active = index;
  if (index >= 0 && !resultList.children[index - firstDrawn]) drawAround(index);
  const option = resultList.children[index - firstDrawn];
  option?.setAttribute("aria-selected", "true");
  option?.scrollIntoView({ block: "nearest" });
  control("q").setAttribute("aria-activedescendant", option?.id ?? "");
}

/** @type {(step: number) => void} */
export const stepResult = (step) => activate(Math.min(Math.max(active + step, 0), results.length - 1));

/** @type {() => void} */
export function openResult() {
  const forms = results[Math.max(active, 0)];
  if (forms) location.hash = addressOf(forms);
}

/**
 * Keeps the results in step with the page that is shown.
 * @type {(mnemonic: string | null, target: string | null) => void}
 */
export function follow(mnemonic, target) {
  if (target && target !== preferred) {
    preferred = target;
    Array.from(resultList.children, (it, at) => it.setAttribute("href", addressOf(results[firstDrawn + at])));
  }
  if (mnemonic) activate(results.findIndex((forms) => forms[0].mnemonic === mnemonic));
}

/** @type {() => void} */
export function search() {
  results = findForms();
  const forms = results.reduce((sum, it) => sum + it.length, 0);
  byId("count").textContent =
    forms ? `${counted(results.length, "mnemonic")}, ${counted(forms, "form")}` : "Nothing matches";
  drawAround(0);
  resultList.scrollTop = 0;
  activate(control("q").value && forms ? 0 : -1);
}

/** @type {() => void} */
export function setUpSearch() {
  /** @type {(value: string, label: string) => HTMLElement} */
  const option = (value, label) => h("option", { value }, label);
  control("in").append(...targets.map(({ name }) => option(name, name)));
  control("of").append(...familyNames.map((name) => option(name, name)));
  control("only").append(...Array.from(PROPERTIES, ([key, [label]]) => option(key, label)));
  resultList.addEventListener("scroll", drawNearEdges);
}
