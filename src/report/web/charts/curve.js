// A causal target's gain against its virtual speedup, with the 95% interval as a band.
import { largest, smallest } from '../lib/data.js';
import { sized, svg } from '../lib/dom.js';
import { clamp, counted, showChange, showPercent } from '../lib/units.js';
import { tip } from '../parts/tooltip.js';
import { pathThrough, plot } from './plot.js';

/** @typedef {import('./plot.js').Scale} Scale */
/** @typedef {{low: number, high: number}} Range */

// One vague experiment must not flatten every curve; its band runs off the edge instead.
const BAND_ROOM = 0.15;

/**
 * An axis that holds all these rows' gains.
 * @param {Row[]} rows
 * @returns {Range}
 */
export function gainRange(rows) {
  const gains = rows.map((row) => row.gain ?? 0);
  const low = Math.max(smallest(rows.map((row) => row.gain_low ?? row.gain)), smallest(gains) - BAND_ROOM);
  const high = Math.min(largest(rows.map((row) => row.gain_high ?? row.gain)), largest(gains) + BAND_ROOM);
  return { low: Math.floor(low * 20) / 20, high: Math.max(Math.ceil(high * 20) / 20, 0.05) };
}

/** @param {Row} row */
export const showInterval = (row) =>
  row.gain_low === null ? 'no interval yet' : `${showChange(row.gain_low)} to ${showChange(row.gain_high)}`;

/**
 * With no speedup there is no gain, so each starts from the origin.
 * @param {Row[]} points
 * @param {Range} range
 * @param {Scale} x
 * @param {Scale} y
 */
function bandAndLine(points, { low, high }, x, y) {
  /**
   * @param {string} column
   * @param {number} unknown
   */
  const edge = (column, unknown) => [
    [x(0), y(0)],
    ...points.map((row) => [x(row.speedup), y(clamp(row[column] ?? unknown, low, high))]),
  ];
  const outline = [...edge('gain_high', high), ...edge('gain_low', low).reverse()];
  return [
    svg('path', { class: 'band', d: pathThrough(outline) }),
    svg('path', { class: 'line', d: pathThrough(edge('gain', 0)) }),
  ];
}

/**
 * @param {Row[]} points
 * @param {Range} range
 */
export function curve(points, range) {
  return sized('curve', (width) => {
    const frame = {
      width,
      height: 190,
      label: `Gain against speedup for ${points[0].target}`,
      x: { low: 0, high: 1, at: [0, 0.25, 0.5, 0.75, 1], title: 'virtual speedup', show: showPercent },
      y: { ...range, title: 'program gain', show: showPercent },
    };
    return plot(frame, (x, y) => [
      bandAndLine(points, range, x, y),
      points.map((row) => {
        const title = `${showChange(row.gain)} at a speedup of ${showPercent(row.speedup)}`;
        const told = tip(
          title,
          showInterval(row),
          row.experiments ? counted(row.experiments, 'experiment') : '',
        );
        return svg('circle', {
          class: 'dot',
          cx: x(row.speedup),
          cy: y(row.gain),
          r: 4,
          role: 'img',
          ...told,
        });
      }),
    ]);
  });
}
