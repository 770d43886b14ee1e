// A GPU's work: transfers against compute, and the transfers that are wasted.
import { stacks, stacksLegend } from '../charts/stacks.js';
import { rowsIn, tableOf } from '../lib/data.js';
import { button, h, pointOut } from '../lib/dom.js';
import { baseName, counted, showBytes, showNs, showShare } from '../lib/units.js';
import { card, facts, tiles, unwrapped } from '../parts/card.js';
import { csvButton } from '../parts/csv.js';
import { placeOf, sourceExcerpt } from '../parts/source.js';
import { omission, tableCard } from '../parts/table.js';

const FINDINGS_AT_FIRST = 4;
const LINES_MAX = 8;

/**
 * Compute is blue, and transfers are warm.
 * @type {Record<string, {name: string, fill: number}>}
 */
const KINDS = {
  kernel: { name: 'kernels', fill: 0 },
  h2d: { name: 'uploads', fill: 1 },
  d2h: { name: 'downloads', fill: 2 },
  d2d: { name: 'device copies', fill: 4 },
  memset: { name: 'fills', fill: 6 },
  alloc: { name: 'allocation', fill: 3 },
  free: { name: 'freeing', fill: 5 },
  api: { name: 'in calls', fill: 7 },
  host: { name: 'host code', fill: 8 },
  unknown: { name: 'waits of unknown cause', fill: 8 },
};

/** @param {Row[]} rows */
function partsOf(rows) {
  const order = (/** @type {Row} */ row) => Object.keys(KINDS).indexOf(row.kind);
  return [...rows]
    .sort((a, b) => order(a) - order(b))
    .map((row) => ({
      ...(KINDS[row.kind] ?? { name: row.kind, fill: 8 }),
      ns: row.total_ns,
      note: [row.count && counted(row.count, 'operation'), row.bytes && showBytes(row.bytes)]
        .filter(Boolean)
        .join(', '),
    }));
}

/** @param {Section} section */
function balance(section) {
  const work = rowsIn(section, 'totals').filter((row) => row.kind !== 'api');
  const moving = ['kernel', 'h2d', 'd2h', 'd2d'];
  const bars = [
    { label: 'kernels', parts: partsOf(work.filter((row) => row.kind === 'kernel')) },
    {
      label: 'transfers',
      parts: partsOf(work.filter((row) => row.kind !== 'kernel' && moving.includes(row.kind))),
    },
  ];
  const path = [{ label: 'critical path', parts: partsOf(rowsIn(section, 'critical_path')) }];
  const about = 'What the device spent its time on; and below, what the end of the run had to wait for.';
  return card(
    {
      title: 'Transfers against compute',
      about,
      classes: 'balance',
      tools: stacksLegend([...bars, ...path]),
    },
    work.some((row) => row.total_ns) && stacks(bars),
    stacks(path),
  );
}

/** @param {Section} section */
function byLine(section) {
  const bars = rowsIn(section, 'lines')
    .filter((row) => row.kernel_ns || row.copy_ns)
    .slice(0, LINES_MAX)
    .map((row) => ({
      label: row.file ? `${baseName(row.file)}:${row.line}` : row.name,
      parts: [
        { ...KINDS.kernel, ns: row.kernel_ns },
        {
          name: 'copies',
          fill: KINDS.h2d.fill,
          ns: row.copy_ns,
          note: `${showBytes(row.h2d_bytes)} up, ${showBytes(row.d2h_bytes)} down`,
        },
      ],
    }));
  const head = {
    title: 'By call',
    about: 'The device work that each line caused.',
    tools: stacksLegend(bars),
  };
  return bars.length > 1 && card(head, stacks(bars));
}

/** @param {Page} page */
function findings(page) {
  const { section } = page;
  const rows = rowsIn(section, 'findings');
  if (!rows.length)
    return h('p', 'note', 'No findings: no transfer, allocation or launch was seen to be wasted.');
  const items = rows.map((row) =>
    h(
      'li',
      { class: 'details finding', tabindex: -1, hidden: row.$ >= FINDINGS_AT_FIRST, 'data-row': row.$ },
      h(
        'div',
        'words',
        h('p', 'sentence', h('code', '', row.name), ` causes ${row.problem}.`),
        h('p', '', `${row.fix}.`),
        facts([
          ['saves', showNs(row.saving_ns)],
          ['in transfers', row.bytes > 0 && showBytes(row.bytes)],
          ['the run ends sooner by', row.wall_saving_ns !== null && showNs(row.wall_saving_ns)],
        ]),
      ),
      sourceExcerpt(section, placeOf(row), false),
    ),
  );
  const showAll = () => {
    items.forEach((item) => (item.hidden = false));
    more.hidden = true;
  };
  const more = button(`Show all ${rows.length}`, showAll, { hidden: rows.length <= FINDINGS_AT_FIRST });
  page.on('findings', (number) => {
    const item = items[Number(number)];
    if (item?.hidden) showAll();
    if (item) pointOut(item);
  });
  const head = {
    title: ['Findings', h('span', 'tally', rows.length)],
    tools: csvButton(section, 'findings', () => rows),
  };
  return card(head, h('ol', '', items), h('footer', '', more, omission(tableOf(section, 'findings'))));
}

/** @param {Page} page */
function render(page) {
  const { section } = page;
  const total = (/** @type {string} */ kind) => rowsIn(section, 'totals').find((row) => row.kind === kind);
  const devices = rowsIn(section, 'devices');
  const [only] = devices.length === 1 ? devices : [];
  const list = { first: 10 };
  /** @param {Row} row */
  const badge = (row) => h('i', `swatch fill-${KINDS[row.kind]?.fill ?? 8}`);
  return [
    tiles([
      ['in kernels', showNs(total('kernel')?.total_ns ?? 0)],
      ['uploaded', showBytes(total('h2d')?.bytes ?? 0)],
      ['downloaded', showBytes(total('d2h')?.bytes ?? 0)],
      ['device busy', typeof only?.busy_share === 'number' && showShare(only.busy_share)],
      ['peak memory', only?.peak_bytes > 0 && showBytes(only.peak_bytes)],
    ]),
    balance(section),
    tableCard(page, 'changes', {
      title: 'Against the baseline',
      about: section.notes.map(unwrapped).join(' '),
      badge,
    }),
    tableCard(page, 'kernel_changes', { ...list, title: 'Kernels against the baseline' }),
    findings(page),
    tableCard(page, 'what_if', {
      ...list,
      about: 'From a replay of the run, with these operations shortened.',
    }),
    byLine(section),
    tableCard(page, 'kernels', list),
    tableCard(page, 'collectives', { ...list, about: 'How much of each ran beside other kernels.' }),
    tableCard(page, 'lines', { ...list, title: 'Calls' }),
    tableCard(page, 'regions', { ...list, about: 'How much of each is its kernels.' }),
    h('div', 'beside', tableCard(page, 'totals', { badge }), tableCard(page, 'critical_path', { badge })),
    tableCard(page, 'devices'),
    tableCard(page, 'leaks', list),
  ];
}

const TABLES =
  'totals critical_path findings what_if kernels collectives ' +
  'lines regions devices leaks changes kernel_changes';

/** @returns {ViewPlan[]} */
export const gpuViews = () => [{ id: 'gpu', title: 'GPU', tables: TABLES.split(' '), render }];
