// A causal profile or a replay: what is hot against what matters, and each target's curve.
import { curve, gainRange, showInterval } from '../charts/curve.js';
import { plot } from '../charts/plot.js';
import { groupBy, largest, rowsIn } from '../lib/data.js';
import { button, fill, h, pointOut, sized, svg } from '../lib/dom.js';
import { baseName, clamp, shorten, showChange, showPercent, showShare } from '../lib/units.js';
import { card, chooser, legend } from '../parts/card.js';
import { csvButton } from '../parts/csv.js';
import { placeOf, sourceExcerpt } from '../parts/source.js';
import { tableCard } from '../parts/table.js';
import { tip } from '../parts/tooltip.js';

const CURVES_AT_FIRST = 12;
const FIXES_AT_FIRST = 3; // Of a replay, whose critical path comes next.
const LABELS_MAX = 14;
const HOT_SHARE = 0.1;
// A target that gains this part of what its share promises is as much worth fixing as it is hot.
const KEEPS_PROMISE = 0.6;

/** @typedef {'gains' | 'flat' | 'negative' | 'unsure'} Outcome */

/** @type {[Outcome, string][]} */
const OUTCOMES = [
  ['gains', 'worth speeding up'],
  ['flat', 'gains nothing'],
  ['negative', 'slows the program'],
  ['unsure', 'too little data'],
];

/** Each outcome has a shape as well as a colour. */
const MARKERS = {
  gains: 'm-6,0a6,6 0 1 0 12,0a6,6 0 1 0 -12,0',
  flat: 'm-5,-5h10v10h-10z',
  negative: 'm-6.5,-5h13l-6.5,11.5z',
  unsure: 'm-5,0a5,5 0 1 0 10,0a5,5 0 1 0 -10,0',
};

/**
 * @param {Row} target
 * @returns {Outcome}
 */
export function outcomeOf({ shape, gain_low }) {
  if (shape === 'uneven' && gain_low > 0) return 'gains';
  if (shape === 'flat' || shape === 'negative') return shape;
  return ['linear', 'capped', 'gains'].includes(shape) ? 'gains' : 'unsure';
}

/** What a target's share is of. @param {Section} section */
const wholeOf = (section) => (section.kind === 'gains' ? 'work and waits' : 'samples');

/** @param {Row} row */
const nameOf = (row) => (row.kind === 'line' || row.kind === 'wait' ? baseName(row.target) : row.target);

/**
 * @param {Section} section
 * @param {Row} target
 */
export const pointsOf = (section, target) =>
  rowsIn(section, 'curves').filter((row) => row.curve === target.curve);

/**
 * Puts each label beside its marker, where it covers no other, or leaves it out.
 * @param {{x: number, y: number, text: string}[]} markers
 * @param {number} left
 * @param {number} right
 */
function labels(markers, left, right) {
  const taken = markers.map(({ x, y }) => ({ from: x - 6, to: x + 6, y }));
  return markers.slice(0, LABELS_MAX).map(({ x, y, text }) => {
    const width = text.length * 6.8;
    const place = [0, -13, 13]
      .flatMap((rise) => [x + 10, x - 10 - width].map((from) => ({ from, to: from + width, y: y + rise })))
      .find(
        (box) =>
          box.from >= left &&
          box.to <= right &&
          box.y > 6 &&
          !taken.some(
            (other) => other.from < box.to && box.from < other.to && Math.abs(other.y - box.y) < 12,
          ),
      );
    if (!place) return null;
    taken.push(place);
    const side = place.from > x ? { x: place.from } : { x: place.to, 'text-anchor': 'end' };
    return svg('text', { class: 'label', y: place.y + 4, ...side }, text);
  });
}

/**
 * What these targets show about hot code.
 * @param {Row[]} targets Each has a share and a gain.
 */
