// The first screen: what to fix first.
import { gainRange, showInterval } from '../charts/curve.js';
import { sparkHistogram } from '../charts/histogram.js';
import { pathThrough } from '../charts/plot.js';
import { largest, rowsIn, rowsOf } from '../lib/data.js';
import { h, svg } from '../lib/dom.js';
import { clamp, counted, shorten, showCell, showCount, showNs, showPercent } from '../lib/units.js';
import { card, unwrapped, warningList } from '../parts/card.js';
import { meter } from '../parts/grid.js';
import { placeOf, sourceLine } from '../parts/source.js';
import { outcomeOf, pointsOf, sourceOf } from './causal.js';
import { rowsAbout, tickBins } from './kernel.js';
import { binsOf } from './trace.js';

const WIDTH = 176;
const HEIGHT = 44;

/** @type {Record<Section['kind'], string>} */
const KINDS = {
  changes: 'Comparison',
  causal: 'Causal profile',
  gains: 'Replay',
  gpu: 'GPU',
  kernel: 'Kernels',
  build: 'Build',
  trace: 'Trace',
};

/** @param {Child[]} parts */
const caption = (...parts) =>
  h(
    'figcaption',
    '',
    parts.map((part) => h('span', '', part)),
  );

/**
 * @param {Section} section
 * @param {Row} target
 */
function curveGlance(section, target) {
  const points = pointsOf(section, target);
  if (!points.length) return null;
  const { low, high } = gainRange(
    rowsIn(section, 'curves').filter((row) => row.progress === target.progress),
  );
  /**
   * @param {number} speedup
   * @param {number} gain
   */
  const at = (speedup, gain) => [
    speedup * WIDTH,
    2 + ((high - clamp(gain, low, high)) / (high - low)) * (HEIGHT - 4),
  ];
  /** @param {(row: Row) => number} gainOf */
  const edge = (gainOf) => [at(0, 0), ...points.map((row) => at(row.speedup, gainOf(row)))];
  const outline = [...edge((row) => row.gain_high ?? high), ...edge((row) => row.gain_low ?? low).reverse()];
  const [cx, cy] = at(target.speedup, target.gain);
  return [
    svg(
      'svg',
      { class: `outcome ${outcomeOf(target)}`, width: WIDTH, height: HEIGHT },
      svg('title', {}, showInterval(target)),
      svg('path', { class: 'rule', d: pathThrough([at(0, 0), at(1, 0)]) }),
      svg('path', { class: 'band', d: pathThrough(outline) }),
      svg('path', { class: 'line', d: pathThrough(edge((row) => row.gain)) }),
      svg('circle', { class: 'dot', cx, cy, r: 3.5 }),
    ),
    caption('0%', 'gain by speedup', showPercent(1)),
  ];
}

/**
 * Two figures of a row to compare, by the table that it is in: a name and a column for each.
 * @type {Record<string, [string, string][]>}
 */
const PAIRS = {
  'changes/changes': [
    ['baseline', 'baseline_ns'],
    ['current', 'current_ns'],
  ],
  'gpu/changes': [
    ['baseline', 'baseline_bytes'],
    ['current', 'current_bytes'],
  ],
  'build/savings': [
    ['CPU time saved', 'cpu_saving_ns'],
    ['wall time saved', 'wall_saving_ns'],
  ],
  'gpu/what_if': [
    ['it takes', 'total_ns'],
    ['to save', 'saving_ns'],
  ],
  'gpu/devices': [
    ['busy', 'busy_ns'],
    ['idle', 'idle_ns'],
  ],
  'trace/imbalance': [
    ['mean rank', 'mean_ns'],
    ['slowest rank', 'max_ns'],
  ],
  'trace/causes': [
    ['waiting for it', 'direct_ns'],
    ['with knock-on', 'caused_ns'],
  ],
};

/**
 * @param {Row} row
 * @param {[string, string][]} pair
 */
function pairGlance(row, pair) {
  const most = largest(pair.map(([, column]) => row[column])) || 1;
  return pair.map(([name, column]) => {
    const shown = showCell(row[column], column.endsWith('_ns') ? 'ns' : 'bytes');
    return h('div', 'pair', caption(name, shown), meter(row[column] / most));
  });
}

/**
 * @param {import('../charts/histogram.js').Bin[]} bins
 * @param {(value: number) => string} show
 * @param {string} what
 */
function binsGlance(bins, show, what) {
  if (bins.length < 2) return null;
  const last = bins[bins.length - 1];
  return [
    sparkHistogram(bins, WIDTH, HEIGHT, last.bin + 1),
    caption(show(bins[0].from), what, show(last.to)),
  ];
}

/**
 * A small picture of the evidence.
 * @param {Section} section
 * @param {string} table
 * @param {Row} row
 */
