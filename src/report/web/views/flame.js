// A trace's call trees as a flame graph, with callers above their callees; or inverted, the other way round.
import { FlameGraph } from '../charts/flame.js';
import { keptCheck, keptText } from '../lib/address.js';
import { rowsIn, tableOf } from '../lib/data.js';
import { fill, h } from '../lib/dom.js';
import { zoneFills } from '../lib/theme.js';
import { counted, showCell, showCount, showNs } from '../lib/units.js';
import { card, chooser, facts } from '../parts/card.js';
import { functionSource, placeOf, sourceExcerpt } from '../parts/source.js';

/**
 * @typedef {object} Measure
 * @property {string} title
 * @property {string} tree
 * @property {string} [inverted]
 * @property {Unit} unit
 * @property {string} [ending] Of the names of its columns, if that is not the unit.
 * @property {string} about
 * @property {boolean} [async] Of a tree of zones: it has the asynchronous spans, or else the others.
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
  { title: 'Zones', tree: 'tree', unit: 'ns', about: 'total time', async: false },
  { title: 'Async', tree: 'tree', unit: 'ns', about: 'the time that spans were open', async: true },
];

export const FLAME_TABLES = MEASURES.flatMap(({ tree, inverted }) => (inverted ? [tree, inverted] : [tree]));

/**
 * @param {Measure} measure
 * @returns {(row: Row) => boolean}
 */
const belongsTo = (measure) => (row) =>
  measure.async === undefined || measure.async === (row.async === row.count);

/**
 * Those that a trace has. Where it has no zones, its table "tree" is of the samples.
 * @param {Section} section
 */
function measuresOf(section) {
  const [cpu, waiting, memory] = MEASURES;
  const all = rowsIn(section, 'zones').length ? MEASURES : [{ ...cpu, tree: 'tree' }, waiting, memory];
  return all
    .filter((measure) => rowsIn(section, measure.tree).some(belongsTo(measure)))
    .map((measure) => reweighed(section, measure));
}

/**
 * Another tool's samples may count cycles, or anything else, in place of CPU time.
 * @param {Section} section
 * @param {Measure} measure
 * @returns {Measure}
 */
function reweighed(section, measure) {
  const unit = tableOf(section, measure.tree)?.columns.find(({ name }) => name === 'total_weight')?.unit;
  if (!unit) return measure;
  return { ...measure, title: 'Samples', unit, ending: 'weight', about: 'what the profile counts' };
}

/**
 * @param {Section} section
 * @param {Row} row
 * @param {Measure} measure
 * @param {boolean} inverted
 */
function describe(section, row, { inverted: callers, unit, ending = unit, async }, inverted) {
  const ofSamples = callers === 'callers';
  const ofZones = async !== undefined;
  return [
    h('h3', '', row.name),
    facts([
      ['total', showCell(row[`total_${ending}`], unit)],
      ['share', showCell(row.share, 'share')],
      ['self', !inverted && showCell(row[`self_${ending}`], unit)],
      [ofSamples ? 'samples' : 'count', showCell(row.count, 'count')],
      ['unfinished', row.unfinished > 0 && showCount(row.unfinished)],
      ['p50', ofZones && showNs(row.p50_ns)],
      ['max', ofZones && showNs(row.max_ns)],
    ]),
    (ofSamples && functionSource(section, row.name, row.file)) || sourceExcerpt(section, placeOf(row)),
  ];
}

/**
 * What a search does not find in the graph, though the trace has it.
 * @param {Section} section
 * @param {Measure} measure
 * @param {string} table
 * @param {string} wanted
 * @param {Row[]} found
 */
function lacks(section, measure, table, wanted, found) {
  const named = (/** @type {string} */ name) =>
    rowsIn(section, name).filter((row) => row.name.toLowerCase().includes(wanted));
  const callsIn = (/** @type {Row[]} */ rows) => rows.reduce((sum, row) => sum + row.count, 0);
  const cut = `the report keeps the ${counted(rowsIn(section, table).length, 'largest call path')}`;
  const link = (/** @type {string} */ view, /** @type {string} */ title) =>
    h('a', { href: `#${view}?${new URLSearchParams({ [`${view}.filter`]: wanted })}` }, `See in ${title}`);

  if (measure.async !== undefined) {
    const calls = callsIn(named('zones'));
    const missing = calls - callsIn(named(table));
    const some = missing < calls ? `${showCount(missing)} of its` : 'All of its';
    if (missing > 0)
      return [`${some} ${counted(calls, 'call')} are left out, as ${cut}. `, link('zones', 'Zones')];
  }
  if (found.length) return null;
  if (measure.inverted === 'callers' && named('functions').length)
    return [`It has samples, but is left out, as ${cut}. `, link('functions', 'Functions')];
  const other = measuresOf(section).find((each) => named(each.tree).some(belongsTo(each)));
  if (other && other.title !== measure.title) return `It is not here, but under “${other.title}”.`;
  return (other || Boolean(tableOf(section, table)?.omitted)) && `It may have been left out, as ${cut}.`;
}

/**
 * @param {Page} page
 * @param {(table: string, only: (row: Row) => boolean) => void} onTree Told of each tree that is shown.
 */
export function flameCard(page, onTree) {
  const { section } = page;
  const measures = measuresOf(section);
  let [measure] = measures;
  const invert = h('input', { type: 'checkbox', onchange: plant });
  const about = h('span');
  const fillOf = zoneFills(section);
  const graph = new FlameGraph();

  function plant() {
    invert.disabled = !measure.inverted;
    invert.checked &&= !invert.disabled;
    const { unit, ending = unit } = measure;
    const table = (invert.checked && measure.inverted) || measure.tree;
    graph.plant({
      rows: rowsIn(section, table).filter(belongsTo(measure)),
      root: measure.async ? 'all asynchronous spans' : 'all threads',
      unit,
      widthOf: (row) => row[`total_${ending}`],
      classOf: (row) => `fill-${fillOf(row.name)}`,
      tell: (row) => [
        [`${showCell(row[`total_${ending}`], unit)} total`, showCell(row.share, 'share')]
          .filter(Boolean)
          .join(', '),
        invert.checked ? '' : `${showCell(row[`self_${ending}`], unit)} self`,
        row.unfinished ? `${showCount(row.unfinished)} unfinished` : '',
      ],
      describe: (row) => describe(section, row, measure, invert.checked),
      lacks: (wanted, found) => lacks(section, measure, table, wanted, found),
    });
    const order = invert.checked ? 'Each stands above its callers' : 'Each stands above those within it';
    const whose = measure.async ? 'which is no thread’s work' : 'over all threads';
    fill(about, `Width is ${measure.about}, ${whose}. ${order}, the largest first.`);
    onTree(table, belongsTo(measure));
  }

  const titles = measures.map(({ title }) => title);
  const measureChoice = chooser('Show', titles, (title) => {
    measure = measures[titles.indexOf(title)];
    plant();
  });
  page.keep('show', measureChoice);
  page.keep('invert', keptCheck(invert));
  graph.keep(page);
  measureChoice.set('');
  page.on('zone', (name) => {
    const zone = rowsIn(section, 'zones').find((row) => row.name === name);
    measureChoice.set(zone && zone.async === zone.count ? 'Async' : 'Zones');
    keptText(graph.search).set(name);
  });
  const canInvert = measures.some((each) => each.inverted);
  const tools = [measureChoice.element, canInvert && h('label', 'toggle', invert, 'Invert'), graph.tools];
  return card({ title: 'Flame graph', about, tools }, graph.body);
}
