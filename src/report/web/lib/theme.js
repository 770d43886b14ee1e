// Light and dark. The colours themselves are in style/base.css.
import { rowsIn } from './data.js';

/** --fill-0 and on. One more, the last, is grey. */
export const FILLS = 8;

const root = document.documentElement;
const system = matchMedia('(prefers-color-scheme: dark)');
const changes = new EventTarget();

/** @param {boolean} dark */
function setDark(dark) {
  root.dataset.theme = dark ? 'dark' : 'light';
  changes.dispatchEvent(new Event('change'));
}

export function followSystemTheme() {
  setDark(system.matches);
  system.addEventListener('change', () => setDark(system.matches));
}

export const toggleTheme = () => setDark(root.dataset.theme !== 'dark');

/** @param {() => void} listener */
export const onThemeChange = (listener) => changes.addEventListener('change', listener);

/** @param {string} name */
export const themeValue = (name) => getComputedStyle(root).getPropertyValue(`--${name}`).trim();

/**
 * Gives each zone and function the same fill in every view, and the heaviest ones each their own.
 * @param {Section} section
 */
export function zoneFills(section) {
  const ranks = new Map(
    [...rowsIn(section, 'functions'), ...rowsIn(section, 'zones')].map((row) => [row.name, row.$]),
  );
  /** @param {string} name */
  return (name) => {
    let number = ranks.get(name);
    if (number === undefined) {
      number = 0;
      for (let i = 0; i < name.length; i++) number = (number * 31 + name.charCodeAt(i)) % 1000003;
    }
    return number % FILLS;
  };
}