function moralOf(targets) {
  const hot = targets.filter((row) => row.share >= HOT_SHARE).sort((a, b) => b.share - a.share);
  const named = (/** @type {Row} */ row) =>
    `${shorten(nameOf(row), 60)} has a share of ${showShare(row.share)}`;
  const idle = hot.find((row) => ['flat', 'negative'].includes(outcomeOf(row)));
  if (idle) return `That misleads here: ${named(idle)}, but speeding it up gains nothing.`;
  const promise = (/** @type {Row} */ row) => KEEPS_PROMISE * row.share * row.speedup;
  const weak = hot.find(
    (row) => outcomeOf(row) === 'gains' && row.gain_high !== null && row.gain_high < promise(row),
  );
  if (weak) return `${named(weak)}, but gains less than that suggests.`;
  if (!hot.length) return 'No one target here is hot.';
  return hot.every((row) => outcomeOf(row) === 'gains')
    ? 'Here, all that is hot is also worth speeding up.'
    : 'There is too little data to say whether all that is hot is worth speeding up.';
}

/**
 * @param {Row[]} targets
 * @param {string} whole What their shares are of.
 * @param {(target: Row) => void} show
 */
function scatter(targets, whole, show) {
  const known = targets.filter((row) => row.share !== null && row.gain !== null);
  if (!known.length) return null;
  const range = gainRange(known);
  const speedups = new Set(known.map((row) => row.speedup));
  const at = speedups.size === 1 ? showPercent(known[0].speedup) : 'about 50%';
  const widest =
    Math.ceil(
      largest(
        known.map((row) => row.share),
        0.01,
      ) *
        20 +
        0.2,
    ) / 20;

  /** A zone is often named after its function. @param {Row} row */
  const labelOf = (row) =>
    row.kind === 'zone' && known.some((other) => other !== row && other.target === row.target)
      ? `zone ${row.target}`
      : nameOf(row);

  const chart = sized('scatter', (width) => {
    const frame = {
      width,
      height: 300,
      label: `Share of ${whole} against gain`,
      x: { low: 0, high: widest, title: `share of ${whole}`, show: showPercent },
      y: { ...range, title: `program gain at a speedup of ${at}`, show: showPercent },
    };
    return plot(frame, (x, y) => {
      const within = (/** @type {number} */ gain) => y(clamp(gain, range.low, range.high));
      const marks = known.map((row) => {
        const gain = `${showChange(row.gain)} at ${showPercent(row.speedup)} (${showInterval(row)})`;
        const ends = { y1: within(row.gain_low ?? -Infinity), y2: within(row.gain_high ?? Infinity) };
        const told = tip(`${row.kind} ${nameOf(row)}`, `${showShare(row.share)} of ${whole}`, gain);
        const onkeydown = (/** @type {KeyboardEvent} */ event) => event.key === 'Enter' && show(row);
        return svg(
          'g',
          { class: `outcome ${outcomeOf(row)}` },
          svg('line', { class: 'whisker', x1: x(row.share), x2: x(row.share), ...ends }),
          svg('path', {
            class: 'marker',
            d: `M${x(row.share)},${y(row.gain)}${MARKERS[outcomeOf(row)]}`,
            role: 'link',
            tabindex: row.rank !== null && row.rank <= LABELS_MAX ? 0 : -1,
            onclick: () => show(row),
            onkeydown,
            ...told,
          }),
        );
      });
      const named = [...known]
        .sort((a, b) => b.share + b.gain - a.share - a.gain)
        .map((row) => ({ x: x(row.share), y: y(row.gain), text: shorten(labelOf(row), 26) }));
      return [marks, labels(named, x(0), width)];
    });
  });
  const present = OUTCOMES.filter(([outcome]) => known.some((row) => outcomeOf(row) === outcome));
  return card(
    {
      title: 'How hot, against how much to gain',
      about: `A profiler ranks from right to left. ${moralOf(known)}`,
      tools: legend(present.map(([outcome, text]) => [`outcome ${outcome}`, text])),
    },
    chart,
  );
}

/**
 * Where a target is, and the section that has its lines. A profile lacks a zone's place, but a trace
 * in the same report may have it, or a function of that name.
 * @param {LeverReport} report
 * @param {Section} section
 * @param {Row} target
 * @returns {[Section, ReturnType<placeOf>]}
 */
export function sourceOf(report, section, target) {
  if (target.kind !== 'zone') return [section, placeOf(target)];
  for (const other of report.sections) {
    const zone = rowsIn(other, 'zones').find((row) => row.name === target.target && row.file);
    if (zone) return [other, placeOf(zone)];
  }
  const twin = rowsIn(section, 'targets').find(
    (row) => row.kind === 'function' && row.target === target.target,
  );
  return [section, placeOf(twin ?? target)];
}

