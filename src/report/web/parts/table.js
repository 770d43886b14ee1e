// Any result table: its columns as the terminal has them, to sort, filter, open and download.
import { largest, loadBytes, rowsOf, tableOf } from '../lib/data.js';
import { button, fill, h, pointOut } from '../lib/dom.js';
import { clamp, counted, showCell, showCount } from '../lib/units.js';
import { card, facts } from './card.js';
import { placeOf, sourceExcerpt } from './source.js';

const PAGE = 50;
const FILTER_FROM = 12;
const INDENT_MAX = 24;
const NAME_WHOLE = 20;
const NAME_SHORT = 28;
const FEW_COLUMNS = 7;
const words = new Intl.Collator('en', { numeric: true });

/**
 * @typedef {object} Options
 * @property {Child} [title]
 * @property {Child} [about]
 * @property {string} [classes]
 * @property {number} [first] How many rows to show at first.
 * @property {(row: Row) => boolean} [only] Which rows belong here.
 * @property {string} [bar] A column to draw bars for, if it has no shares.
 * @property {string[]} [hide] Headings.
 * @property {Child} [tools]
 * @property {(row: Row) => Child} [badge] Goes before a row's name.
 * @property {{heading: Child, cell: (row: Row) => Child}} [chart] One more column.
 * @property {(row: Row) => Child} [excerpt] Source to show in place of the lines around the row's.
 * @property {(row: Row) => Child} [details] More for an opened row.
 */

/** @typedef {Column & {at: number, isText: boolean}} Shown */

/**
 * @param {Table} table
 * @param {Row[]} rows
 * @param {Options} options
 */
function columnsFor(table, rows, { hide = [], bar }) {
  const forPeople = table.columns.some((column) => column.heading);
  /** @type {Shown[]} */
  const all = table.columns.map((column, at) => ({
    ...column,
    at,
    heading: forPeople ? column.heading : column.name.replaceAll('_', ' '),
    isText: rows.some((row) => typeof table.rows[row.$][at] === 'string'),
  }));
  const shown = all.filter(
    ({ heading, quiet, at }) =>
      heading && !hide.includes(heading) && !(quiet && rows.every((row) => !table.rows[row.$][at])),
  );
  // A terminal has long names last, to keep the figures aligned. Here they lead.
  const name = shown.find(
    (column) => column.name === 'name' || (column.elastic && column.heading !== 'source'),
  );
  const lowest = Math.min(...shown.map((column) => column.place));
  if (name && name.place > lowest) name.place = lowest - 2;
  const barred = shown.find((column) => column.name === bar);
  if (name && barred) barred.place = name.place + 0.5;
  return { columns: shown.sort((a, b) => a.place - b.place || a.at - b.at), name };
}

/**
 * @param {Cell} a
 * @param {Cell} b
 * @param {number} direction Empty cells come last either way.
 */
function compare(a, b, direction) {
  if (a === null || b === null) return Number(a === null) - Number(b === null);
  const order = typeof a === 'number' && typeof b === 'number' ? a - b : words.compare(`${a}`, `${b}`);
  return order * direction;
}

/**
 * @param {Section} section
 * @param {string} name
 */
