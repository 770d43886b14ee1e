// Quantities as people read them, as src/util/units.c has them for the terminal.

const TIMES = ['ns', 'µs', 'ms', 's'];
const SIZES = ['B', 'KiB', 'MiB', 'GiB'];

/**
 * @param {number} value
 * @param {number} step
 * @param {string[]} units
 */
function scaled(value, step, units) {
  let unit = 0;
  for (; unit < 3 && Math.abs(value) >= 999.5; unit++) value /= step;
  const size = Math.abs(value);
  return `${value.toFixed(!unit || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2)} ${units[unit]}`;
}

/** @param {number} ns */
export const showNs = (ns) => scaled(ns, 1000, TIMES);

/** @param {number} bytes */
export const showBytes = (bytes) => scaled(bytes, 1024, SIZES);

/** @param {number} count */
export function showCount(count) {
  const whole = Number.isInteger(count) || Math.abs(count) >= 1000;
  return whole && Math.abs(count) < 1e18
    ? Math.round(count).toLocaleString('en-US')
    : String(Number(count.toPrecision(4)));
}

/** @param {string} noun */
export const plural = (noun) => noun + (/(s|ch)$/.test(noun) ? 'es' : 's');

/**
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun) => `${showCount(count)} ${count === 1 ? noun : plural(noun)}`;

/** @param {number} fraction */
export const showShare = (fraction) => `${(fraction * 100).toFixed(1)}%`;

/** @param {number} fraction */
export const showChange = (fraction) =>
  `${fraction < 0 ? '' : '+'}${(fraction * 100).toFixed(Math.abs(fraction) < 1 ? 1 : 0)}%`;

/** For an axis. @param {number} fraction */
export const showPercent = (fraction) => `${Number((fraction * 100).toPrecision(6))}%`;

/** @type {Record<Unit, (value: number) => string>} */
const BY_UNIT = {
  plain: (value) => String(Number.isInteger(value) ? value : Number(value.toPrecision(6))),
  count: showCount,
  ns: showNs,
  ns_change: (ns) => (ns > 0 ? '+' : '') + showNs(ns),
  share: showShare,
  change: showChange,
  bytes: showBytes,
  bytes_change: (bytes) => (bytes > 0 ? '+' : '') + showBytes(bytes),
  bytes_per_s: (bytes) => `${showBytes(bytes)}/s`,
};

/**
 * @param {Cell} cell
 * @param {Unit} unit
 */
export function showCell(cell, unit) {
  if (typeof cell === 'boolean') return cell ? 'yes' : 'no';
  return typeof cell === 'number' ? BY_UNIT[unit](cell) : (cell ?? '');
}

/**
 * A time with as many digits as tell it from those `step` away, in the unit that suits `largest`.
 * @param {number} ns
 * @param {number} step
 */
export function showTime(ns, step, largest = ns) {
  const unit = Math.min(3, Math.floor(Math.log10(Math.max(largest, 1)) / 3));
  const decimals = Math.max(0, 3 * unit - Math.floor(Math.log10(Math.max(step, 1)) + 1e-9));
  const [whole, rest] = (ns / 1000 ** unit).toFixed(decimals).split('.');
  return `${whole}${rest ? `.${rest.replace(/(...)(?=.)/g, '$1\u202f')}` : ''} ${TIMES[unit]}`;
}

/**
 * Round numbers from `low` to `high`: at most about `count` of them.
 * @param {number} low
 * @param {number} high
 * @param {number} count
 */
export function ticks(low, high, count, leastStep = 0) {
  const rough = Math.max((high - low) / Math.max(count, 1), leastStep) || 1;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((each) => each * power >= rough * (1 - 1e-9)) ?? 10);
  const first = Math.ceil(low / step - 1e-9);
  const length = Math.min(Math.floor(high / step + 1e-9) - first + 1, 100);
  return { step, values: Array.from({ length }, (_, i) => (first + i) * step + 0) };
}

/**
 * @param {string} text
 * @param {number} length
 */
export const shorten = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);

/** @param {string} path */
export const baseName = (path) => path.slice(path.lastIndexOf('/') + 1);

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
