// A distribution, from a table's bins.
import { largest } from '../lib/data.js';
import { sized, svg } from '../lib/dom.js';
import { counted, plural, showCount } from '../lib/units.js';
import { tip } from '../parts/tooltip.js';
import { plot } from './plot.js';

/** @typedef {{bin: number, from: number, to: number, count: number}} Bin */

const BINS_LEAST = 12;

/** @param {Bin[]} bins */
const slotsFor = (bins) => Math.max(largest(bins.map(({ bin }) => bin)) + 1, BINS_LEAST);

/**
 * Small, and with no axes: for a table's cell, beside the least and the most.
 * @param {Bin[]} bins
 */
export function sparkHistogram(bins, width = 112, height = 20, slots = slotsFor(bins)) {
  const most = largest(bins.map(({ count }) => count));
  const step = width / slots;
  const bars = bins.map(({ bin, count }) => {
    const tall = count && Math.max(1.5, (count / most) * height);
    return `M${bin * step},${height}v${-tall}h${step - 0.7}v${tall}z`;
  });
  return svg(
    'svg',
    { class: 'spark', width, height, 'aria-hidden': 'true' },
    svg('line', { class: 'grid', x2: width, y1: height - 0.5, y2: height - 0.5 }),
    svg('path', { class: 'bar', d: bars.join('') }),
  );
}

/**
 * @param {Bin[]} bins
 * @param {{title: string, show: (value: number) => string, noun: string}} about
 */
export function histogram(bins, { title, show, noun }) {
  const byNumber = new Map(bins.map((each) => [each.bin, each]));
  const slots = slotsFor(bins);
  const most = largest(bins.map(({ count }) => count));
  return sized('histogram', (width) => {
    // Only bins with something in them have known edges, and those may be far apart or close.
    const apart = Math.ceil(slots / Math.max(width / 110, 1));
    let last = -apart;
    const at = bins.map(({ bin }) => bin).filter((bin) => bin >= last + apart && (last = bin) >= 0);
    const frame = {
      width,
      height: 170,
      label: `Histogram: ${title}`,
      x: { low: 0, high: slots, at, title, show: (bin = 0) => show(byNumber.get(bin)?.from ?? 0) },
      y: { low: 0, high: most, whole: true, title: plural(noun), show: showCount },
    };
    return plot(frame, (x, y) =>
      bins.map(({ bin, from, to, count }) => {
        const height = count && Math.max(1.5, y(0) - y(count));
        const column = { x: x(bin), width: Math.max(x(bin + 1) - x(bin) - 1, 1) };
        return svg(
          'g',
          { class: 'bin', role: 'img', ...tip(counted(count, noun), `${show(from)} to ${show(to)}`) },
          svg('rect', { class: 'reach', ...column, y: y(most), height: y(0) - y(most) }),
          svg('rect', { class: 'bar', ...column, y: y(0) - height, height }),
        );
      }),
    );
  });
}
