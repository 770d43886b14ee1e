// A comparison: the whole program, then regressions and improvements apart, and noise set aside.
import { largest, rowsIn, tableOf } from '../lib/data.js';
import { h, svg } from '../lib/dom.js';
import { clamp, counted, showChange, showCount, showPercent, ticks } from '../lib/units.js';
import { tableCard } from '../parts/table.js';
import { tip } from '../parts/tooltip.js';
import { changeFlameCard } from './change_flame.js';

const WIDTH = 150;
const HEIGHT = 18;
const REACH_MAX = 2;

/**
 * A column with each row's change and its interval, on one axis.
 * @param {Row[]} rows
 */
function intervals(rows) {
  const ends = rows.flatMap((row) => [row.change, row.change_low, row.change_high]);
  const most = Math.min(
    largest(
      ends.map((value) => Math.abs(value ?? 0)),
      0.05,
    ),
    REACH_MAX,
  );
  const { step } = ticks(0, most, 4);
  const reach = Math.ceil(most / step) * step;
  const x = (/** @type {number} */ change) => (WIDTH / 2) * (1 + 0.92 * clamp(change / reach, -1, 1));
  const y = HEIGHT / 2;

  /** @param {Row} row */
  const cell = (row) => {
    if (row.change === null) return null;
    const known = row.change_low !== null && row.change_high !== null;
    const range = known ? `${showChange(row.change_low)} to ${showChange(row.change_high)}` : '';
    const beyond = Math.abs(row.change) > reach;
    return svg(
      'svg',
      { class: 'interval', width: WIDTH, height: HEIGHT, role: 'img', ...tip(showChange(row.change), range) },
      svg('line', { class: 'rule', x1: x(0), x2: x(0), y2: HEIGHT }),
      known && svg('line', { class: 'whisker', x1: x(row.change_low), x2: x(row.change_high), y1: y, y2: y }),
      beyond
        ? svg('path', { class: 'dot', d: `M${x(row.change) - 3},${y - 5}l8,5l-8,5z` })
        : svg('circle', { class: 'dot', cx: x(row.change), cy: y, r: 4 }),
    );
  };
  const stops = [showPercent(-reach), '0', `+${showPercent(reach)}`];
  return {
    heading: h(
      'div',
      'interval-axis',
      stops.map((text) => h('span', '', text)),
    ),
    cell,
  };
}

/** @param {Page} page A build has no such table. */
function programCard(page) {
  const rows = rowsIn(page.section, 'program');
  const tone = ['worse', 'better'].find((verdict) => rows.some((row) => row.verdict === verdict));
  return tableCard(page, 'program', {
    title: 'The whole program',
    classes: `program ${tone ?? 'neutral'}`,
    chart: intervals(rows),
  });
}

/** @param {Page} page */
function render(page) {
  const rows = rowsIn(page.section, 'changes');
  const among = (/** @type {string[]} */ verdicts) => (/** @type {Row} */ row) =>
    verdicts.includes(row.verdict);
  const isNoise = among(['noise']);
  const isCut = Boolean(tableOf(page.section, 'changes')?.omitted);
  const noise = rows.filter(isNoise);

  /**
   * @param {string} title
   * @param {string[]} verdicts
   */
  const group = (title, verdicts) => {
    const only = among(verdicts);
    const chart = intervals(rows.filter((row) => !isNoise(row)));
    // Noise comes last, so only if it is all left out may changes be too.
    const maybeMore = isCut && !noise.length;
    const heading = [title, h('span', 'tally', showCount(rows.filter(only).length), maybeMore && '+')];
    const none = h(
      'p',
      `note ${verdicts[0]}`,
      `No ${title.toLowerCase()}${maybeMore ? ' among the largest changes' : ''}.`,
    );
    const options = {
      title: heading,
      part: title.toLowerCase(),
      classes: verdicts[0],
      only,
      chart,
      bar: 'change_ns',
      first: 20,
    };
    return tableCard(page, 'changes', options) ?? none;
  };
  const aside = {
    title: 'Within noise',
    part: 'noise',
    only: isNoise,
    hide: ['verdict'],
    chart: intervals(noise),
  };
  return [
    programCard(page),
    group('Regressions', ['worse', 'added']),
    changeFlameCard(page),
    group('Improvements', ['better', 'removed']),
    noise.length > 0 &&
      h(
        'details',
        'aside',
        h('summary', '', `${isCut ? 'Over ' : ''}${counted(noise.length, 'difference')} within noise`),
        tableCard(page, 'changes', aside),
      ),
    rowsIn(page.section, 'change_tree').length > 0 &&
      h(
        'details',
        'aside paths',
        h('summary', '', 'The flame graph as a table'),
        tableCard(page, 'change_tree', { title: 'Call paths' }),
      ),
  ];
}

/**
 * Profiles that have no times have only the table "shares", which needs no view of its own.
 * @param {Section} section
 * @returns {ViewPlan[]}
 */
export const changesViews = (section) =>
  tableOf(section, 'changes')
    ? [{ id: 'changes', title: 'Changes', tables: ['program', 'changes', 'change_tree'], render }]
    : [];
