// A card for any result table, with its filter, its download and the command that prints it.
import { rowsOf, tableOf } from '../lib/data.js';
import { h } from '../lib/dom.js';
import { showCount } from '../lib/units.js';
import { card } from './card.js';
import { csvButton } from './csv.js';
import { Grid } from './grid.js';

const FILTER_FROM = 12;

/** @param {Table | undefined} table */
export const omission = (table) =>
  table &&
  table.omitted > 0 &&
  h('span', '', `${showCount(table.omitted)} more left out; --top 0 keeps all.`);

/**
 * Nothing, if the table has no rows to show.
 * @param {Page} page
 * @param {string} name
 * @param {import('./grid.js').Options} options
 */
export function tableCard(page, name, options = {}) {
  const { section } = page;
  const table = tableOf(section, name);
  const rows = rowsOf(table).filter(options.only ?? (() => true));
  if (!table || !rows.length) return null;
  const grid = new Grid(section, table, rows, options);
  grid.keep(page, options.part ?? name);
  page.on(name, (number) => rows.some((row) => row.$ === Number(number)) && grid.open([Number(number)]));

  const title = options.title ?? name[0].toUpperCase() + name.slice(1).replaceAll('_', ' ');
  // A link may bring a filter to a table that is too short to need one.
  grid.filter.classList.toggle('spare', rows.length < FILTER_FROM);
  const download = csvButton(section, name, () => grid.listed, { name: options.part });
  const tools = [grid.filter, options.tools?.(() => grid.listed), download];
  const prints = rows.length < table.rows.length ? 'Prints these rows, among others' : 'Prints this table';
  const command = table.command && h('code', { class: 'command', title: prints }, table.command);
  return card(
    { title, about: options.about, tools, classes: options.classes },
    grid.element,
    h('footer', '', grid.status, omission(table), command),
  );
}
