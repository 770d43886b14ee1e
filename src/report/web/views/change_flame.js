// The differential flame graph: both sides' call paths, coloured by how each has changed.
import { FlameGraph } from '../charts/flame.js';
import { largest, rowsIn, smallest, tableOf } from '../lib/data.js';
import { fill, h } from '../lib/dom.js';
import { showCell, showChange, showNs } from '../lib/units.js';
import { card, chooser, facts, legend } from '../parts/card.js';
import { placeOf, sourceExcerpt } from '../parts/source.js';

// A path within noise is tinted if it has this share of the program's change.
const SUSPECT_SHARE = 0.1;

const MEASURES = [
  { title: 'CPU', kind: 'function', about: 'CPU time' },
  { title: 'Waiting', kind: 'wait', about: 'time spent waiting' },
  { title: 'Zones', kind: 'zone', about: 'zones’ time' },
];

/** @type {Record<string, string>} */
const FILLS = { worse: 'slower', added: 'slower', better: 'faster', removed: 'faster' };

/**
 * @param {Row} row
 * @param {number} suspectNs
 */
function fillOf(row, suspectNs) {
  if (row.verdict in FILLS) return FILLS[row.verdict];
  if (Math.abs(row.change_ns) < suspectNs) return 'fill-8';
  return row.change_ns > 0 ? 'maybe-slower' : 'maybe-faster';
}

/** @param {number} ns */
const signed = (ns) => showCell(ns, 'ns_change');

/** @param {Row} row */
const verdictOf = (row) => (row.verdict === 'noise' ? 'within noise' : row.verdict);

/**
 * @param {Section} section
 * @param {Row} row
 */
function describe(section, row) {
  const hasInterval = row.change_low !== null && row.change_high !== null;
  return [
    h('h3', '', row.name),
    facts([
      ['verdict', verdictOf(row)],
      ['baseline', showNs(row.baseline_ns)],
      ['current', showNs(row.current_ns)],
      ['change', signed(row.change_ns)],
      ['by', row.change !== null && showChange(row.change)],
      ['interval', hasInterval && `${showChange(row.change_low)} to ${showChange(row.change_high)}`],
      ['in self', signed(row.self_change_ns)],
    ]),
    sourceExcerpt(section, placeOf(row)),
  ];
}

/**
 * Nothing, if the comparison has no call paths.
 * @param {Page} page
 */
export function changeFlameCard(page) {
  const { section } = page;
  const paths = rowsIn(section, 'change_tree');
  const measures = MEASURES.filter(({ kind }) => paths.some((row) => row.kind === kind));
  if (!measures.length) return null;
  const changed = rowsIn(section, 'program').filter((row) => row.verdict in FILLS);
  const changesNs = changed.map((row) => Math.abs(row.change_ns));
  const suspectNs = SUSPECT_SHARE * smallest(changesNs, Infinity);
  const isCut = Boolean(tableOf(section, 'change_tree')?.omitted);
  const about = h('span');
  const graph = new FlameGraph();

  /** @param {typeof MEASURES[0]} measure */
  const plant = (measure) => {
    graph.plant({
      rows: paths.filter((row) => row.kind === measure.kind),
      root: 'all threads',
      unit: 'ns',
      widthOf: (row) => row.width_ns,
      classOf: (row) => fillOf(row, suspectNs),
      tell: (row) => [
        `${showNs(row.baseline_ns)} to ${showNs(row.current_ns)}: ${verdictOf(row)}`,
        `${signed(row.self_change_ns)} in self`,
      ],
      describe: (row) => describe(section, row),
      lacks: (_, found) =>
        isCut && !found.length && 'It may have been left out, as the report keeps the widest call paths.',
    });
    fill(about, `Width is ${measure.about} per run, with each frame as on the side where it takes longer.`);
  };

  // It opens on the measure that has the largest change.
  const moved = measures.map(({ kind }) =>
    largest(
      paths.filter((row) => row.kind === kind && row.verdict in FILLS).map((row) => Math.abs(row.change_ns)),
    ),
  );
  const titles = measures.map(({ title }) => title);
  const usual = moved[0] >= largest(moved) / 2 ? titles[0] : titles[moved.indexOf(largest(moved))];
  const choice = chooser('Show', titles, (title) => plant(measures[titles.indexOf(title)]), usual);
  page.keep('show', choice);
  graph.keep(page);
  choice.set('');

  /** @type {[string, string][]} */
  const suspects = [
    ['maybe-slower', 'perhaps slower'],
    ['maybe-faster', 'perhaps faster'],
  ];
  const key = legend([
    ['slower', 'slower or new'],
    ['faster', 'faster or gone'],
    ...(changed.length ? suspects : []),
    ['fill-8', 'within noise'],
  ]);
  return card(
    { title: 'Where it changed', about: [about, key], tools: [choice.element, graph.tools] },
    graph.body,
  );
}
