// A tree as a flame graph, to zoom, search and walk with the keys. Its owner says what a frame means.
import { keptText } from '../lib/address.js';
import { largest } from '../lib/data.js';
import { button, fill, h, sized } from '../lib/dom.js';
import { counted, showCell, showCount, showTime, ticks } from '../lib/units.js';
import { hideTip, tip } from '../parts/tooltip.js';

const ROW = 22;
const NARROWEST = 2;
const NAMED_FROM = 28;
const LEVELS_MAX = 400;

/** @typedef {{row: Row | null, total: number, parent: Frame | null, children: Frame[]}} Frame */

/**
 * @typedef {object} Tree
 * @property {Row[]} rows Each has a `name`, and comes after its `parent`, which is a row's number or null.
 * @property {string} root What to call all of them.
 * @property {Unit} unit
 * @property {(row: Row) => number} widthOf In that unit.
 * @property {(row: Row) => string} classOf It sets --fill.
 * @property {(row: Row) => string[]} tell The lines of its tip, after its name.
 * @property {(row: Row) => Child} describe Shown while the graph is zoomed to it.
 * @property {(wanted: string, found: Row[]) => Child} [lacks] What a search would find in rows left out.
 */

/** @param {Pick<Tree, 'rows' | 'widthOf'>} tree */
function grow({ rows, widthOf }) {
  /** @type {Frame} */
  const root = { row: null, total: 0, parent: null, children: [] };
  /** @type {Map<number, Frame>} */
  const frames = new Map();
  for (const row of rows) {
    const parent = frames.get(row.parent) ?? root;
    const frame = { row, total: widthOf(row), parent, children: [] };
    frames.set(row.$, frame);
    parent.children.push(frame);
    if (parent === root) root.total += frame.total;
  }
  return { root, frames };
}

/**
 * The frames to draw when `top` has the whole width. Places are fractions of that.
 * @param {Frame} top
 * @param {number} width
 */
function layOut(top, width) {
  /** @type {{frame: Frame, left: number, size: number, level: number, above: boolean}[]} */
  const boxes = [];
  for (let frame = top.parent; frame && boxes.length < LEVELS_MAX; frame = frame.parent) {
    boxes.push({ frame, left: 0, size: 1, level: 0, above: true });
  }
  boxes.reverse().forEach((box, level) => (box.level = level));
  const first = boxes.length;
  boxes.push({ frame: top, left: 0, size: 1, level: first, above: false });
  for (let i = first; i < boxes.length; i++) {
    const { frame, size, level } = boxes[i];
    // Children that overlap in time can add up to more than their parent.
    const whole =
      Math.max(
        frame.total,
        frame.children.reduce((sum, child) => sum + child.total, 0),
      ) || 1;
    let { left } = boxes[i];
    for (const child of level - first < LEVELS_MAX ? frame.children : []) {
      const part = (size * child.total) / whole;
      if (part * width >= NARROWEST)
        boxes.push({ frame: child, left, size: part, level: level + 1, above: false });
      left += part;
    }
  }
  return boxes;
}

/** Put `tools` in a card's head and `body` in the card, and call plant() and keep(). */
export class FlameGraph {
  constructor() {
    /** @type {Tree | null} */
    this.tree = null;
    this.grown = grow({ rows: [], widthOf: () => 0 });
    this.top = this.grown.root;
    this.width = 0;
    /** @type {Map<Frame, {element: HTMLElement, above: boolean}>} */
    this.drawn = new Map();
    this.search = h('input', {
      type: 'search',
      placeholder: 'Search',
      'aria-label': 'Search the flame graph',
      oninput: () => this.markMatches(),
      onkeydown: (/** @type {KeyboardEvent} */ event) => this.searchKey(event),
    });
    this.found = h('span', { class: 'found', role: 'status' });
    this.lack = h('p', { class: 'reduction', role: 'status' });
    this.details = h('div', { class: 'details', 'aria-live': 'polite' });
    this.axis = h('div', { class: 'time-axis', 'aria-hidden': 'true' });
    this.graph = h('div', { class: 'flame', role: 'group', 'aria-label': 'Flame graph' });
    this.scroller = h('div', 'flame-scroller', this.graph);
    const box = sized('flame-box', (width) => {
      this.width = width;
      this.draw();
      requestAnimationFrame(() => this.scrollToTop());
      return [this.axis, this.scroller];
    });
    this.tools = [this.found, this.search, button('Reset', () => this.zoom(this.grown.root))];
    this.body = [this.lack, box, this.details];
  }

  /** @param {Tree} tree */
  plant(tree) {
    this.tree = tree;
    this.grown = grow(tree);
    this.top = this.grown.root;
    this.draw();
  }

  /** @param {Page} page Whatever chooses the tree has to be kept before this. */
  keep(page) {
    page.keep('frame', {
      get: () => String(this.top.row?.$ ?? ''),
      set: (row) => this.zoom(this.grown.frames.get(parseInt(row)) ?? this.grown.root, false),
    });
    page.keep('find', keptText(this.search));
  }

