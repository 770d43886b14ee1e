// Ticks inside kernels: each region's distribution, where it is uneven, and latency curves.
import { heatMap } from '../charts/heat.js';
import { histogram } from '../charts/histogram.js';
import { latencyPlot } from '../charts/latency.js';
import { groupBy, rowsIn } from '../lib/data.js';
import { fill, h, pointOut } from '../lib/dom.js';
import { counted, showCount, showShare } from '../lib/units.js';
import { card, chooser, facts } from '../parts/card.js';
import { csvButton } from '../parts/csv.js';
import { tableCard } from '../parts/table.js';

/**
 * The rows of a table that are about the same region as `of`.
 * @param {Section} section
 * @param {string} table
 * @param {Row} of
 */
export const rowsAbout = (section, table, of) =>
  rowsIn(section, table).filter((row) => row.kernel === of.kernel && row.region === of.region);

/**
 * @param {Section} section
 * @param {Row} region
 */
export const tickBins = (section, region) =>
  rowsAbout(section, 'histograms', region).map((row, bin) => ({
    bin,
    from: row.low_ticks,
    to: row.high_ticks,
    count: row.count,
  }));

/**
 * @param {Section} section
 * @param {Row} region
 */
function regionCard(section, region) {
  const bins = tickBins(section, region);
  const about = [counted(region.count, 'pass'), region.outer && `within ${region.outer}`].filter(Boolean);
  const share = region.share !== null && [
    h('strong', '', showShare(region.share)),
    h('small', '', 'of the kernel'),
  ];
  const figure = (/** @type {string} */ name) =>
    region[`${name}_ticks`] !== null && showCount(region[`${name}_ticks`]);
  return h(
    'article',
    { class: 'target', tabindex: -1, 'data-row': region.$ },
    h(
      'header',
      '',
      h('div', 'words', h('h3', { title: region.region }, region.region), h('p', '', about.join(' · '))),
      h('div', 'gain', share),
    ),
    bins.length > 0 &&
      histogram(bins, { title: 'ticks a pass, on a log scale', show: showCount, noun: 'pass' }),
    facts(['min', 'p50', 'p99', 'max'].map((name) => [name, figure(name)])),
  );
}

/**
 * @param {Section} section
 * @param {string} kernel
 */
function heatCard(section, kernel) {
  const cells = rowsIn(section, 'heat').filter((row) => row.kernel === kernel);
  const byRegion = groupBy(cells, (row) => /** @type {string} */ (row.region));
  if (!byRegion.size) return null;
  const body = h('div', 'chart-body');
  let own = cells;
  /** @param {string} region */
  const show = (region) => {
    own = byRegion.get(region) ?? [];
    const told = rowsAbout(section, 'findings', own[0]).map((row) =>
      h('p', 'remark', h('b', '', row.kind), `: ${row.text}.`),
    );
    const [spread] = rowsAbout(section, 'imbalance', own[0]);
    const slowest =
      spread && `The slowest is workgroup ${spread.slowest}, with ${counted(spread.max_ticks, 'tick')}.`;
    fill(body, told, h('p', 'slowest', slowest), heatMap(own));
  };
  const uneven = rowsIn(section, 'findings').find((row) => row.kernel === kernel && byRegion.has(row.region));
  const regions = chooser('Region', [...byRegion.keys()], show, uneven?.region);
  regions.set('');
  const about =
    'A column is its band’s slowest workgroup, by median ticks. Faint rows are lanes that sit idle.';
  const tools = [regions.element, csvButton(section, 'heat', () => own)];
  const element = card({ title: 'Workgroups and lanes', about, tools }, body);
  element.tabIndex = -1;
  return { element, regions };
}

/**
 * @param {Section} section
 * @param {string} kernel
 */
function latencyCards(section, kernel) {
  const rows = rowsIn(section, 'series').filter((row) => row.kernel === kernel);
  return [...groupBy(rows, (row) => `${row.region}\n${row.parameter}`).values()].map((series) => {
    const title = `${series[0].region} against ${series[0].parameter.replace(/, bytes$/, '')}`;
    const head = {
      title,
      about: 'The band is from the least to the most.',
      tools: csvButton(section, 'series', () => series),
    };
    return card(head, h('div', 'chart-body', latencyPlot(series)));
  });
}

/** @param {Page} page */
function render(page) {
  const { section } = page;
  const byKernel = groupBy(rowsIn(section, 'regions'), (row) => /** @type {string} */ (row.kernel));
  const body = h('div', 'stack');
  /** @type {ReturnType<typeof heatCard>} */
  let heat = null;
  const kernels = chooser('Kernel', [...byKernel.keys()], (kernel) => {
    const about =
      'Ticks are the device’s own, and are never turned into seconds. A last bin takes the tail beyond p99.';
    const head = {
      title: ['Regions of ', h('code', '', kernel)],
      about,
      tools: csvButton(section, 'histograms', () =>
        rowsIn(section, 'histograms').filter((row) => row.kernel === kernel),
      ),
    };
    const regions = (byKernel.get(kernel) ?? []).map((region) => regionCard(section, region));
    heat = heatCard(section, kernel);
    fill(
      body,
      latencyCards(section, kernel),
      card(head, h('div', 'targets regions', regions)),
      heat?.element,
    );
  });
  page.keep('kernel', kernels);
  page.keep('region', { get: () => heat?.regions.get() ?? '', set: (region) => heat?.regions.set(region) });
  kernels.set('');

  page.on('regions', (number) => {
    const region = rowsIn(section, 'regions')[Number(number)];
    if (!region) return;
    kernels.set(region.kernel);
    pointOut(/** @type {HTMLElement} */ (body.querySelector(`[data-row="${region.$}"]`)));
  });
  page.on('findings', (number) => {
    const finding = rowsIn(section, 'findings')[Number(number)];
    if (!finding || !byKernel.has(finding.kernel)) return;
    kernels.set(finding.kernel);
    heat?.regions.set(finding.region);
    if (heat) pointOut(heat.element);
  });
  // Links lead to the charts, and not to these rows.
  const quiet = { ...page, on() {} };
  const list = { first: 10 };
  return [
    kernels.element,
    body,
    tableCard(quiet, 'findings', { title: 'Findings, in all kernels' }),
    tableCard(quiet, 'regions', { title: 'Regions, in all kernels' }),
    tableCard(page, 'kernels'),
    h(
      'details',
      'aside',
      h('summary', '', 'Imbalance, divergence, workgroups and launches'),
      DETAILED.map((name) => tableCard(page, name, list)),
    ),
  ];
}

const CHARTED = ['regions', 'kernels', 'findings', 'histograms', 'heat'];
const DETAILED = ['imbalance', 'divergence', 'workgroups', 'lanes', 'series', 'units', 'launches'];

/** @returns {ViewPlan[]} */
export const kernelViews = () => [
  { id: 'kernels', title: 'Kernels', tables: [...CHARTED, ...DETAILED], render },
];
