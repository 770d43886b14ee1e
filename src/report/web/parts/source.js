// Where in the source a row is, and what the lines there say.
import { rowsIn } from '../lib/data.js';
import { h } from '../lib/dom.js';
import { baseName, showShare } from '../lib/units.js';

/** @typedef {{file: string, line: number}} Place */

/**
 * The source line that a row is about. The analysis notes the same one with table_set_source().
 * @param {Record<string, any>} row
 * @returns {Place | null}
 */
export function placeOf(row) {
  if (row.file) return { file: row.file, line: row.line ?? 0 };
  const parts = /^(.*):(\d+)$/s.exec((row.kind === 'line' ? row.target : row.source) ?? '');
  return parts && { file: parts[1], line: Number(parts[2]) };
}

/**
 * @param {Section} section
 * @param {Place} place
 */
const excerptAt = (section, { file, line }) =>
  section.excerpts.find((excerpt) => excerpt.line === line && excerpt.file === file);

/**
 * @param {Place} place
 * @param {boolean} whole With its folders.
 */
function label({ file, line }, whole) {
  const name = whole ? file : baseName(file);
  return h('span', { class: 'place', title: file }, line ? `${name}:${line}` : name);
}

const HOT_SHARE = 0.1;
const NEWER = 'changed since the recording';

/**
 * On one line.
 * @param {Section} section
 * @param {Place | null} place
 */
export function sourceLine(section, place) {
  if (!place) return null;
  const excerpt = excerptAt(section, place);
  const text = excerpt && !excerpt.newer && excerpt.lines[place.line - excerpt.first].trim();
  return h('div', 'source-line', label(place, false), text && h('code', '', text));
}

/**
 * With the lines around it.
 * @param {Section} section
 * @param {Place | null} place
 */
export function sourceExcerpt(section, place, wholePath = true) {
  if (!place) return null;
  const excerpt = excerptAt(section, place);
  const lines = excerpt?.lines.map((line) => line.replaceAll('\t', '    ')) ?? [];
  const indent = Math.min(...lines.filter(Boolean).map((line) => line.search(/\S/)));
  const numbered = lines.map((text, i) => {
    const number = (excerpt?.first ?? 0) + i;
    const shown = [h('span', 'number', number), text.slice(Math.max(indent, 0))];
    return h(number === place.line ? 'mark' : 'span', 'line', shown);
  });
  return h(
    'figure',
    'excerpt',
    h('figcaption', '', label(place, wholePath), excerpt?.newer && h('span', 'stale', NEWER)),
    excerpt && h('pre', '', numbered),
  );
}

/**
 * A function's lines, each with its share of the function's CPU time. Null if none is known.
 * @param {Section} section
 * @param {string} name
 * @param {string | null} file Tells apart two functions of one name.
 */
export function functionSource(section, name, file) {
  const named = rowsIn(section, 'source').filter((row) => row.function === name);
  const rows = named.some((row) => row.file === file) ? named.filter((row) => row.file === file) : named;
  if (!rows.length) return null;
  const lines = rows.flatMap((row, i) => {
    const share = h('span', 'share', row.share === null ? '' : showShare(row.share));
    const text = row.text;
    const line = h(
      row.share >= HOT_SHARE ? 'mark' : 'span',
      'line',
      share,
      h('span', 'number', row.line),
      text,
    );
    return i && row.line !== rows[i - 1].line + 1 ? [h('span', 'line gap', '⋯'), line] : [line];
  });
  const caption = h(
    'figcaption',
    '',
    label({ file: rows[0].file, line: 0 }, true),
    ' with shares of its CPU time',
  );
  return h('figure', 'excerpt listing', caption, h('pre', '', lines));
}
