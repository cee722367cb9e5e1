// Builds elements and links. Strings only ever become text nodes or attribute values.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | Leaf[] | (Leaf | Leaf[])[]} Child */
/** @typedef {Record<string, string | number | undefined>} Place The keys of an address's fragment. */

/**
 * An element such as `div.row.wide`. Attributes and children that are false or absent are left out.
 * @param {string} name
 * @param {Record<string, string | number | boolean | undefined>} attributes
 * @param {Child[]} children
 * @returns {HTMLElement}
 */
export function h(name, attributes, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  for (const [key, value] of Object.entries(attributes)) {
    if (value !== undefined && value !== false) element.setAttribute(key, String(value));
  }
  for (const child of children.flat(2)) {
    if (child instanceof Node) element.append(child);
    else if (typeof child === "string" || typeof child === "number") element.append(String(child));
  }
  return element;
}

/** @type {(id: string) => HTMLElement} */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {(text: string) => HTMLElement} */
export const code = (text) => h("code", {}, text);

/** @type {(place: Place) => string} */
export function address(place) {
  const keys = new URLSearchParams();
  for (const [key, value] of Object.entries(place)) {
    if (value !== undefined) keys.set(key, String(value));
  }
  return `#${keys}`;
}

/** @type {(place: Place, ...children: Child[]) => HTMLElement} */
export const link = (place, ...children) => h("a", { href: address(place) }, ...children);

/** @type {(mnemonic: string, target?: string) => HTMLElement} */
export const formLink = (mnemonic, target) => link({ form: mnemonic, target }, code(mnemonic));

/** @type {(items: Leaf[], between?: string) => Leaf[]} */
export const joined = (items, between = " ") => items.flatMap((item, at) => (at ? [between, item] : [item]));

/** @type {(number: number) => string} */
export const figure = (number) => number.toLocaleString("en");

/** @type {(number: number, noun: string) => string} */
export const counted = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;

/** @type {(number: number, digits?: number) => string} */
export const hex = (number, digits = 1) => number.toString(16).padStart(digits, "0");

/**
 * Splits a list wherever two neighbours do not belong together.
 * @type {<T>(items: T[], together: (a: T, b: T) => boolean) => T[][]}
 */
export function runs(items, together) {
  const starts = items.flatMap((item, at) => (at && together(items[at - 1], item) ? [] : [at]));
  return starts.map((start, at) => items.slice(start, starts[at + 1]));
}

/**
 * Positions, least significant first, as the command line writes them.
 * @type {(bits: number[]) => string}
 */
export function describe(bits) {
  const each = runs(bits, (a, b) => a + 1 === b);
  const spelled = each.map((run) => (run.length > 2 ? `${run[0]}-${run[run.length - 1]}` : run.join(", ")));
  return spelled.join(", ") || "none";
}

/** @type {(bits: number[]) => string} */
export const bitsText = (bits) => `${bits.length === 1 ? "bit" : "bits"} ${describe(bits)}`;

/** @type {<K, V>(map: Map<K, V[]>, key: K, value: V) => void} */
export function file(map, key, value) {
  if (!map.get(key)?.push(value)) map.set(key, [value]);
}

/**
 * A message from the solver, with what it quotes in backticks as code.
 * @type {(message: string) => Leaf[]}
 */
export const prose = (message) => message.split(/`([^`]*)`/).map((part, at) => (at % 2 ? code(part) : part));

/**
 * The first items of a list, and a button for the rest.
 * @type {<T>(items: T[], most: number, draw: (item: T) => Leaf) => HTMLElement}
 */
export function some(items, most, draw) {
  if (items.length <= most + 2) return h("span.list", {}, joined(items.map(draw)));
  const more = h("button.more", { type: "button" }, `${figure(items.length - most)} more`);
  const list = h("span.list", {}, joined(items.slice(0, most).map(draw)), " ", more);
  more.addEventListener("click", () => {
    const rest = h("span", { tabindex: -1 }, joined(items.slice(most).map(draw)));
    more.replaceWith(rest);
    rest.focus({ preventScroll: true });
  });
  return list;
}

/** @type {(name: string, headings: Leaf[], rows: HTMLElement[]) => HTMLElement} */
export function table(name, headings, rows) {
  const head = h("thead", {}, h("tr", {}, headings.map((it) => h("th", { scope: "col" }, it))));
  return h(`table.${name}`, {}, head, h("tbody", {}, rows));
}

/** @type {(...cells: Child[]) => HTMLElement} */
export const row = (...cells) => h("tr", {}, cells.map((cell) => h("td", {}, cell)));

/**
 * A row of links, one of which is where the reader is. One with no place cannot be chosen.
 * @type {(label: string, choices: [string, Place | undefined][], chosen: string) => HTMLElement}
 */
export function tabs(label, choices, chosen) {
  const each = choices.map(([name, place]) =>
    place ? h("a", { href: address(place), "aria-current": name === chosen }, name) : h("span", {}, name));
  return h("nav.tabs", { "aria-label": label }, each);
}

/** @type {(message: string) => Child[]} */
export const notFound = (message) => [h("h1", {}, "Not in this atlas"), h("p", {}, message)];