function glance(section, table, row) {
  const pair = PAIRS[`${section.kind}/${table}`];
  if (pair) return pairGlance(row, pair);
  if (table === 'targets') return curveGlance(section, row);
  if (table === 'zones') return binsGlance(binsOf(section, row.name), showNs, 'per call');
  if (section.kind === 'kernel' && table === 'regions')
    return binsGlance(tickBins(section, row), showCount, 'ticks');
  if (section.kind !== 'kernel' || row.kind !== 'divergence') return null;
  const lanes = rowsAbout(section, 'lanes', row).map(({ lane, ticks }) => ({
    bin: lane,
    from: lane,
    to: lane,
    count: ticks,
  }));
  return binsGlance(lanes, (lane) => `${lane}`, 'ticks by lane');
}

/**
 * Where a row is about, and the section that has those lines. For some, another table knows.
 * @param {LeverReport} report
 * @param {Section} section
 * @param {string} table
 * @param {Row} row
 * @returns {ReturnType<sourceOf>}
 */
function sourceFor(report, section, table, row) {
  if (table === 'targets') return sourceOf(report, section, row);
  if (table === 'what_if') {
    return [section, placeOf(rowsIn(section, 'kernels').find(({ name }) => name === row.target) ?? row)];
  }
  for (const other of table === 'headers' || row.kind === 'header' ? report.sections : []) {
    const include = rowsIn(other, 'savings').find(({ header }) => header === row.name);
    if (include) return [other, placeOf(include)];
  }
  return [section, placeOf(row)];
}

/**
 * @param {LeverReport} report
 * @param {Row} answer
 * @param {View[]} views
 */
function answerItem(report, answer, views) {
  const own = views.filter((view) => view.section.id === answer.section);
  const view = own.find((each) => each.tables.includes(answer.table)) ?? own[own.length - 1];
  const row = rowsIn(view.section, answer.table)[answer.row];
  const href = row ? `#${view.id}/${answer.table}/${answer.row}` : `#${view.id}`;
  const subject = answer.subject && h('code', { title: answer.subject }, shorten(answer.subject, 120));
  const source =
    answer.table === 'functions'
      ? sourceLine(view.section, placeOf(answer))
      : row && sourceLine(...sourceFor(report, view.section, answer.table, row));
  return h(
    'li',
    `answer ${answer.tone}`,
    h('div', 'figure', h('strong', '', unwrapped(answer.figure) || '–'), h('span', '', answer.measure)),
    h(
      'div',
      'words',
      h('p', 'sentence', unwrapped(answer.lead), subject, unwrapped(answer.rest)),
      h('div', 'trail', h('a', { href }, `See in ${view.title}`), source),
    ),
    h('figure', { class: 'glance', 'aria-hidden': 'true' }, row && glance(view.section, answer.table, row)),
  );
}

/**
 * @param {Section} section
 * @param {View[]} views
 */
function inputItem(section, views) {
  const links = views.filter((view) => view.section === section);
  return h(
    'li',
    '',
    h('strong', '', KINDS[section.kind]),
    h('div', 'words', h('code', '', section.subject), h('p', '', unwrapped(section.headline.split('\n')[0]))),
    h(
      'div',
      'links',
      links.map((view) => h('a', { href: `#${view.id}` }, view.title)),
    ),
  );
}

/** @param {LeverReport} report */
function aboutSource({ withoutSource, answers, sections }) {
  if (withoutSource) return 'Source text was left out.';
  const missed = rowsOf(answers).some(placeOf) && sections.every((section) => !section.excerpts.length);
  return missed && 'No source file was found; --source-dir says where to look.';
}

/**
 * @param {LeverReport} report
 * @param {View[]} views
 */
export function overview(report, views) {
  const answers = rowsOf(report.answers);
  const warnings = [...new Set(report.sections.flatMap((section) => section.warnings))];
  const kinds = new Set(report.sections.map((section) => section.kind));
  const caveat = answers.some((answer) => answer.tone === 'gain' && answer.table === 'targets')
    ? 'A gain is what the program would win, and no promise that the code can be made that much faster.'
    : answers.every((answer) => answer.tone === 'cost') &&
      kinds.has('trace') &&
      !kinds.has('gains') &&
      !kinds.has('causal') && [
        'This is where the time went, which is not always where it can be won. ',
        h('code', '', 'lever profile'),
        ' records what it takes to tell.',
      ];
  const list = h(
    'ol',
    'answers',
    answers.map((answer) => answerItem(report, answer, views)),
  );
  const why = warnings.length ? 'The warnings say why.' : unwrapped(report.sections[0].headline);
  return [
    h(
      'div',
      'lede',
      h('h2', '', answers.length ? 'What to fix first' : 'Nothing to rank'),
      h('p', '', answers.length ? caveat : why),
    ),
    warningList(warnings, !answers.length || warnings.length === 1),
    answers.length > 0 && list,
    card(
      { title: 'In this report' },
      h(
        'ul',
        'inputs',
        report.sections.map((each) => inputItem(each, views)),
      ),
    ),
    h(
      'p',
      'colophon',
      `Made by lever ${report.version}. `,
      report.redacted && 'Home folders, host names and command lines were left out. ',
      aboutSource(report),
    ),
    report.quoted.length > 0 &&
      h(
        'details',
        'colophon quoted',
        h('summary', '', `It quotes ${counted(report.quoted.length, 'source file')}`),
        h(
          'ul',
          '',
          report.quoted.map((file) => h('li', 'place', file)),
        ),
      ),
  ];
}
