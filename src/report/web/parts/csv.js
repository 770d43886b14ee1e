// Downloads rows of a table, in the bytes that `--format csv` gives them.
import { loadText } from '../lib/data.js';
import { button, h } from '../lib/dom.js';

const LINK_LASTS_MS = 60_000;

/**
 * The heading and the rows, each with its line's end. A quoted cell may hold more.
 * @param {string} csv
 */
function recordsOf(csv) {
  const records = [];
  for (let at = 0, start = 0, quoted = false; at < csv.length; at++) {
    if (csv[at] === '"') quoted = !quoted;
    else if (csv[at] === '\n' && !quoted) records.push(csv.slice(start, (start = at + 1)));
  }
  return records;
}

/**
 * @param {Section} section
 * @param {string} table
 * @param {() => Row[]} listed The rows that the card has now, in its order.
 * @param {{name?: string, label?: string}} options The name of the file, if not the table's.
 */
export function csvButton(section, table, listed, { name = table, label = 'CSV' } = {}) {
  const download = async () => {
    const records = recordsOf(await loadText(`${section.id}/${table}.csv`));
    const chosen = [records[0], ...listed().map((row) => records[row.$ + 1])];
    const href = URL.createObjectURL(new Blob(chosen, { type: 'text/csv' }));
    h('a', { href, download: `${name}.csv` }).click();
    setTimeout(() => URL.revokeObjectURL(href), LINK_LASTS_MS);
  };
  return button(label, download, { 'aria-label': `Download ${name} as CSV`, title: `Download ${name}.csv` });
}
