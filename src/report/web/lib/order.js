// The order of a column's cells.

const words = new Intl.Collator('en', { numeric: true });

/** @type {Record<string, number>} */
const SCALES = { ns: 1, us: 1e3, ms: 1e6, s: 1e9, KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30 };

// As lever writes one: a sign where a word could start, commas between thousands, and a unit.
const FIGURE = /((?:(?<![\w.])[+-])?\d+(?:,\d{3}\b)*(?:\.\d+)?)(?: ([num]?s|[KMG]iB)\b)?/;

/**
 * Words and figures in turn, so that "+1,200 events" comes after "+900 events" and "-5 events".
 * @param {string} text
 */
function partsOf(text) {
  const pieces = text.split(FIGURE);
  /** @type {(string | number)[]} */
  const parts = [pieces[0]];
  for (let i = 1; i < pieces.length; i += 3)
    parts.push(Number(pieces[i].replaceAll(',', '')) * (SCALES[pieces[i + 1]] ?? 1), pieces[i + 2]);
  return parts;
}

/**
 * Whether a text is a figure that an analysis has written out, such as "1,200 to 1,500".
 * @param {Cell} cell
 */
export const isFigure = (cell) => /^[+-]?\d/.test(String(cell));

/**
 * Empty cells come last either way.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => Cell} cellOf
 * @param {number} direction
 * @param {boolean} areNames Their digits and signs are no figures.
 */
export function sortedBy(items, cellOf, direction, areNames) {
  const keyed = items.map((item) => {
    const cell = cellOf(item);
    const text = String(cell ?? '');
    const parts = typeof cell === 'number' ? ['', cell] : !text ? [] : areNames ? [text] : partsOf(text);
    return { item, parts };
  });
  keyed.sort(({ parts: a }, { parts: b }) => {
    if (!a.length || !b.length) return b.length - a.length;
    for (let i = 0; i < a.length && i < b.length; i++) {
      const order = i % 2 ? Number(a[i]) - Number(b[i]) : words.compare(`${a[i]}`, `${b[i]}`);
      if (order) return order * direction;
    }
    return (a.length - b.length) * direction;
  });
  return keyed.map(({ item }) => item);
}
