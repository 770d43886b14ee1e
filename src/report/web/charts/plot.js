// The frame of a chart: two axes, each with its unit.
import { svg } from '../lib/dom.js';
import { ticks } from '../lib/units.js';

/**
 * @typedef {object} Axis
 * @property {number} low
 * @property {number} high
 * @property {string} title
 * @property {(value: number) => string} show
 * @property {number[]} [at] Where its ticks are, if not at round numbers.
 * @property {boolean} [whole] It has no fractions.
 * @property {boolean} [log]
 */

/** @typedef {(value: number) => number} Scale */

const CHARACTER = 7;
const TICKS_MAX = 12;

/**
 * @param {Axis} axis
 * @param {number} from
 * @param {number} to
 * @returns {Scale}
 */
function scale({ low, high, log }, from, to) {
  const bend = log ? Math.log : Number;
  const span = bend(high) - bend(low) || 1;
  return (value) => Math.round((from + ((bend(value) - bend(low)) / span) * (to - from)) * 10) / 10;
}

/**
 * @param {Axis} axis
 * @param {number} room How many ticks fit.
 */
function ticksOf(axis, room) {
  if (!axis.at) return ticks(axis.low, axis.high, Math.min(room, TICKS_MAX), axis.whole ? 1 : 0).values;
  const stride = Math.ceil(axis.at.length / Math.max(Math.floor(room), 1));
  return axis.at.filter((_, i) => i % stride === 0);
}

/**
 * @param {{width: number, height: number, label: string, x: Axis, y: Axis}} frame
 * @param {(x: Scale, y: Scale) => Child} draw
 */
export function plot({ width, height, label, x: across, y: up }, draw) {
  const top = 10;
  const bottom = height - 38;
  const right = width - 18;
  const levels = ticksOf(up, (bottom - top) / 28);
  const left = 26 + CHARACTER * Math.max(3, ...levels.map((value) => up.show(value).length));
  const x = scale(across, left, right);
  const y = scale(up, bottom, top);
  const widest = Math.max(...(across.at ?? [across.high]).map((value) => across.show(value).length));
  const stops = ticksOf(across, (right - left) / (CHARACTER * Math.min(widest, 9) + 22));

  /** @param {number} value */
  const stop = (value) => {
    const text = across.show(value);
    const at = Math.min(x(value), width - (text.length * CHARACTER) / 2);
    return [
      svg('line', { class: 'rule', x1: x(value), x2: x(value), y1: bottom, y2: bottom + 4 }),
      svg('text', { x: at, y: bottom + 16, 'text-anchor': 'middle' }, text),
    ];
  };
  /** @param {number} value */
  const level = (value) => [
    svg('line', { class: value ? 'grid' : 'rule', x1: left, x2: right, y1: y(value), y2: y(value) }),
    svg('text', { x: left - 6, y: y(value) + 4, 'text-anchor': 'end' }, up.show(value)),
  ];
  const upright = `translate(11 ${(top + bottom) / 2}) rotate(-90)`;
  return svg(
    'svg',
    { class: 'plot', width, height, role: 'group', 'aria-label': label },
    svg('g', { class: 'axis x' }, stops.map(stop)),
    svg('g', { class: 'axis y' }, levels.map(level)),
    svg('text', { class: 'title', x: (left + right) / 2, y: height - 4 }, across.title),
    svg('text', { class: 'title', transform: upright }, up.title),
    draw(x, y),
  );
}

/** @param {number[][]} points */
export const pathThrough = (points) => `M${points.join('L')}`;
