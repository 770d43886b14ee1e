// A call tree as a flame graph, with callers above their callees; or inverted, the other way round.
import { largest, rowsIn } from '../lib/data.js';
import { button, fill, h, sized } from '../lib/dom.js';
import { zoneFills } from '../lib/theme.js';
import { counted, showCell, showCount, showNs, showShare, showTime, ticks } from '../lib/units.js';
import { card, chooser, facts } from '../parts/card.js';
import { functionSource, placeOf, sourceExcerpt } from '../parts/source.js';
import { hideTip, tip } from '../parts/tooltip.js';

const ROW = 22;
const NARROWEST = 2;
const LEVELS_MAX = 400;

/** @typedef {{row: Row | null, total: number, parent: Frame | null, children: Frame[]}} Frame */

/**
 * @typedef {{title: string, tree: string, inverted?: string, unit: 'ns' | 'bytes', about: string}} Measure
 */

/** @type {Measure[]} */
const MEASURES = [
  { title: 'CPU', tree: 'sample_tree', inverted: 'callers', unit: 'ns', about: 'CPU time' },
  { title: 'Waiting', tree: 'wait_tree', inverted: 'wait_callers', unit: 'ns', about: 'time spent waiting' },
  {
    title: 'Memory',
    tree: 'allocation_tree',
    inverted: 'allocation_callers',
    unit: 'bytes',
    about: 'bytes allocated',
  },
  { title: 'Zones', tree: 'tree', unit: 'ns', about: 'total time' },
];

export const FLAME_TABLES = MEASURES.flatMap(({ tree, inverted }) => (inverted ? [tree, inverted] : [tree]));

/**
 * Those that a trace has. Where it has no zones, its table "tree" is of the samples.
 * @param {Section} section
 */
function measuresOf(section) {
  const [cpu, waiting, memory] = MEASURES;
  const all = rowsIn(section, 'zones').length ? MEASURES : [{ ...cpu, tree: 'tree' }, waiting, memory];
  return all.filter(({ tree }) => rowsIn(section, tree).length);
}

/**
 * @param {Row[]} rows Each after its parent.
 * @param {Measure['unit']} unit
 */
function grow(rows, unit) {
  /** @type {Frame} */
  const root = { row: null, total: 0, parent: null, children: [] };
  /** @type {Frame[]} */
  const frames = [];
  for (const row of rows) {
    const parent = row.parent === null ? root : frames[row.parent];
    const total = row[`total_${unit}`];
    frames.push({ row, total, parent, children: [] });
    parent.children.push(frames[row.$]);
    if (parent === root) root.total += total;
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
 * @param {Measure} measure
 * @param {boolean} inverted
 */
function describe(section, row, { title, unit }, inverted) {
  if (!row) return h('p', 'hint', 'Click a frame to zoom to it. The arrow keys move, and Enter zooms.');
  const ofZones = title === 'Zones';
  return [
    h('h3', '', row.name),
    facts([
      ['total', showCell(row[`total_${unit}`], unit)],
      ['share', showShare(row.share)],
      ['self', !inverted && showCell(row[`self_${unit}`], unit)],
      [title === 'CPU' ? 'samples' : 'count', showCount(row.count)],
      ['p50', ofZones && showNs(row.p50_ns)],
      ['max', ofZones && showNs(row.max_ns)],
    ]),
    (title === 'CPU' && functionSource(section, row.name, row.file)) || sourceExcerpt(section, placeOf(row)),
  ];
}

/**
 * @param {Page} page
 * @param {(table: string) => void} onTree Told of the tree that is shown, whenever that changes.
 */
export function flameCard(page, onTree) {
  const { section } = page;
  const measures = measuresOf(section);
  let [measure] = measures;
  let { root, frames } = grow([], 'ns');
  const invert = h('input', { type: 'checkbox' });
  const about = h('span');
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
    const { unit } = measure;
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
            `${showCell(frame.total, unit)} total, ${showShare(row.share)}`,
            invert.checked ? '' : `${showCell(row[`self_${unit}`], unit)} self`,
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
    const stop = (/** @type {number} */ value) =>
      h(
        'span',
        { style: { left: `${(value / top.total) * 100}%` } },
        unit === 'ns' ? showTime(value, step, top.total) : showCell(value, unit),
      );
    fill(axis, values.map(stop));
    fill(found, wanted && counted(frames.filter(matches).length, 'frame'));
    fill(details, describe(section, top.row, measure, invert.checked));
  }

  function plant() {
    invert.disabled = !measure.inverted;
    invert.checked &&= !invert.disabled;
    const table = (invert.checked && measure.inverted) || measure.tree;
    ({ root, frames } = grow(rowsIn(section, table), measure.unit));
    top = root;
    const order = invert.checked ? 'Each stands above its callers' : 'Each stands above those within it';
    fill(about, `Width is ${measure.about}, over all threads. ${order}, the largest first.`);
    onTree(table);
    if (width) draw();
  }

  const titles = measures.map(({ title }) => title);
  const measureChoice = chooser('Show', titles, (title) => {
    measure = measures[titles.indexOf(title)];
    plant();
  });
  measureChoice.choose(titles[0]);
  invert.addEventListener('change', plant);
  search.addEventListener('input', draw);
  for (const [verb, title] of [
    ['find', titles[0]],
    ['zone', 'Zones'],
  ]) {
    page.on(verb, (name) => {
      search.value = name;
      if (titles.includes(title)) measureChoice.choose(title);
      zoom(root);
    });
  }
  const canInvert = measures.some((each) => each.inverted);
  return card(
    {
      title: 'Flame graph',
      about,
      tools: [
        measureChoice.element,
        canInvert && h('label', 'toggle', invert, 'Invert'),
        found,
        search,
        button('Reset', () => zoom(root)),
      ],
    },
    sized('flame-box', (now) => {
      width = now;
      draw();
      return [axis, h('div', 'flame-scroller', graph)];
    }),
    details,
  );
}
