// A profile: where its CPU time went, and where its threads waited.
import { rowsIn } from '../lib/data.js';
import { h } from '../lib/dom.js';
import { zoneFills } from '../lib/theme.js';
import { functionSource } from '../parts/source.js';
import { tableCard } from '../parts/table.js';

const FUNCTION_TABLES = ['functions', 'lines', 'libraries', 'source'];
const STATE_TABLES = ['locks', 'states', 'program'];

/**
 * An MPI job has a table named "waits" of its own.
 * @param {Section} section
 */
const waitsName = (section) => (rowsIn(section, 'ranks').length ? 'thread_waits' : 'waits');

/** @param {Page} page */
function functions(page) {
  const { section } = page;
  const fillOf = zoneFills(section);
  const isCounted = rowsIn(section, 'functions').some((row) => 'self_weight' in row);
  const measured = isCounted ? 'What the profile counts, as it has no CPU times' : 'CPU time, by samples';
  /** @param {Row} row */
  const details = (row) =>
    h('div', 'links', h('a', { href: `#flame?find=${encodeURIComponent(row.name)}` }, 'In the flame graph'));
  return [
    tableCard(page, 'functions', {
      about: `${measured}. Self leaves out the functions called. Open a row for its source.`,
      badge: (row) => h('i', `swatch fill-${fillOf(row.name)}`),
      excerpt: (row) => functionSource(section, row.name, row.file),
      details,
      first: 20,
    }),
    tableCard(page, 'lines', {
      about: 'A line of your own also answers for the libraries that it calls.',
      first: 15,
    }),
    tableCard(page, 'libraries', { first: 10 }),
  ];
}

/** @param {Page} page */
const waits = (page) => [
  tableCard(page, waitsName(page.section), {
    title: 'Waits',
    about: 'By the innermost caller in your own code. Others lost time if they needed a lock that it held.',
    bar: 'total_ns',
    first: 20,
  }),
  tableCard(page, 'locks', { bar: 'wait_ns', first: 10 }),
  tableCard(page, 'states', { title: 'Threads', first: 20 }),
  tableCard(page, 'program', { title: 'The whole run' }),
];

/** @param {Page} page */
const allocations = (page) => tableCard(page, 'allocations', { bar: 'bytes' });

/**
 * @param {Section} section
 * @returns {ViewPlan[]}
 */
export function profileViews(section) {
  const has = (/** @type {string} */ name) => rowsIn(section, name).length > 0;
  const title = has(waitsName(section)) ? 'Waits' : 'Threads';
  const plans = [
    { id: 'functions', title: 'Functions', tables: FUNCTION_TABLES, render: functions },
    { id: 'waits', title, tables: [waitsName(section), ...STATE_TABLES], render: waits },
    { id: 'allocations', title: 'Allocations', tables: ['allocations'], render: allocations },
  ];
  return plans.filter((plan) => plan.tables.some(has));
}
