// An MPI job: who waited, for whom, and where the work is uneven.
import { stacks, stacksLegend } from '../charts/stacks.js';
import { groupBy, largest, rowsIn } from '../lib/data.js';
import { h, svg } from '../lib/dom.js';
import { showNs } from '../lib/units.js';
import { card } from '../parts/card.js';
import { tableCard } from '../parts/table.js';
import { tip } from '../parts/tooltip.js';

const WIDTH = 150;

/** @param {Row} rank */
function barOf(rank) {
  const waits = [
    { name: 'late sender', fill: 1, ns: rank.late_sender_ns },
    { name: 'late receiver', fill: 4, ns: rank.late_receiver_ns },
    { name: 'at collectives', fill: 2, ns: rank.collective_ns },
    { name: 'for locks', fill: 3, ns: rank.lock_ns },
  ];
  const rest = waits.reduce((left, wait) => left - wait.ns, rank.mpi_ns);
  return {
    label: `rank ${rank.rank}`,
    parts: [
      { name: 'work', fill: 0, ns: rank.work_ns, note: rank.host },
      ...waits,
      { name: 'rest of MPI', fill: 8, ns: Math.max(rest, 0) },
    ],
  };
}

/**
 * A column with each zone's least, mean and most over the ranks, on one axis.
 * @param {Row[]} rows
 */
function spreads(rows) {
  const most = largest(rows.map((row) => row.max_ns)) || 1;
  const x = (/** @type {number} */ ns) => 4 + (ns / most) * (WIDTH - 8);
  /** @param {Row} row */
  const cell = (row) =>
    svg(
      'svg',
      {
        class: 'interval',
        width: WIDTH,
        height: 18,
        role: 'img',
        ...tip(`mean ${showNs(row.mean_ns)}`, `${showNs(row.min_ns)} to ${showNs(row.max_ns)}`),
      },
      svg('line', { class: 'rule', x1: x(0), x2: x(0), y2: 18 }),
      svg('line', { class: 'whisker', x1: x(row.min_ns), x2: x(row.max_ns), y1: 9, y2: 9 }),
      svg('circle', { class: 'dot', cx: x(row.mean_ns), cy: 9, r: 4 }),
    );
  return {
    heading: h(
      'div',
      'interval-axis',
      ['0', '', showNs(most)].map((text) => h('span', '', text)),
    ),
    cell,
  };
}

/** @param {Page} page */
function render(page) {
  const jobs = [...groupBy(rowsIn(page.section, 'ranks'), (row) => row.job)];
  const charts = jobs.map(([job, ranks]) => {
    const bars = ranks.map(barOf);
    const title = `Work and waiting${jobs.length > 1 ? ` in ${job}` : ''}`;
    const about = 'A rank that hardly waits is the one that the others wait for.';
    return card({ title, about, tools: stacksLegend(bars) }, stacks(bars));
  });
  const list = { first: 10 };
  return [
    charts,
    tableCard(page, 'causes', {
      ...list,
      title: 'Who made the others wait',
      about: 'Caused counts the waiting that was passed on too.',
    }),
    tableCard(page, 'imbalance', { ...list, chart: spreads(rowsIn(page.section, 'imbalance')) }),
    tableCard(page, 'waits', { ...list, title: 'Where they waited' }),
    tableCard(page, 'ranks', { first: 16 }),
    tableCard(page, 'clocks', list),
  ];
}

/**
 * @param {Section} section
 * @returns {ViewPlan[]}
 */
export function rankViews(section) {
  const tables = ['ranks', 'causes', 'waits', 'imbalance', 'clocks'];
  return rowsIn(section, 'ranks').length ? [{ id: 'ranks', title: 'Ranks', tables, render }] : [];
}