/**
 * @param {Page} page
 * @param {Row} target
 * @param {import('../charts/curve.js').Range} range
 */
function targetCard({ report, section }, target, range) {
  const points = pointsOf(section, target);
  const about = [
    target.kind,
    target.process,
    target.function && `in ${target.function}`,
    target.share !== null && `${showShare(target.share)} of ${wholeOf(section)}`,
  ].filter(Boolean);
  const gain = target.gain !== null && [
    h('strong', '', showChange(target.gain)),
    h('small', '', `at ${showPercent(target.speedup)}`),
  ];
  return h(
    'article',
    { class: `target outcome ${outcomeOf(target)}`, tabindex: -1, 'data-row': target.$ },
    h(
      'header',
      '',
      h('span', 'rank', target.rank ?? '–'),
      h('div', 'words', h('h3', { title: target.target }, nameOf(target)), h('p', '', about.join(' · '))),
      h('div', 'gain', gain),
    ),
    points.length > 0 && curve(points, range),
    h('p', 'shape', h('i', 'swatch'), target.verdict),
    sourceExcerpt(...sourceOf(report, section, target), false),
  );
}

/** @param {Row} target */
const measureOf = ({ metric, progress }) =>
  metric === 'wall'
    ? 'the run’s time'
    : `the ${metric === 'latency' ? 'latency of' : 'time per'} “${progress}”`;

/** @param {Page} page Of a section with the tables 'targets' and 'curves'. */
export function targetCards(page) {
  const { section } = page;
  // A replay ranks only distinct fixes. Its other targets repeat those.
  const charted = rowsIn(section, 'targets').filter((row) => section.kind !== 'gains' || row.rank !== null);
  const byPoint = groupBy(charted, (row) => /** @type {string} */ (row.progress));
  const body = h('div', 'stack');
  /** @type {(target: Row) => void} */
  let show = () => {};

  const points = chooser(
    section.kind === 'gains' ? 'Measure' : 'Progress point',
    [...byPoint.keys()],
    (progress) => {
      const targets = byPoint.get(progress) ?? [];
      const curves = rowsIn(section, 'curves').filter((row) => row.progress === progress);
      const range = gainRange(curves);
      const grid = h('div', 'targets');
      const more = button('Show more', () => grow(grid.children.length * 3));
      /** @param {number} count */
      const grow = (count) => {
        grid.append(...targets.slice(grid.children.length, count).map((row) => targetCard(page, row, range)));
        more.hidden = grid.children.length >= targets.length;
      };
      grow(section.kind === 'gains' ? FIXES_AT_FIRST : CURVES_AT_FIRST);
      show = (target) => {
        grow(targets.indexOf(target) + 1);
        pointOut(/** @type {HTMLElement} */ (grid.children[targets.indexOf(target)]));
      };
      const about =
        `How much of ${measureOf(targets[0])} would be saved, if the target took less time. ` +
        'The band is the 95% interval. All have the same axes.';
      const head = {
        title: 'What each speedup would gain',
        about,
        tools: csvButton(section, 'curves', () => curves),
      };
      const cards = [
        scatter(targets, wholeOf(section), (target) => show(target)),
        card(head, grid, h('footer', '', more)),
      ];
      fill(body, section.kind === 'gains' ? cards.reverse() : cards);
    },
  );
  page.keep('progress', points);
  if (charted.length) points.set('');
  page.on('targets', (number) => {
    const target = rowsIn(section, 'targets')[Number(number)];
    if (!charted.includes(target)) return;
    points.set(target.progress);
    show(target);
  });
  // Links lead to a target's curve, and not to its row.
  const table = tableCard({ ...page, on() {} }, 'targets', { first: 15, hide: ['Source'] });
  return { charts: [points.element, body], table };
}

/** @param {Page} page */
function render(page) {
  const { charts, table } = targetCards(page);
  return [charts, table];
}

/** @returns {ViewPlan[]} */
export const causalViews = () => [{ id: 'causal', title: 'Causal', tables: ['targets', 'curves'], render }];
