// The frames that views are made of.
import { button, h } from '../lib/dom.js';

/**
 * @param {{title: Child, about?: Child, tools?: Child, classes?: string}} head
 * @param {Child[]} content
 */
export function card({ title, about, tools, classes = '' }, ...content) {
  const words = h('div', 'words', h('h2', '', title), about && h('div', 'about', about));
  const head = h('header', '', words, tools && h('div', 'tools', tools));
  return h('section', `card ${classes}`, head, content);
}

/**
 * The terminal's text, without the line breaks and the spelling of microseconds that it needed there.
 * @param {string} text
 */
export const unwrapped = (text) =>
  text
    .replace(/(\w)\n(?=[A-Z\d])/g, '$1. ')
    .replaceAll('\n', ' ')
    .replace(/(\d) us\b/g, '$1 µs')
    .replace(/(\d) ([nµm]?s|[KMG]iB)\b/g, '$1\u00a0$2');

/** @param {string[]} warnings */
export function warningList(warnings, open = warnings.length === 1) {
  if (!warnings.length) return null;
  const title = warnings.length === 1 ? '1 warning' : `${warnings.length} warnings`;
  return h(
    'details',
    { class: 'warnings', open },
    h('summary', '', title, h('span', { 'aria-hidden': 'true' }, warnings[0])),
    h(
      'ul',
      '',
      warnings.map((text) => h('li', '', text)),
    ),
  );
}

/**
 * Large figures side by side. One with no value is left out.
 * @param {[string, string | false | undefined][]} figures
 */
export function tiles(figures) {
  const shown = figures.filter(([, value]) => value);
  const tile = (/** @type {typeof shown[0]} */ [name, value]) =>
    h('div', '', h('dt', '', name), h('dd', '', value));
  return shown.length > 0 && h('dl', 'tiles', shown.map(tile));
}

/** @param {[string, Child][]} pairs Those with no value are left out. */
export function facts(pairs) {
  const shown = pairs.filter(([, value]) => value || value === 0);
  return h(
    'dl',
    'facts',
    shown.map(([name, value]) => h('div', '', h('dt', '', name), h('dd', '', value))),
  );
}

/** @param {[string, string][]} entries A swatch's classes, and what it stands for. */
export function legend(entries) {
  return h(
    'ul',
    'legend',
    entries.map(([classes, text]) => h('li', '', h('i', `swatch ${classes}`), text)),
  );
}

/**
 * A choice among a few things, for `Page.keep`. There is none to show with only one. Call `set('')` to start.
 * @param {string} label
 * @param {string[]} options
 * @param {(option: string) => void} onChoice
 * @param {string} usual What it starts with.
 */
export function chooser(label, options, onChoice, usual = options[0]) {
  const select = h(
    'select',
    { 'aria-label': label },
    options.map((option) => h('option', { value: option }, option)),
  );
  const buttons = options.map((option) => button(option, () => choose(option)));
  /** @param {string} option */
  const choose = (option) => {
    select.selectedIndex = options.indexOf(option);
    buttons.forEach((each, i) => each.setAttribute('aria-pressed', String(options[i] === option)));
    onChoice(option);
  };
  select.addEventListener('change', () => choose(options[select.selectedIndex]));
  // Where they fit a phone, all are in sight.
  const fit = options.join('    ').length <= 36;
  const control = fit ? h('div', { class: 'group', role: 'group', 'aria-label': label }, buttons) : select;
  return {
    element: options.length > 1 && h('div', 'chooser', label, control),
    get: () => (options[select.selectedIndex] === usual ? '' : options[select.selectedIndex]),
    set: (/** @type {string} */ option) => choose(options.includes(option) ? option : usual),
  };
}
