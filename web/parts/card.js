// The frames that views are made of.
import { h } from '../lib/dom.js';

/**
 * @param {{title: Child, about?: Child, tools?: Child, classes?: string}} head
 * @param {Child[]} content
 */
export function card({ title, about, tools, classes = '' }, ...content) {
  const words = h('div', 'words', h('h2', '', title), about && h('div', 'about', about));
  const head = h('header', '', words, tools && h('div', 'tools', tools));
  return h('section', `card ${classes}`, head, content);
}

/** The terminal's text, without the line breaks that it needed there. @param {string} text */
export const unwrapped = (text) => text.replaceAll('\n', ' ');

/** @param {string[]} warnings */
export function warningList(warnings) {
  if (!warnings.length) return null;
  const title = warnings.length === 1 ? '1 warning' : `${warnings.length} warnings`;
  return h(
    'details',
    { class: 'warnings', open: warnings.length === 1 },
    h('summary', '', title),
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
 * A choice among a few things. There is none to show with only one.
 * @param {string} label
 * @param {string[]} options
 * @param {(option: string) => void} onChoice
 */
export function chooser(label, options, onChoice) {
  const select = h(
    'select',
    {},
    options.map((option) => h('option', { value: option }, option)),
  );
  select.addEventListener('change', () => onChoice(options[select.selectedIndex]));
  return {
    element: options.length > 1 && h('label', 'chooser', label, select),
    /** @param {string} option */
    choose(option) {
      select.selectedIndex = options.indexOf(option);
      onChoice(option);
    },
  };
}
