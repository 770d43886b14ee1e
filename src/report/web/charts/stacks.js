// Bars that are made of parts, one under another, on one axis of time.
import { largest } from '../lib/data.js';
import { h, sized } from '../lib/dom.js';
import { clamp, showNs, showTime, ticks } from '../lib/units.js';
import { legend } from '../parts/card.js';
import { tip } from '../parts/tooltip.js';

/** @typedef {{name: string, fill: number, ns: number, note?: string}} Part */
/** @typedef {{label: string, parts: Part[]}} Stack */

const MANY = 16;
const HEIGHT_MAX = 420;
const LABEL = 13;
const SCROLLBAR = 12;

/** @param {Stack} stack */
const lengthOf = ({ parts }) => parts.reduce((sum, part) => sum + part.ns, 0);

/** @param {Stack[]} bars */
export function stacksLegend(bars) {
  const parts = bars.flatMap((bar) => bar.parts).filter((part) => part.ns > 0);
  const fills = new Map(parts.map((part) => [part.name, part.fill]));
  return legend([...fills].map(([name, fill]) => [`fill-${fill}`, name]));
}

/** @param {Stack[]} bars */
export function stacks(bars) {
  const most = largest(bars.map(lengthOf)) || 1;
  const slim = bars.length > MANY;
  // Hundreds still fit one screen, so that the odd one out is seen.
  const pitch = clamp(Math.floor(HEIGHT_MAX / bars.length), 1, LABEL);
  const labelEvery = pitch === LABEL ? 1 : ticks(0, bars.length, (bars.length * pitch) / (2 * LABEL)).step;
  return sized(`stacks${slim ? ' slim' : ''}`, (width) => {
    const room = width - (slim ? 80 + SCROLLBAR : Math.min(width * 0.3, 170));
    /**
     * @param {string} label
     * @param {Part} part
     */
    const piece = (label, { name, fill, ns, note = '' }) => {
      const size = (ns / most) * room;
      const text = [`${name} ${showNs(ns)}`, showNs(ns), ''].find((each) => each.length * 6.6 + 10 < size);
      const look = { class: `fill-${fill}`, style: { width: `${size}px` }, role: 'img' };
      return ns > 0 && h('div', { ...look, ...tip(`${name}: ${showNs(ns)}`, label, note) }, !slim && text);
    };
    const { step, values } = ticks(0, most * (1 - 50 / room), room / 100, 1);
    const stop = (/** @type {number} */ ns) =>
      h('span', { style: { left: `${(ns / most) * room}px` } }, showTime(ns, step, most));
    const wide = { width: `${room}px` };
    const line = (/** @type {Stack} */ { label, parts }, /** @type {number} */ i) =>
      h(
        'div',
        { class: `line${pitch > 4 ? '' : ' packed'}`, style: slim && { height: `${pitch}px` } },
        h('span', { title: label }, (!slim || i % labelEvery === 0) && label),
        h(
          'div',
          { class: 'parts', style: wide },
          parts.map((part) => piece(label, part)),
        ),
      );
    return [
      h('div', 'line', h('span'), h('div', { class: 'time-axis', style: wide }, values.map(stop))),
      h('div', 'lines', bars.map(line)),
    ];
  });
}
