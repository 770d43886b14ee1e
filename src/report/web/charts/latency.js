// A region's ticks against a parameter of its launches, such as latency against working set.
import { largest, smallest } from '../lib/data.js';
import { sized, svg } from '../lib/dom.js';
import { counted, showBytes, showCount } from '../lib/units.js';
import { tip } from '../parts/tooltip.js';
import { pathThrough, plot } from './plot.js';

// Past this ratio, the steps among the small values would be lost on a linear axis.
const LOG_FROM = 30;

/**
 * @param {number} low
 * @param {number} high
 */
function decades(low, high) {
  const [first, last] = [Math.floor(Math.log10(low)), Math.ceil(Math.log10(high))];
  const at = Array.from({ length: last - first + 1 }, (_, i) => 10 ** (first + i));
  return { low: at[0], high: at[at.length - 1], at, log: true };
}

/** @param {Row[]} rows Of one region and parameter, in order of its value. */
export function latencyPlot(rows) {
  const { parameter } = rows[0];
  const perStep = rows.every((row) => row.ticks_per_step !== null);
  const points = rows.map((row) => {
    const ticks = (perStep ? row.ticks_per_step : row.p50_ticks) ?? 0;
    const [min, max] = perStep ? [row.min_per_step ?? ticks, row.max_per_step ?? ticks] : [ticks, ticks];
    return { value: row.value, count: row.count, ticks, min, max };
  });
  const unit = perStep ? 'ticks a step' : 'ticks';
  const show = parameter.endsWith('bytes')
    ? (/** @type {number} */ bytes) => showBytes(bytes).replace(/\.0+ /, ' ')
    : showCount;
  const values = points.map((point) => point.value);
  const least = smallest(
    points.map((point) => point.min),
    Infinity,
  );
  const most = largest(points.map((point) => point.max)) || 1;
  const logX = values[0] > 0;
  const logY = least > 0 && most / least > LOG_FROM;
  const title = parameter.replace(/, bytes$/, '') + (logX ? ', on a log scale' : '');

  return sized('latency', (width) => {
    const frame = {
      width,
      height: 260,
      label: `${unit} against ${parameter}`,
      x: { low: values[0], high: values[values.length - 1], at: values, log: logX, title, show },
      y: {
        ...(logY ? decades(least, most) : { low: 0, high: most * 1.05 }),
        title: `p50 ${unit}${logY ? ', log scale' : ''}`,
        show: showCount,
      },
    };
    return plot(frame, (x, y) => {
      const edge = (/** @type {'min' | 'max' | 'ticks'} */ of) =>
        points.map((point) => [x(point.value), y(point[of])]);
      return [
        svg('path', { class: 'band', d: pathThrough([...edge('max'), ...edge('min').reverse()]) }),
        svg('path', { class: 'line', d: pathThrough(edge('ticks')) }),
        points.map(({ value, ticks, count }) => {
          const told = tip(`${showCount(ticks)} ${unit}`, show(value), counted(count, 'pass'));
          return svg('circle', {
            class: 'dot',
            cx: x(value),
            cy: y(ticks),
            r: 4.5,
            role: 'img',
            tabindex: 0,
            ...told,
          });
        }),
      ];
    });
  });
}