export function csvButton(section, name, label = 'CSV') {
  const download = async () => {
    const bytes = await loadBytes(`${section.id}/${name}.csv`);
    const href = URL.createObjectURL(new Blob([bytes], { type: 'text/csv' }));
    h('a', { href, download: `${name}.csv` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  };
  return button(label, download, { 'aria-label': `Download ${name} as CSV`, title: `Download ${name}.csv` });
}

/** @param {Table | undefined} table */
export const omission = (table) =>
  table &&
  table.omitted > 0 &&
  h('span', '', `${showCount(table.omitted)} more left out; --top 0 keeps all.`);

/** @param {number} fraction */
export const meter = (fraction) =>
  h('span', 'meter', h('i', { style: { width: `${clamp(fraction, 0, 1) * 100}%` } }));

class Grid {
  /**
   * @param {Section} section
   * @param {Table} table
   * @param {Row[]} rows
   * @param {Options} options
   */
  constructor(section, table, rows, options) {
    const { columns, name } = columnsFor(table, rows, options);
    this.section = section;
    this.table = table;
    this.rows = rows;
    this.options = options;
    this.columns = columns;
    this.name = name;
    this.depthAt = table.columns.findIndex((column) => column.depth);
    this.barMost = largest(rows.map((row) => Math.abs(row[options.bar ?? ''] ?? 0))) || 1;
    this.limit = options.first ?? PAGE;
    /** @type {{column: Shown, direction: number} | null} */
    this.order = null;
    /** @type {Set<number>} */
    this.opened = new Set();
    this.filter = h('input', { type: 'search', placeholder: 'Filter', 'aria-label': `Filter ${table.name}` });
    this.filter.addEventListener('input', () => this.draw());
    this.headings = columns.map((column) => this.heading(column));
    this.body = h('tbody');
    this.status = h('div', 'status');
    const extra = options.chart && h('th', { scope: 'col', class: 'chart' }, options.chart.heading);
    const head = h('thead', '', h('tr', '', this.headings, extra));
    const long = name && rows.some((row) => String(table.rows[row.$][name.at]).length > NAME_SHORT);
    const few = columns.length <= FEW_COLUMNS && !extra && !long;
    const kind = { 'data-table': table.name, class: long || this.depthAt >= 0 ? 'long' : few ? 'few' : null };
    this.element = h('div', 'scroller', h('table', kind, head, this.body));
    this.draw();
  }

  /** @param {Shown} column */
  heading(column) {
    const sort = () => {
      const first = column.isText ? 1 : -1;
      const again = this.order?.column === column;
      const turned = again && this.order?.direction !== first;
      this.order = turned ? null : { column, direction: again ? -first : first };
      this.draw();
    };
    // A tree in another order would be no tree.
    const label = this.depthAt < 0 ? button(column.heading, sort) : column.heading;
    return h('th', { scope: 'col', class: column.isText ? 'text' : null }, label);
  }

  listed() {
    const wanted = this.filter.value.toLowerCase();
    const cells = this.table.rows;
    const has = (/** @type {Cell} */ cell) => typeof cell === 'string' && cell.toLowerCase().includes(wanted);
    const rows = this.rows.filter((row) => !wanted || cells[row.$].some(has));
    if (!this.order) return rows;
    const { column, direction } = this.order;
    return rows.sort((a, b) => compare(cells[a.$][column.at], cells[b.$][column.at], direction));
  }

  /**
   * @param {Row} row
   * @param {Shown} column
   */
  cell(row, column) {
    const cells = this.table.rows[row.$];
    const value = cells[column.at];
    const text = showCell(value, column.unit);
    if (column.isText) {
      const leads = column === (this.name ?? this.columns[0]);
      const depth = column.indented && this.depthAt >= 0 ? Number(cells[this.depthAt]) : 0;
      const style = depth ? { paddingLeft: `${Math.min(depth, INDENT_MAX) * 14}px` } : null;
      const inner = h('div', { title: text, style }, leads && this.options.badge?.(row), text);
      return h('td', `text${column.elastic ? ' code' : ''}${leads ? ' name' : ''}`, inner);
    }
    const whole = column.unit === 'share' ? 1 : column.name === this.options.bar && this.barMost;
    const size = column.unit === 'share' ? Number(value) : Math.abs(Number(value));
    return h('td', '', value !== null && whole ? [meter(size / whole), h('span', 'amount', text)] : text);
  }

  /** @param {Row} row */
  details(row) {
    const cells = this.table.rows[row.$];
    const repeated = ['file', 'line', 'text', 'source', 'parent'];
    /** @type {[string, Child][]} */
    const rest = [];
    this.table.columns.forEach(({ name, heading, unit, elastic }, at) => {
      if (!name || repeated.includes(name) || (heading && !elastic)) return;
      // A short name is whole in the row already.
      if ((heading || name === 'name') && String(cells[at]).length < NAME_WHOLE) return;
      rest.push([name.replace(/_ns$/, '').replaceAll('_', ' '), showCell(cells[at], unit)]);
    });
    const source = this.options.excerpt?.(row) || sourceExcerpt(this.section, placeOf(row));
    const content = [facts(rest), source, this.options.details?.(row)];
    const colspan = this.columns.length + (this.options.chart ? 1 : 0);
    return h('tr', 'opened', h('td', { colspan }, h('div', 'details', content)));
  }

  /** @param {Row} row */
  line(row) {
    const isOpen = this.opened.has(row.$);
    const element = h(
      'tr',
      { tabindex: -1, 'data-row': row.$, 'aria-expanded': String(isOpen) },
      this.columns.map((column) => this.cell(row, column)),
      this.options.chart && h('td', 'chart', this.options.chart.cell(row)),
    );
    const toggle = () => {
      const closing = this.opened.delete(row.$);
      if (closing) element.nextElementSibling?.remove();
      else element.after(this.details(row));
      if (!closing) this.opened.add(row.$);
      element.setAttribute('aria-expanded', String(!closing));
    };
    element.addEventListener('click', () => getSelection()?.isCollapsed !== false && toggle());
    element.addEventListener('keydown', (event) => {
      const lines = this.lines();
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (step) lines[lines.indexOf(element) + step]?.focus();
      else if (event.key === 'Enter' || event.key === ' ') toggle();
      else return;
      event.preventDefault();
    });
    return [element, isOpen && this.details(row)];
  }

  lines() {
    return [.../** @type {NodeListOf<HTMLElement>} */ (this.body.querySelectorAll(':scope > [data-row]'))];
  }

  draw() {
    const rows = this.listed();
    fill(
      this.body,
      rows.slice(0, this.limit).map((row) => this.line(row)),
    );
    // One stop for Tab; the arrow keys go from there.
    this.body.firstElementChild?.setAttribute('tabindex', '0');
    this.columns.forEach((column, i) => {
      const sorted = this.order?.column === column && this.order.direction;
      this.headings[i].setAttribute('aria-sort', !sorted ? 'none' : sorted > 0 ? 'ascending' : 'descending');
    });
    const more = () => {
      const before = this.limit;
      this.limit = Math.max(this.limit * 3, PAGE);
      this.draw();
      this.lines()[before]?.focus({ preventScroll: true });
    };
    const some = rows.length > this.limit;
    fill(
      this.status,
      some && button('Show more', more),
      some ? `${this.limit} of ${counted(rows.length, 'row')}` : !rows.length && 'No row matches',
    );
  }

  /** @param {number} number */
  reveal(number) {
    if (!this.rows.some((row) => row.$ === number)) return;
    this.filter.value = '';
    this.limit = Math.max(this.limit, this.listed().findIndex((row) => row.$ === number) + 1);
    this.opened.add(number);
    this.draw();
    this.element.closest('details')?.setAttribute('open', '');
    pointOut(/** @type {HTMLElement} */ (this.lines().find((line) => line.dataset.row === `${number}`)));
  }
}

/**
 * Nothing, if the table has no rows to show.
 * @param {Page} page
 * @param {string} name
 * @param {Options} options
 */
export function tableCard(page, name, options = {}) {
  const table = tableOf(page.section, name);
  const rows = rowsOf(table).filter(options.only ?? (() => true));
  if (!table || !rows.length) return null;
  const grid = new Grid(page.section, table, rows, options);
  page.on(name, (number) => grid.reveal(Number(number)));

  const title = options.title ?? name[0].toUpperCase() + name.slice(1).replaceAll('_', ' ');
  const tools = [rows.length >= FILTER_FROM && grid.filter, options.tools, csvButton(page.section, name)];
  const command = table.command && h('code', { class: 'command', title: 'Prints this table' }, table.command);
  return card(
    { title, about: options.about, tools, classes: options.classes },
    grid.element,
    h('footer', '', grid.status, omission(table), command),
  );
}