  /** @param {Frame} frame */
  zoom(frame, takesFocus = true) {
    this.top = frame;
    this.draw();
    this.scrollToTop();
    if (takesFocus) this.drawn.get(frame)?.element.focus({ preventScroll: true });
    hideTip();
  }

  /** In a deep graph, the frame that it is zoomed to may be out of sight. */
  scrollToTop() {
    const { scrollTop, clientHeight } = this.scroller;
    const y = this.drawn.get(this.top)?.element.offsetTop ?? 0;
    if (y < scrollTop || y + ROW > scrollTop + clientHeight) this.scroller.scrollTop = y - clientHeight / 3;
  }

  matches() {
    const wanted = this.search.value.toLowerCase();
    return [...this.grown.frames.values()].filter(
      ({ row }) => wanted && row?.name.toLowerCase().includes(wanted),
    );
  }

  /** @param {KeyboardEvent} event Enter zooms to the widest match, and then to each next. */
  searchKey(event) {
    if (event.key === 'Escape') keptText(this.search).set('');
    if (event.key !== 'Enter') return;
    const matches = this.matches().sort((a, b) => b.total - a.total);
    if (matches.length) this.zoom(matches[(matches.indexOf(this.top) + 1) % matches.length], false);
  }

  markMatches() {
    const wanted = this.search.value.toLowerCase();
    const matches = new Set(this.matches());
    for (const [frame, { element, above }] of this.drawn)
      element.classList.toggle('faded', wanted ? !matches.has(frame) : above);
    const rows = [...matches].flatMap(({ row }) => row ?? []);
    const lack = wanted && this.tree?.lacks?.(wanted, rows);
    const unseen = [...matches].filter((frame) => !this.drawn.has(frame)).length;
    const count = matches.size ? counted(matches.size, 'frame') : lack ? 'Not drawn' : 'No match';
    fill(this.found, wanted && [count, unseen > 0 && `, ${showCount(unseen)} out of sight; Enter zooms`]);
    fill(this.lack, lack || null);
  }

  /**
   * @param {Frame} frame
   * @param {KeyboardEvent} event
   */
  move(frame, event) {
    const siblings = frame.parent?.children ?? [];
    /** @type {Record<string, Frame | null | undefined>} */
    const neighbours = {
      ArrowUp: frame.parent,
      ArrowDown: frame.children.find((child) => this.drawn.has(child)),
      ArrowLeft: siblings[siblings.indexOf(frame) - 1],
      ArrowRight: siblings[siblings.indexOf(frame) + 1],
    };
    if (event.key === 'Escape') this.zoom(this.grown.root);
    if (!(event.key in neighbours)) return;
    event.preventDefault();
    this.drawn.get(neighbours[event.key] ?? frame)?.element.focus();
  }

  /** @param {Unit} unit */
  drawAxis(unit) {
    const { total } = this.top;
    const { step, values } = ticks(0, total * (1 - 60 / this.width), this.width / 110, 1);
    const stop = (/** @type {number} */ value) =>
      h(
        'span',
        { style: { left: `${(value / total) * 100}%` } },
        unit === 'ns' ? showTime(value, step, total) : showCell(value, unit),
      );
    fill(this.axis, values.map(stop));
  }

  draw() {
    const { tree, top, width, drawn } = this;
    if (!tree || !width) return;
    const boxes = layOut(top, width);
    drawn.clear();
    for (const { frame, left, size, level, above } of boxes) {
      const { row } = frame;
      const name = row?.name ?? tree.root;
      const element = button(size * width > NAMED_FROM && name, () => this.zoom(frame), {
        class: `frame ${row ? tree.classOf(row) : 'fill-8'}`,
        style: { left: `${left * 100}%`, width: `${size * 100}%`, top: `${level * ROW}px` },
        tabindex: frame === top ? 0 : -1,
        'data-row': row?.$,
        onkeydown: (/** @type {KeyboardEvent} */ event) => this.move(frame, event),
        ...tip(name, ...(row ? tree.tell(row) : [])),
      });
      drawn.set(frame, { element, above });
    }
    this.markMatches();
    fill(
      this.graph,
      [...drawn.values()].map(({ element }) => element),
    );
    this.graph.style.height = `${(largest(boxes.map((box) => box.level)) + 1) * ROW}px`;
    this.drawAxis(tree.unit);
    const hint = [
      h('p', 'hint keys', 'Click a frame to zoom to it. The arrow keys move, and Enter zooms.'),
      h('p', 'hint touch', 'Tap a frame to zoom to it, and for its name and figures.'),
    ];
    fill(this.details, top.row ? tree.describe(top.row) : hint);
    this.details.classList.toggle('pinned', Boolean(top.row));
  }
}
