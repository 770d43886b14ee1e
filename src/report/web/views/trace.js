// A trace: its timeline, its flame graph and its zones.
import { histogram, sparkHistogram } from '../charts/histogram.js';
import { groupBy, rowsIn } from '../lib/data.js';
import { fill, h } from '../lib/dom.js';
import { FILLS, zoneFills } from '../lib/theme.js';
import { showNs } from '../lib/units.js';
import { legend } from '../parts/card.js';
import { csvButton } from '../parts/csv.js';
import { tableCard } from '../parts/table.js';
import { timelineCard } from '../timeline/card.js';
import { FLAME_TABLES, flameCard } from './flame.js';

/**
 * Any other state is grey.
 * @type {Record<string, number>}
 */
const STATE_FILLS = { running: 3, 'in line for a core': 2, 'blocked: lock': 1 };

/** The category of the sites that stand for threads on the critical path. */
const ON_PATH = 'on the critical path';

/** @type {WeakMap<Section, Map<string, Row[]>>} */
const histograms = new WeakMap();

/**
 * @param {Section} section
 * @param {string} name
 */
function binRows(section, name) {
  if (!histograms.has(section))
    histograms.set(
      section,
      groupBy(rowsIn(section, 'histograms'), (row) => row.name),
    );
  return histograms.get(section)?.get(name) ?? [];
}

/**
 * @param {Section} section
 * @param {string} name
 */
export const binsOf = (section, name) =>
  binRows(section, name).map(({ bin, from_ns: from, to_ns: to, count }) => ({ bin, from, to, count }));

/** @param {Section} section */
function swatches(section) {
  const fillOf = zoneFills(section);
  return (/** @type {Row} */ row) => h('i', `swatch fill-${fillOf(row.name)}`);
}

/** @param {Page} page */
function zones(page) {
  const { section } = page;
  /** @param {Row} row */
  const details = (row) => {
    const bins = binsOf(section, row.name);
    const name = encodeURIComponent(row.name);
    return [
      bins.length > 0 &&
        histogram(bins, { title: 'time per call, on a log scale', show: showNs, noun: 'call' }),
      h(
        'div',
        'links',
        section.hasTimeline && h('a', { href: `#timeline/longest/${name}` }, 'The longest, in the timeline'),
        h('a', { href: `#flame/zone/${name}` }, 'In the flame graph'),
      ),
    ];
  };
  return [
    tableCard(page, 'zones', {
      about:
        'Self time leaves out the zones within. Share is of all threads’ self time. Open a row for more.',
      tools: (listed) =>
        csvButton(section, 'histograms', () => listed().flatMap((row) => binRows(section, row.name)), {
          label: 'Histograms',
        }),
      badge: swatches(section),
      chart: { heading: 'min to max', cell: (row) => sparkHistogram(binsOf(section, row.name)) },
      details,
    }),
    tableCard(page, 'counters'),
    tableCard(page, 'marks', { bar: 'count' }),
  ];
}

/** @param {Page} page */
function timeline(page) {
  const fillOf = zoneFills(page.section);
  /** @param {Site} site */
  const stateFill = ({ name }) => STATE_FILLS[name] ?? FILLS;
  return timelineCard(page, {
    title: 'Timeline',
    tall: true,
    fillOf: (site) =>
      site.category === 'state' ? stateFill(site) : site.category === ON_PATH ? FILLS : fillOf(site.name),
    key: (sites) =>
      sites.some((site) => site.category === ON_PATH) &&
      legend([['on-path', 'on the critical path, which the top track shows by function']]),
  });
}

/** @param {Page} page */
function flame(page) {
  const list = h('div');
  const options = { title: 'Call tree', part: 'tree', badge: swatches(page.section), first: 25 };
  return [flameCard(page, (table, only) => fill(list, tableCard(page, table, { ...options, only }))), list];
}

/**
 * @param {Section} section
 * @returns {ViewPlan[]}
 */
export function traceViews(section) {
  const has = (/** @type {string} */ name) => rowsIn(section, name).length > 0;
  const lists = ['zones', 'counters', 'marks', 'histograms'];
  return [
    ...(section.hasTimeline ? [{ id: 'timeline', title: 'Timeline', tables: [], render: timeline }] : []),
    ...(FLAME_TABLES.some(has)
      ? [{ id: 'flame', title: 'Flame graph', tables: FLAME_TABLES, render: flame }]
      : []),
    ...(lists.some(has) ? [{ id: 'zones', title: 'Zones', tables: lists, render: zones }] : []),
  ];
}
