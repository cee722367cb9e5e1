// Shows the page that the address names, and answers the keyboard.

import { byId, h } from "./dom.js";
import { formPage, markField } from "./form.js";
import { codePage, opcodePage } from "./maps.js";
import { diffPage, logPage, overviewPage } from "./reports.js";
import { SEARCH_KEYS, control, follow, openResult, search, setUpSearch, stepResult } from "./search.js";

/** @type {[string, (keys: URLSearchParams) => import("./dom.js").Child[]][]} By the key that opens each. */
const PAGES = [
  ["form", formPage],
  ["opcodes", opcodePage],
  ["codes", codePage],
  ["diff", diffPage],
  ["log", logPage],
];

const THEME_KEY = "wavelift-atlas-theme";

/** Marks an entry of the browser's history, which tells going back from following a link. */
const VISITED = "visited";

const mainView = byId("view");

/** @type {string | undefined} The address of what is drawn, less the keys that need no redrawing. */
let drawnAddress;

/** @type {Map<string | undefined, number>} How far each page was scrolled, for going back to it. */
const scrolled = new Map();

/** @type {() => URLSearchParams} */
const currentKeys = () => new URLSearchParams(location.hash.slice(1));

/** @type {(keys: URLSearchParams) => void} */
function drawPage(keys) {
  const [key, page] = PAGES.find(([it]) => keys.has(it)) ?? ["", overviewPage];
  const hadFocus = mainView.contains(document.activeElement);
  scrolled.set(drawnAddress, mainView.scrollTop);
  mainView.replaceChildren(h(`article.${key}-page`, {}, ...page(keys)));
  mainView.scrollTo(0, 0);
  if (hadFocus) mainView.focus({ preventScroll: true });
  mainView.querySelector("tr.chosen")?.scrollIntoView({ block: "center" });
  const earlier = history.state === VISITED ? scrolled.get(keys.toString()) : undefined;
  if (earlier !== undefined) mainView.scrollTo(0, earlier);
  const title = [mainView.querySelector("h1")?.textContent, keys.get("target"), "wavelift atlas"];
  document.title = title.filter(Boolean).join(" · ");
  for (const it of document.querySelectorAll("header nav a")) {
    it.setAttribute("aria-current", String(it.getAttribute("href") === (key ? `#${key}=` : "#")));
  }
}

/** @type {() => void} */
function route() {
  const keys = currentKeys();
  // An address with no search in it leaves the search as it is, so that results can be browsed.
  if (drawnAddress === undefined || SEARCH_KEYS.some((id) => keys.has(id))) {
    for (const id of SEARCH_KEYS) control(id).value = keys.get(id) ?? "";
    search();
  }
  const field = keys.get("field");
  for (const key of [...SEARCH_KEYS, "field"]) keys.delete(key);
  if (drawnAddress !== keys.toString()) drawPage(keys);
  drawnAddress = keys.toString();
  follow(keys.get("form"), keys.get("target"));
  markField(mainView, "chosen", field)?.scrollIntoView({ block: "nearest" });
  history.replaceState(VISITED, "");
}

/** @type {() => void} */
function searchAndRecord() {
  search();
  const keys = currentKeys();
  for (const id of SEARCH_KEYS) {
    if (control(id).value) keys.set(id, control(id).value);
    else keys.delete(id);
  }
  history.replaceState(VISITED, "", `#${keys}`);
}

/**
 * Browsers may deny a local file any storage, and then the choice lasts as long as the page.
 * @param {string} [theme]
 * @returns {string | null}
 */
function rememberedTheme(theme) {
  try {
    if (theme) localStorage.setItem(THEME_KEY, theme);
    return localStorage.getItem(THEME_KEY);
  } catch {
    return null;
  }
}

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

/** @type {(theme: string | null) => void} */
function setTheme(theme) {
  const isDark = theme ? theme === "dark" : systemIsDark.matches;
  document.documentElement.classList.toggle("dark", isDark);
  byId("theme").textContent = isDark ? "Light" : "Dark";
}

/** @type {() => void} */
function toggleTheme() {
  const theme = document.documentElement.classList.contains("dark") ? "light" : "dark";
  rememberedTheme(theme);
  setTheme(theme);
}

/** @type {(step: number) => void} */
function stepTab(step) {
  const links = [...([...mainView.querySelectorAll(".tabs")].pop()?.querySelectorAll("a") ?? [])];
  links[links.findIndex((it) => it.hasAttribute("aria-current")) + step]?.click();
}

/** @type {(step: number) => void} */
function browse(step) {
  stepResult(step);
  openResult();
}

/** @type {Map<string, () => void>} */
const KEYS_IN_SEARCH = new Map([
  ["ArrowDown", () => stepResult(1)],
  ["ArrowUp", () => stepResult(-1)],
  ["Enter", () => { openResult(); mainView.focus(); }],
  ["Escape", () => mainView.focus()],
]);

/** @type {Map<string, () => void>} */
const KEYS_ELSEWHERE = new Map([
  ["/", () => { control("q").focus(); control("q").select(); }],
  ["j", () => browse(1)],
  ["k", () => browse(-1)],
  ["[", () => stepTab(-1)],
  ["]", () => stepTab(1)],
  ["t", toggleTheme],
]);

document.addEventListener("keydown", (event) => {
  // Ctrl with Alt is how some keyboards type brackets.
  const isBrowsers = event.metaKey || (event.ctrlKey && !event.altKey) || event.isComposing;
  if (isBrowsers || event.target instanceof HTMLSelectElement) return;
  const action = (event.target === control("q") ? KEYS_IN_SEARCH : KEYS_ELSEWHERE).get(event.key);
  if (action) event.preventDefault();
  action?.();
});

for (const type of ["mouseover", "focusin"]) {
  mainView.addEventListener(type, ({ target }) => {
    const holder = target instanceof Element ? target.closest("[data-field]") : null;
    markField(mainView, "pointed", holder?.getAttribute("data-field"));
  });
}

for (const id of SEARCH_KEYS) control(id).addEventListener("input", searchAndRecord);
byId("theme").addEventListener("click", toggleTheme);
systemIsDark.addEventListener("change", () => setTheme(rememberedTheme()));
addEventListener("hashchange", route);

setTheme(rememberedTheme());
setUpSearch();
route();
