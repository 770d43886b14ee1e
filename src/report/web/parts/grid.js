// The rows of a result table, with its columns as the terminal has them: to sort, filter and open.
import { largest } from '../lib/data.js';
import { button, fill, h, pointOut } from '../lib/dom.js';
import { keptText } from '../lib/address.js';
import { isFigure, sortedBy } from '../lib/order.js';
import { clamp, counted, showCell, showCount } from '../lib/units.js';
import { facts } from './card.js';
import { placeOf, sourceExcerpt } from './source.js';

const PAGE = 50;
const SHOWN_MAX = 1000; // Rows at once. A browser takes seconds to lay out many more.
const REDRAWN_MAX = 200; // After a new filter or order.
const INDENT = 14;
const INDENT_MAX = 24; // Levels.
const INDENT_PERCENT = 35; // Of the cell, so that a narrow one still has room for the name.
const NAME_WHOLE = 20;
const NAME_SHORT = 28;
const FEW_COLUMNS = 7;
const PATH = /^[^\s(<]*\/[^\s(<]+$/;

/**
 * @typedef {object} Options
 * @property {Child} [title]
 * @property {Child} [about]
 * @property {string} [classes]
 * @property {number} [first] How many rows to show at first.
 * @property {(row: Row) => boolean} [only] Which rows belong here.
 * @property {string} [part] What to call them in the address and in a download, if not the table's name.
 * @property {string} [bar] A column to draw bars for, if it has no shares.
 * @property {string[]} [hide] Headings.
 * @property {(listed: () => Row[]) => Child} [tools]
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
  const name =
    shown.find((column) => column.name === 'name' || column.heading === 'name') ??
    shown.find((column) => column.elastic && column.heading !== 'source');
  const lowest = Math.min(...shown.map((column) => column.place));
  if (name && name.place > lowest) name.place = lowest - 2;
  const barred = shown.find((column) => column.name === bar);
  if (name && barred) barred.place = name.place + 0.5;
  return { columns: shown.sort((a, b) => a.place - b.place || a.at - b.at), name };
}

/** @param {number} fraction */
export const meter = (fraction) =>
  h('span', 'meter', h('i', { style: { width: `${clamp(fraction, 0, 1) * 100}%` } }));

export class Grid {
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
    this.levels = Math.min(
      largest(
        rows.map((row) => this.depthOf(row)),
        1,
      ),
      INDENT_MAX,
    );
    this.barMost = largest(rows.map((row) => Math.abs(row[options.bar ?? ''] ?? 0))) || 1;
    this.start = 0;
    this.limit = options.first ?? PAGE;
    /** @type {{column: Shown, direction: number} | null} */
    this.order = null;
    /** @type {Set<number>} */
    this.opened = new Set();
    this.filter = h('input', { type: 'search', placeholder: 'Filter', 'aria-label': `Filter ${table.name}` });
    this.filter.addEventListener('input', () => this.relist());
    /** The rows that pass the filter, with their callers, in order. */
    this.listed = rows;
    /** @type {Set<Row>} Those of them that are only callers. */
    this.callers = new Set();
    /** @type {string[] | undefined} By place in `rows`: what the filter searches. */
    this.texts = undefined;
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
      const cells = this.rows.map((row) => this.table.rows[row.$][column.at]).filter(Boolean);
      const first = column.isText && !cells.every(isFigure) ? 1 : -1;
      const again = this.order?.column === column;
      const turned = again && this.order?.direction !== first;
      this.order = turned ? null : { column, direction: again ? -first : first };
      this.relist();
    };
    // A tree in another order would be no tree.
    const label = this.depthAt < 0 ? button(column.heading, sort) : column.heading;
    return h('th', { scope: 'col', class: column.isText ? 'text' : null }, label);
  }

  /** @param {Row} row */
  depthOf(row) {
    return this.depthAt < 0 ? 0 : Number(this.table.rows[row.$][this.depthAt]);
  }

  /** @param {Row} row Where its indent is too small to count levels by, the style shows its depth. */
  indent(row) {
    const depth = this.depthOf(row);
    const level = Math.min(depth, this.levels);
    const paddingLeft = `min(${level * INDENT}px, ${(level / this.levels) * INDENT_PERCENT}%)`;
    return depth ? { style: { paddingLeft }, 'data-depth': depth, class: depth > level && 'deep' } : {};
  }

  /** @param {string} wanted */
  passing(wanted) {
    const isText = (/** @type {Cell} */ cell) => typeof cell === 'string';
    this.texts ??= this.rows.map((row) => this.table.rows[row.$].filter(isText).join('\n').toLowerCase());
    const rows = [];
    // Backwards, a row's caller is the next that is less deep.
    for (let i = this.rows.length - 1, depth = 0; i >= 0; i--) {
      const row = this.rows[i];
      const matches = this.texts[i].includes(wanted);
      if (!matches && this.depthOf(row) >= depth) continue;
      if (!matches) this.callers.add(row);
      depth = this.depthOf(row);
      rows.push(row);
    }
    return rows.reverse();
  }

  /** After a change of filter or order. */
  relist() {
    const { order } = this;
    this.callers.clear();
    const rows = this.filter.value ? this.passing(this.filter.value.toLowerCase()) : this.rows;
    const cellOf = (/** @type {Row} */ row) => this.table.rows[row.$][order?.column.at ?? 0];
    this.listed = order ? sortedBy(rows, cellOf, order.direction, order.column.elastic) : rows;
    this.start = 0;
    this.limit = Math.min(this.limit, REDRAWN_MAX);
    this.draw();
  }

  /**
   * @param {Row} row
   * @param {Shown} column
   */
  cell(row, column) {
    const value = this.table.rows[row.$][column.at];
    const text = showCell(value, column.unit);
    if (column.isText) {
      const leads = column === (this.name ?? this.columns[0]);
      const indent = column.indented ? this.indent(row) : {};
      // What tells paths apart is at their ends, so it is their starts that are cut.
      const isPath = this.depthAt < 0 && !this.options.badge && PATH.test(text);
      const shown = isPath ? h('bdi', '', text) : text;
      const inner = h(
        'div',
        { title: text, class: isPath && 'path', ...indent },
        leads && this.options.badge?.(row),
        shown,
      );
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
      {
        class: this.callers.has(row) && 'caller',
        tabindex: -1,
        'data-row': row.$,
        'aria-expanded': String(isOpen),
      },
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
    const rows = this.listed;
    fill(
      this.body,
      rows.slice(this.start, this.start + this.limit).map((row) => this.line(row)),
    );
    // One stop for Tab; the arrow keys go from there.
    this.body.firstElementChild?.setAttribute('tabindex', '0');
    this.columns.forEach((column, i) => {
      const sorted = this.order?.column === column && this.order.direction;
      this.headings[i].setAttribute('aria-sort', !sorted ? 'none' : sorted > 0 ? 'ascending' : 'descending');
    });
    this.drawStatus();
  }

  drawStatus() {
    const { start, limit, listed, callers } = this;
    const end = Math.min(start + limit, listed.length);
    const turnTo = (/** @type {number} */ first) => {
      this.start = first;
      this.draw();
      this.lines()[0].focus();
    };
    const more = () => {
      this.limit = clamp(limit * 3, PAGE, SHOWN_MAX);
      this.draw();
      this.lines()[limit]?.focus({ preventScroll: true });
    };
    const range = start ? `${showCount(start + 1)} to ${showCount(end)}` : showCount(end);
    const notes = [
      end - start < listed.length && `${range} of ${counted(listed.length, 'row')}`,
      callers.size > 0 && `${counted(listed.length - callers.size, 'match')}, with callers`,
      !listed.length && (this.table.omitted ? 'None of the rows that were kept matches' : 'No row matches'),
    ];
    fill(
      this.status,
      start > 0 && button('Earlier', () => turnTo(Math.max(start - limit, 0))),
      end < listed.length &&
        (limit < SHOWN_MAX ? button('Show more', more) : button('Later', () => turnTo(end))),
      notes.filter(Boolean).join('; '),
    );
  }

  /** @param {number[]} numbers Open these rows and no others, and point out the last that is new. */
  open(numbers) {
    const places = new Map(this.listed.map((row, at) => [row.$, at]));
    const fresh = numbers.filter((number) => places.has(number) && !this.opened.has(number)).pop();
    this.opened = new Set(numbers);
    const at = places.get(fresh ?? -1) ?? this.start;
    if (at < this.start || at >= this.start + SHOWN_MAX) this.start = Math.max(at - PAGE, 0);
    this.limit = Math.max(this.limit, at - this.start + 1);
    this.draw();
    const line = this.lines().find((each) => each.dataset.row === `${fresh}`);
    if (!line) return;
    this.element.closest('details')?.setAttribute('open', '');
    pointOut(line);
  }

  /**
   * @param {Page} page
   * @param {string} name
   */
  keep(page, name) {
    const keyOf = (/** @type {Shown} */ column) => column.name || column.heading;
    page.keep(`${name}.filter`, keptText(this.filter));
    page.keep(`${name}.sort`, {
      get: () => (this.order ? (this.order.direction < 0 ? '-' : '') + keyOf(this.order.column) : ''),
      set: (value) => {
        const column = this.columns.find(
          (each) => this.depthAt < 0 && keyOf(each) === value.replace(/^-/, ''),
        );
        this.order = column ? { column, direction: value.startsWith('-') ? -1 : 1 } : null;
        this.relist();
      },
    });
    page.keep(`${name}.open`, {
      get: () => [...this.opened].join(' '),
      set: (value) => this.open(value.match(/\d+/g)?.map(Number) ?? []),
    });
  }
}
