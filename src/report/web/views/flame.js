// The call tree as a flame graph, with callers above their callees.
import { largest, rowsIn } from '../lib/data.js';
import { button, fill, h, sized } from '../lib/dom.js';
import { zoneFills } from '../lib/theme.js';
import { counted, showCount, showNs, showShare, showTime, ticks } from '../lib/units.js';
import { card, facts } from '../parts/card.js';
import { placeOf, sourceExcerpt } from '../parts/source.js';
import { hideTip, tip } from '../parts/tooltip.js';

const ROW = 22;
const NARROWEST = 2;
const LEVELS_MAX = 400;

/** @typedef {{row: Row | null, total: number, parent: Frame | null, children: Frame[]}} Frame */

/** @param {Row[]} rows Each after its parent. */
function grow(rows) {
  /** @type {Frame} */
  const root = { row: null, total: 0, parent: null, children: [] };
  /** @type {Frame[]} */
  const frames = [];
  for (const row of rows) {
    const parent = row.parent === null ? root : frames[row.parent];
    frames.push({ row, total: row.total_ns, parent, children: [] });
    parent.children.push(frames[row.$]);
    if (parent === root) root.total += row.total_ns;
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

/**
 * @param {Section} section
 * @param {Row | null} row
 */
function describe(section, row) {
  if (!row) return h('p', 'hint', 'Click a frame to zoom to it. The arrow keys move, and Enter zooms.');
  return [
    h('h3', '', row.name),
    facts([
      ['total', showNs(row.total_ns)],
      ['share', showShare(row.share)],
      ['self', showNs(row.self_ns)],
      ['count', showCount(row.count)],
      ['p50', showNs(row.p50_ns)],
      ['max', showNs(row.max_ns)],
    ]),
    sourceExcerpt(section, placeOf(row)),
  ];
}

/** @param {Page} page */
export function flameCard(page) {
  const { section } = page;
  const { root, frames } = grow(rowsIn(section, 'tree'));
  const fillOf = zoneFills(section);
  const search = h('input', {
    type: 'search',
    placeholder: 'Search',
    'aria-label': 'Search the flame graph',
  });
  const found = h('span', { class: 'found', role: 'status' });
  const details = h('div', { class: 'details', 'aria-live': 'polite' });
  const axis = h('div', { class: 'time-axis', 'aria-hidden': 'true' });
  const graph = h('div', { class: 'flame', role: 'group', 'aria-label': 'Flame graph' });
  /** @type {Map<Frame, HTMLElement>} */
  const elements = new Map();
  let top = root;
  let width = 0;

  /** @param {Frame} frame */
  const zoom = (frame) => {
    top = frame;
    draw();
    elements.get(frame)?.focus({ preventScroll: true });
    hideTip();
  };

  /**
   * @param {Frame} frame
   * @param {KeyboardEvent} event
   */
  const move = (frame, event) => {
    const siblings = frame.parent?.children ?? [];
    /** @type {Record<string, Frame | null | undefined>} */
    const neighbours = {
      ArrowUp: frame.parent,
      ArrowDown: frame.children.find((child) => elements.has(child)),
      ArrowLeft: siblings[siblings.indexOf(frame) - 1],
      ArrowRight: siblings[siblings.indexOf(frame) + 1],
    };
    if (event.key === 'Escape') zoom(root);
    if (!(event.key in neighbours)) return;
    event.preventDefault();
    elements.get(neighbours[event.key] ?? frame)?.focus();
  };

  function draw() {
    const wanted = search.value.toLowerCase();
    const matches = (/** @type {Frame} */ { row }) => row?.name.toLowerCase().includes(wanted);
    const boxes = layOut(top, width);
    elements.clear();
    for (const { frame, left, size, level, above } of boxes) {
      const { row } = frame;
      const faded = wanted ? !matches(frame) : above;
      const told = row
        ? tip(
            row.name,
            `${showNs(row.total_ns)} total, ${showShare(row.share)}`,
            `${showNs(row.self_ns)} self`,
          )
        : tip('all threads');
      const element = button(size * width > 28 && (row?.name ?? 'all threads'), () => zoom(frame), {
        class: `frame ${row ? `fill-${fillOf(row.name)}` : 'fill-8'}${faded ? ' faded' : ''}`,
        style: { left: `${left * 100}%`, width: `${size * 100}%`, top: `${level * ROW}px` },
        tabindex: frame === top ? 0 : -1,
        'data-row': row?.$,
        onkeydown: (/** @type {KeyboardEvent} */ event) => move(frame, event),
        ...told,
      });
      elements.set(frame, element);
    }
    fill(graph, [...elements.values()]);
    graph.style.height = `${(largest(boxes.map((box) => box.level)) + 1) * ROW}px`;
    const { step, values } = ticks(0, top.total * (1 - 60 / width), width / 110, 1);
    const stop = (/** @type {number} */ ns) =>
      h('span', { style: { left: `${(ns / top.total) * 100}%` } }, showTime(ns, step, top.total));
    fill(axis, values.map(stop));
    fill(found, wanted && counted(frames.filter(matches).length, 'frame'));
    fill(details, describe(section, top.row));
  }

  search.addEventListener('input', draw);
  page.on('find', (name) => {
    search.value = name;
    zoom(root);
  });
  return card(
    {
      title: 'Flame graph',
      about:
        'Width is total time, over all threads. Each zone stands above those within it, the largest first.',
      tools: [found, search, button('Reset', () => zoom(root))],
    },
    sized('flame-box', (now) => {
      width = now;
      draw();
      return [axis, h('div', 'flame-scroller', graph)];
    }),
    details,
  );
}
