// A build: its timeline and critical path, what edits would save, and where compile time went.
import { rowsIn } from '../lib/data.js';
import { h } from '../lib/dom.js';
import { FILLS } from '../lib/theme.js';
import { showCount, showNs } from '../lib/units.js';
import { legend, tiles, unwrapped } from '../parts/card.js';
import { tableCard } from '../parts/table.js';
import { timelineCard } from '../timeline/card.js';

/** @type {Record<string, number>} */
const STEP_FILLS = { 'critical path': 1, compile: 0, link: 2, other: FILLS };

/** @param {Page} page */
async function whole(page) {
  const { section } = page;
  const [build] = rowsIn(section, 'build');
  const hasSavings = rowsIn(section, 'savings').length > 0;
  const notes = section.notes.map(unwrapped).join(' ');
  const steps =
    section.hasTimeline &&
    (await timelineCard(page, {
      title: 'Steps',
      fillOf: (site) => STEP_FILLS[site.category],
      key: (sites) =>
        legend(
          Object.entries(STEP_FILLS)
            .filter(([kind]) => sites.some((site) => site.category === kind))
            .map(([kind, number]) => [`fill-${number}`, kind]),
        ),
    }));
  return [
    build &&
      tiles([
        ['wall time', showNs(build.wall_ns)],
        ['critical path', showNs(build.critical_path_ns)],
        ['time in all steps', showNs(build.busy_ns)],
        ['steps', showCount(build.steps)],
        ['jobs, on average', build.parallelism.toFixed(2)],
      ]),
    steps,
    !hasSavings && notes && h('p', 'note', notes),
    tableCard(page, 'savings', { title: 'What an edit would save', about: notes, first: 20 }),
    tableCard(page, 'edits', { title: 'How to make those edits', first: 10 }),
    h(
      'div',
      'beside',
      tableCard(page, 'critical_path', {
        about: 'The longest chain of steps that wait for each other. No number of jobs is faster.',
        bar: 'total_ns',
        first: 10,
      }),
      tableCard(page, 'phases', { about: 'What the compilers were doing.', first: 10 }),
    ),
    tableCard(page, 'tus', { title: 'Translation units', bar: 'total_ns', first: 15 }),
    tableCard(page, 'links', { title: 'Link steps', bar: 'total_ns', first: 10 }),
  ];
}

/** @param {Page} page */
const headers = (page) =>
  tableCard(page, 'headers', {
    about: 'Self time leaves out the headers that it includes. Open a row for the chain that brings it in.',
    bar: rowsIn(page.section, 'headers')[0].total_ns ? 'total_ns' : 'lines',
  });

/** @param {Page} page */
function templates(page) {
  const list = { bar: 'total_ns', first: 15 };
  return [
    tableCard(page, 'families', { ...list, title: 'Template families', about: 'Whatever the arguments.' }),
    tableCard(page, 'templates', {
      ...list,
      about: 'Self time leaves out the templates that it instantiates.',
    }),
    tableCard(page, 'functions', list),
  ];
}

/**
 * @param {Section} section
 * @returns {ViewPlan[]}
 */
export function buildViews(section) {
  const main = ['build', 'savings', 'edits', 'critical_path', 'phases', 'tus', 'links'];
  return [
    { id: 'build', title: 'Build', tables: main, render: whole },
    { id: 'headers', title: 'Headers', tables: ['headers'], render: headers },
    {
      id: 'templates',
      title: 'Templates',
      tables: ['families', 'templates', 'functions'],
      render: templates,
    },
  ].filter((view) => view.tables.some((name) => rowsIn(section, name).length));
}
