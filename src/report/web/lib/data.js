// Reads what the page carries: gzip in base64, in elements that the browser does not run.

/** @param {string} text */
function fromBase64(text) {
  const native = /** @type {any} */ (Uint8Array).fromBase64;
  if (native) return /** @type {Uint8Array<ArrayBuffer>} */ (native(text));
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes;
}

/** @param {string} id */
export async function loadBytes(id) {
  const text = document.getElementById(id)?.textContent;
  if (!text) throw new Error(`its part '${id}' is missing`);
  try {
    const inflater = new DecompressionStream('gzip');
    const writer = inflater.writable.getWriter();
    const [bytes] = await Promise.all([
      new Response(inflater.readable).arrayBuffer(),
      writer.write(fromBase64(text)).then(() => writer.close()),
    ]);
    return new Uint8Array(bytes);
  } catch (cause) {
    const old = !('DecompressionStream' in window);
    throw new Error(old ? 'this browser is too old to unpack it' : `its part '${id}' is damaged`, { cause });
  }
}

/** @param {string} id */
export const loadText = async (id) => new TextDecoder().decode(await loadBytes(id));

/** @type {WeakMap<Table, Row[]>} */
const named = new WeakMap();

/** @param {Table | undefined} table */
export function rowsOf(table) {
  if (!table) return [];
  let rows = named.get(table);
  if (!rows) {
    rows = table.rows.map((cells, $) => {
      /** @type {Row} */
      const row = { $ };
      table.columns.forEach(({ name }, i) => name && (row[name] = cells[i]));
      return row;
    });
    named.set(table, rows);
  }
  return rows;
}

/**
 * @param {Section} section
 * @param {string} name
 */
export const tableOf = (section, name) => section.tables.find((table) => table.name === name);

/**
 * None if it has no such table.
 * @param {Section} section
 * @param {string} name
 */
export const rowsIn = (section, name) => rowsOf(tableOf(section, name));

/**
 * In order of first sight.
 * @template T, K
 * @param {T[]} items
 * @param {(item: T) => K} keyOf
 */
export function groupBy(items, keyOf) {
  /** @type {Map<K, T[]>} */
  const groups = new Map();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}

/**
 * Of any number of values, and `floor`.
 * @param {number[]} values
 */
export const largest = (values, floor = 0) => values.reduce((a, b) => (b > a ? b : a), floor);

/** @param {number[]} values */
export const smallest = (values, ceiling = 0) => values.reduce((a, b) => (b < a ? b : a), ceiling);
